"""Other names for arguments, such as those that models know from other tools."""

from collections.abc import Collection

# Where a word stands for several arguments, the first that an operation takes is meant.
_WORDS = {
    "content": "text memory note body message value data",
    "query": "q text question search search_query search_term term terms keyword keywords",
    "task": "query",
    "text": "content transcript",
    "message": "text query",
    "limit": "top_k k n top_n top count max max_results num_results n_results page_size",
    "offset": "skip",
    "budget": "max_tokens token_budget tokens",
    "since": "after from start start_date start_time date_from from_date created_after timeframe",
    "until": "before to end end_date end_time date_to to_date created_before",
    "known_at": "as_of",
    "kind": "type category memory_type kinds types",
    "tags": "tag labels label",
    "files": "file file_path file_paths path paths",
    "sources": "source url urls references",
    "metadata": "meta",
    "pinned": "pin",
    "order": "sort sort_by order_by",
    "expires_at": "expires expiry expiration expiration_date ttl",
    "observed_at": "date timestamp created_at",
    "id": "memory_id",
    "ids": "id memory_id memory_ids",
    "source": "from from_id source_id",
    "target": "to to_id target_id",
    "relation": "type relation_type relationship",
    "predicate": "relation",
    "session": "session_id",
    "thread": "thread_id conversation_id",
    "completed": "done completed_steps",
    "pending": "todo todos remaining next_steps",
    "blockers": "blocker",
    "next_action": "next next_step",
    "project": "project_name project_id project_path repo repository workspace namespace cwd",
}


def meant(name: str, expected: Collection[str]) -> str | None:
    """Finds the argument that `name` stands for, whatever its case and punctuation."""
    word = _bare(name)
    same = (known for known in expected if _bare(known) == word)
    alike = (known for known in _WORDS if word in map(_bare, _WORDS[known].split()))
    return next((known for known in (*same, *alike) if known in expected), None)


def _bare(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").replace(" ", "")
