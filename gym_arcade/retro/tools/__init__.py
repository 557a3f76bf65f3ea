"""What the `gym-arcade retro` commands do: new, import, capture, search and check."""
