"""The files that can be imported. Each format turns one into rows."""
