"""The views of `explore`: each reads in one function, and has a text form."""
