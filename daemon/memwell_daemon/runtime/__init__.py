"""The daemon as a process: its lock, logs, children and background workers."""
