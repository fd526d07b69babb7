"""A cluster that trains by Allreduce, or as a master and workers."""
