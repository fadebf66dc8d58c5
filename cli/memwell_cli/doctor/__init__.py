"""The checks of `memctl doctor`."""
