-- Derived from the revisions and a model: each note's nearest earlier notes.
CREATE TABLE subjects (
    older TEXT NOT NULL,
    newer TEXT NOT NULL,
    nearness REAL NOT NULL,  -- between unrelated texts, at 0, and the same text, at 1
    tells INTEGER NOT NULL,  -- the newer one says that something has changed
    PRIMARY KEY (older, newer)
) STRICT, WITHOUT ROWID;
CREATE INDEX subjects_by_newer ON subjects (newer, nearness);

-- Local: the generation whose vectors found those; 0 for words alone. With no row, none has looked.
CREATE TABLE subjects_found_by (generation INTEGER NOT NULL) STRICT;
