"""The theme, and small controls and painting helpers."""
