"""Lint on save: in a trusted checkout, each error is a bug memory until it is fixed."""
