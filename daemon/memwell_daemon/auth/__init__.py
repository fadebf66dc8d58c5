"""Tokens, approved apps and admission to the viewer."""
