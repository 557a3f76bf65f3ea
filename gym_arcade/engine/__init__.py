"""What the built-in games share: the two views, autoreset, random streams, threads and drawing."""
