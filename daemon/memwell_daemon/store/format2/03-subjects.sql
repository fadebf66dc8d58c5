-- Derived from the revisions and a model: the earlier notes that each note may replace.
CREATE TABLE subjects (
    older TEXT NOT NULL,
    newer TEXT NOT NULL,
    chance REAL NOT NULL,  -- that the newer one replaces the older
    tells INTEGER NOT NULL,  -- the newer one says that something has changed
    PRIMARY KEY (older, newer)
) STRICT, WITHOUT ROWID;
CREATE INDEX subjects_by_newer ON subjects (newer);

-- Local: the generation whose vectors found those; 0 for words alone. With no row, none has looked.
CREATE TABLE subjects_found_by (generation INTEGER NOT NULL) STRICT;
