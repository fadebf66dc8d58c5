"""Connecting AI clients to Memwell by editing their own settings, and undoing that."""
