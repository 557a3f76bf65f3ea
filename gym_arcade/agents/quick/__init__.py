"""The parts of a quick path: the same training as plain torch's, in far fewer calls.

An algorithm uses them only while a `Watch` finds that all they bypass is stock, and is tested equal to its plain path.
"""
