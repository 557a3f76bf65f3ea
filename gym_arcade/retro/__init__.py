"""Console games on stable-retro's emulators: environments, and the tools that integrate a new game."""
