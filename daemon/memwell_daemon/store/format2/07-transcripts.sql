-- Format 1 took no exchanges from transcripts, and no checkpoints from imported ones, so each is
-- read once more. The turns that are stored already, or were erased, are known by their ids.
UPDATE transcripts SET signature = '', turns = 0, last_turn = '';

-- Local: each time that a finished session came up for extractor.command.
CREATE TABLE debriefs (
    seq INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    at INTEGER NOT NULL,
    last_turn INTEGER NOT NULL,  -- the seq of the session's latest turn then
    has_run INTEGER NOT NULL,    -- 0 if there was nothing to read
    kept INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX debriefs_by_session ON debriefs (session);
