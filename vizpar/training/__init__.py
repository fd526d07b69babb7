"""Experiments, their defaults, runs, races and models."""
