"""Text, JSON and Markdown as people and programs really save them."""
