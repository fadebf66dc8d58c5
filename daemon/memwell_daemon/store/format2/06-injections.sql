-- Local: what hooks have put before each session's agent, as ids and never as text.
CREATE TABLE injections (
    session TEXT NOT NULL,
    at INTEGER NOT NULL,
    moment TEXT NOT NULL,  -- brief, resume, prompt, file, failure or rules
    is_subagent INTEGER NOT NULL,
    numbers TEXT NOT NULL  -- JSON: each memory's revision
) STRICT;
CREATE INDEX injections_by_session ON injections (session);

CREATE TRIGGER injections_erased AFTER DELETE ON hooked BEGIN
    DELETE FROM injections WHERE session = old.session;
END;

-- The patterns, such as a rule file's, against which each file that an agent opens is tried.
CREATE INDEX named_files_with_globs ON named_files (path) WHERE path GLOB '*[*{]*';
