"""Readers that turn a file, in any of the usual forms, into a table of columns."""
