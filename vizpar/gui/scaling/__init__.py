"""The parts of the Scale workspace."""
