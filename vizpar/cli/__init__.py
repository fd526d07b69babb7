"""The command line. Qt and numba are imported only by the commands that need them."""
