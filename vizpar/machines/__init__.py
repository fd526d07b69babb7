"""The papers' machines, each really training a network."""
