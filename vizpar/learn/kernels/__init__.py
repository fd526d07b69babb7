"""The tuned code that trains on the CPU. Any change in this folder recompiles all of it."""
