"""Close-ups of what a machine is doing, with its numbers: one view for each topology."""
