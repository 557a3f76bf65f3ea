"""Retro games in stable-retro's format, one folder each."""
