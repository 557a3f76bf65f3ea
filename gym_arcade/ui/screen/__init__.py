"""The window: it draws what a show sends, and passes keys back."""
