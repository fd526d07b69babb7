"""Pictures, animations and tables made from the views."""
