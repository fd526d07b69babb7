"""Frames of a run, and travel between them."""
