"""The operations. Each is arguments, a handler, a result and a text form."""
