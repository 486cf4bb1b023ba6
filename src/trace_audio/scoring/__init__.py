"""Check recordings that have no labels: the Python API behind `trace-audio score`."""
