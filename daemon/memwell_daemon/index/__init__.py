"""What is derived for searching: terms, dates, named files, entities and vectors."""
