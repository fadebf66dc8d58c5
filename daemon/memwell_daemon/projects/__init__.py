"""Projects: their names, their folders, and who may reach them."""
