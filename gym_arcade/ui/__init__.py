"""Windows for people: playing and watching.

A window (`screen`) only draws and listens. The game behind it (`modes`) runs in another process, and so does training,
because importing torch or compiling holds the GIL for seconds. `messages` is all that passes between them.
"""
