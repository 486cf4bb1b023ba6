"""Files and arrays to 16 kHz samples, and where in them the speech is."""
