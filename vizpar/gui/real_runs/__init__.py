"""Real MPI runs in the window: their records, and Scale's measured points."""
