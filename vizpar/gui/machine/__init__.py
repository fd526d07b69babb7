"""Pictures of the machines, with a renderer for each topology."""
