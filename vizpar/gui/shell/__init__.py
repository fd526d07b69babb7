"""The main window: its menus and bars, opening and saving, and settings."""
