"""Before any job starts: read the corpora, check everything, and lay out the jobs."""
