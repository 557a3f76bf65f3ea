"""Windows for people: playing and watching."""
