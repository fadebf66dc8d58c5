-- Derived from the revisions and a model: the notes that may be what a newcomer needs.
CREATE TABLE essentials (
    revision INTEGER PRIMARY KEY,
    project INTEGER NOT NULL,
    topic TEXT NOT NULL,  -- purpose, commands or rules
    score REAL NOT NULL
) STRICT;
CREATE INDEX essentials_by_score ON essentials (project, topic, score);

CREATE TRIGGER essential_removed AFTER DELETE ON revisions BEGIN
    DELETE FROM essentials WHERE revision = old.seq;
END;
CREATE TRIGGER essential_moved AFTER UPDATE OF project ON revisions BEGIN
    UPDATE essentials SET project = new.project WHERE revision = new.seq;
END;

-- Format 1 took decorators for people, so the entities are read again.
UPDATE entity_cursor SET seq = 0;
