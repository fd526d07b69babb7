"""What a window shows, as plain data: its file, lessons and examples."""
