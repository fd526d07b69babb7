"""Lessons, and the help that the window offers."""
