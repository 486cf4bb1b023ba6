"""Ways to tell a fake from a genuine recording, behind one interface."""
