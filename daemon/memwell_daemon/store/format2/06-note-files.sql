-- Local: the files on this machine that hold each followed note.
CREATE TABLE note_files (
    memory TEXT NOT NULL,
    path TEXT NOT NULL,
    name TEXT NOT NULL,  -- what replies call the file
    loaded_by TEXT NOT NULL,  -- the clients that load it themselves, each between spaces
    checkout TEXT,  -- the folder that it belongs to, unless it is the user's or an agent's own
    repository TEXT,  -- that checkout's git common directory
    is_followed INTEGER NOT NULL,  -- or else it was only imported by hand
    PRIMARY KEY (memory, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX note_files_by_path ON note_files (path);

-- Local: a file's note that was not stored because a memory had its very words. The row outlives
-- that memory, so that erasing it does not let the note in.
CREATE TABLE note_repeats (
    note TEXT PRIMARY KEY,  -- the id that the note would have had
    memory TEXT NOT NULL
) STRICT, WITHOUT ROWID;
