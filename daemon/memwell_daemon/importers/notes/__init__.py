"""The rule and note files that people and agents keep, and keeping memories in step with them."""
