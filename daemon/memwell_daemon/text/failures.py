"""Picks the line that tells why a command failed, and recognises that line in another run."""

import re


def gist(line: str) -> str:
    """Gives a line without what differs between runs."""
    return " ".join(re.sub(r"\d+", "0", line).lower().split())
