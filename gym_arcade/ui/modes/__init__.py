"""What plays behind a window, in a process of its own."""
