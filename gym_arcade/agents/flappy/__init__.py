"""Learners that train inside Flappy Bird's own rules, and need no torch."""
