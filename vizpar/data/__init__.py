"""Bundled problems, readers for users' tables, and their preparation."""
