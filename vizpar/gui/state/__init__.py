"""What all the workspaces share: the document, the player and background work."""
