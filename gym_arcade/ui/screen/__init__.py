"""The window: it draws what a mode sends, and passes keys back."""
