"""When a link or a fact holds."""


def holds_sql(moment: str) -> str:
    """Validity runs from `valid_from` up to, but not including, `valid_to`. `moment` is SQL."""
    return f"coalesce(valid_from <= {moment}, 1) AND coalesce(valid_to > {moment}, 1)"
