"""The panels that workspaces share, and the base of a workspace."""
