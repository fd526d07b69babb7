"""The Train workspace, with the panels and dialogs that only it has."""
