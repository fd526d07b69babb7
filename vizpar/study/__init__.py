"""Experiments, and the questions asked of them."""
