"""One emulator, the game that plays on it, and the worker processes that run further ones."""
