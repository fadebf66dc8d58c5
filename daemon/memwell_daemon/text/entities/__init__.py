"""The technologies, files, symbols, components and people that a text names."""
