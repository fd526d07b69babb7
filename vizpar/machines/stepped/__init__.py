"""The base for machines whose programs are lists of steps on whole NumPy arrays."""
