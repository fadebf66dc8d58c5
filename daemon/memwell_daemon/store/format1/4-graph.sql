-- Derived from `changes`. Each row here is a subject there, under the same id.

-- `source` and `target` follow merges; `stated_*` are the memories that the record names.
CREATE TABLE links (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    relation TEXT NOT NULL,
    target TEXT NOT NULL,
    confidence REAL,
    valid_from INTEGER,
    valid_to INTEGER,
    author TEXT NOT NULL,
    recorded_at INTEGER NOT NULL,
    ended_at INTEGER,  -- when its end was recorded
    stated_source TEXT NOT NULL,
    stated_target TEXT NOT NULL
) STRICT;
CREATE INDEX links_by_source ON links (source, target);
CREATE INDEX links_by_target ON links (target);

CREATE TABLE merges (
    id TEXT PRIMARY KEY,
    duplicate TEXT NOT NULL,
    canonical TEXT NOT NULL,  -- as stated: it may since have been merged in its turn
    was_active INTEGER NOT NULL,
    recorded_at INTEGER NOT NULL,
    ended_at INTEGER
) STRICT;
CREATE INDEX merges_by_duplicate ON merges (duplicate);
CREATE INDEX merges_by_canonical ON merges (canonical);
