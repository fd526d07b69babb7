"""The Scale workspace, with the panels that only it has."""
