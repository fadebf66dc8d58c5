"""The way to the daemon for a process that should cost little more than Python's own start.

Importing `json`, `socket`, `signal`, `re`, `typing` and `pathlib` takes twice as long as that
start. So these modules use the C modules behind them, and leave anything unusual to `Client`.
"""
