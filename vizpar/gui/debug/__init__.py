"""The Debug workspace, with the panels that only it has."""
