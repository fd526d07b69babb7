"""Checking a program against serial training, with no window."""
