"""Projects: the unit of scope."""
