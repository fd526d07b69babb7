"""The views and dialogs of the Train workspace."""
