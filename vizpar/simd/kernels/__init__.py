"""The interpreter, in numba. It runs whole stretches of a program without the GIL."""
