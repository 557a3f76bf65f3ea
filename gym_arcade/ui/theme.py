"""The window's colours."""

BACKGROUND, CARD, TRACK = (16, 19, 31), (27, 32, 50), (43, 50, 75)
TEXT, FAINT, MUTED = (236, 239, 248), (146, 156, 184), (92, 104, 142)
YELLOW, BLUE, GREEN, RED = (255, 203, 56), (86, 168, 255), (84, 210, 150), (243, 102, 96)
