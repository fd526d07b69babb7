"""The Watch workspace, with the panels that only it has."""
