"""memctl, the command line."""

AUTHOR = "memctl"
