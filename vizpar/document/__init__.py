"""What a window shows, with no Qt: the document, its files, lessons and autosave."""
