"""Patrol: what keeps a memory clean for years."""
