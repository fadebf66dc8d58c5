"""A project's own files and history as chunks, which are searched but never briefed."""
