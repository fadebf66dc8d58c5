"""Pure functions of text: dates, kinds, secrets, entities, terms and budgets."""
