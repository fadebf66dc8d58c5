"""Anchors: the code that a memory was written about, and whether that has moved on since."""
