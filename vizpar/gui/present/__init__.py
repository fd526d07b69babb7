"""Presenting lessons."""
