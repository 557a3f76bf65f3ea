"""The Gymnasium environments and their keywords."""
