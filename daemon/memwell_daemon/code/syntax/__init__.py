"""Source code as tree-sitter sees it: its definitions, and fingerprints that ignore layout."""
