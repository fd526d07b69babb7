"""The views that only the Debug workspace has."""
