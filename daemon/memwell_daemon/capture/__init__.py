"""Keeping what matters from hooks, transcripts and whatever an agent hands over."""
