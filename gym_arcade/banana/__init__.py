"""The Banana collector."""
