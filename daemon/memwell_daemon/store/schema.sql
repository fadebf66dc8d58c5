-- Format 1. Times are epoch milliseconds. Each table is shared, local or derived.

-- Shared: the append-only history of memories and projects. Only erasing deletes from it.
CREATE TABLE changes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    subject TEXT NOT NULL,   -- the id of the memory, project or session that changed
    action TEXT NOT NULL,
    parents TEXT NOT NULL,   -- ids of the changes that this one follows, space-separated
    author TEXT NOT NULL,
    store TEXT NOT NULL,     -- the store that it was made in
    clock INTEGER NOT NULL,  -- hybrid logical clock: milliseconds << 16, plus a counter
    data TEXT                -- JSON
) STRICT;
CREATE INDEX changes_by_subject ON changes (subject);

-- Local: this store's identity, and the latest clock that it has given or seen.
CREATE TABLE store (id TEXT NOT NULL, clock INTEGER NOT NULL) STRICT;
INSERT INTO store VALUES (lower(hex(randomblob(8))), 0);

-- Local: where each project has been seen on this machine.
CREATE TABLE locations (
    path TEXT PRIMARY KEY,  -- a git common directory, or a plain folder
    root TEXT NOT NULL,
    remote TEXT,
    root_commit TEXT,
    project INTEGER NOT NULL
) STRICT;

-- Local: what each recent write answered, without any text, so that a resend changes nothing.
CREATE TABLE receipts (
    client TEXT NOT NULL,
    number INTEGER NOT NULL,
    result TEXT NOT NULL,
    issued_at INTEGER NOT NULL,
    PRIMARY KEY (client, number)
) STRICT, WITHOUT ROWID;

-- Local: how often each memory has been of use.
CREATE TABLE uses (
    memory TEXT PRIMARY KEY,
    count INTEGER NOT NULL,
    last_used_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Everything below is derived from `changes`.

CREATE TABLE projects (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    description TEXT NOT NULL DEFAULT '',
    aliases TEXT NOT NULL DEFAULT '[]',
    archived INTEGER NOT NULL DEFAULT 0,
    merged_into INTEGER
) STRICT;
INSERT INTO projects (seq, id, name, description)
VALUES (1, 'global', 'global', 'What applies everywhere');

-- Names and aliases, without case and punctuation.
CREATE TABLE project_names (name TEXT PRIMARY KEY, project INTEGER NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO project_names VALUES ('global', 1);

-- A narrow row for each revision, to filter on. The text is in `changes`, under the same seq.
-- `project`, `state` and `superseded_*` belong to the memory, and are alike in all its rows.
CREATE TABLE revisions (
    seq INTEGER PRIMARY KEY,
    memory TEXT NOT NULL,
    number INTEGER NOT NULL,
    position INTEGER NOT NULL,  -- the seq of the memory's first revision, which orders turns
    project INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'active',
    superseded_by TEXT,
    superseded_at INTEGER,
    recorded_at INTEGER NOT NULL,
    replaced_at INTEGER,     -- NULL in the current revision
    observed_at INTEGER NOT NULL,
    valid_from INTEGER,
    valid_to INTEGER,
    expires_at INTEGER,
    review_at INTEGER,
    kind TEXT NOT NULL,
    importance INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    author TEXT NOT NULL,
    key TEXT,
    title TEXT,              -- folded
    thread TEXT,
    speaker TEXT,
    session TEXT,
    window TEXT,
    branch TEXT,
    language TEXT NOT NULL,
    length INTEGER NOT NULL, -- in terms
    digest BLOB NOT NULL     -- equal for exact repeats
) STRICT;
CREATE UNIQUE INDEX revisions_by_memory ON revisions (memory, number);
CREATE INDEX revisions_by_digest ON revisions (digest);
CREATE INDEX revisions_by_time ON revisions (project, observed_at);
CREATE INDEX revisions_by_kind ON revisions (project, kind, observed_at);
CREATE INDEX revisions_by_importance ON revisions (project, importance, observed_at);
CREATE INDEX revisions_by_author ON revisions (project, author);
CREATE INDEX revisions_by_state ON revisions (project, state) WHERE state != 'active';
CREATE INDEX revisions_by_expiry ON revisions (project, expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX revisions_pinned ON revisions (project, pinned, observed_at) WHERE pinned = 1;
CREATE INDEX revisions_by_key ON revisions (project, key) WHERE key IS NOT NULL;
CREATE INDEX revisions_by_title ON revisions (project, title) WHERE title IS NOT NULL;
CREATE INDEX revisions_by_thread ON revisions (project, thread, observed_at, position)
WHERE thread IS NOT NULL;
CREATE INDEX revisions_by_session ON revisions (project, session) WHERE session IS NOT NULL;
CREATE INDEX revisions_by_window ON revisions (project, window) WHERE window IS NOT NULL;
CREATE INDEX revisions_by_branch ON revisions (project, branch) WHERE branch IS NOT NULL;
CREATE INDEX revisions_by_successor ON revisions (superseded_by) WHERE superseded_by IS NOT NULL;

CREATE TABLE tags (
    revision INTEGER NOT NULL,
    tag TEXT NOT NULL,  -- folded
    PRIMARY KEY (revision, tag)
) STRICT, WITHOUT ROWID;
CREATE INDEX tags_by_tag ON tags (tag);

-- Dates written in a revision, as day ordinals, and where they stand in its text.
CREATE TABLE dates (
    revision INTEGER NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL
) STRICT;
CREATE INDEX dates_by_revision ON dates (revision);
CREATE INDEX dates_by_day ON dates (first, last, revision);

-- The terms of each revision (rowid = seq), already normalised. `head` is title, key and tags.
CREATE VIRTUAL TABLE terms USING fts5 (head, body, tokenize = "ascii tokenchars '+#'");
INSERT INTO terms (terms, rank) VALUES ('secure-delete', 1);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (terms, row);

CREATE TABLE corpus (
    language TEXT PRIMARY KEY,
    revisions INTEGER NOT NULL,
    length INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- One set of vectors, all from one model. A second one exists only while it is being built.
CREATE TABLE generations (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    model TEXT NOT NULL,
    fingerprint TEXT,  -- of the model's files, once it has been loaded
    dropped INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Revisions that a generation has yet to embed.
CREATE TABLE pending (
    generation INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    retry_at INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (generation, revision)
) STRICT, WITHOUT ROWID;

CREATE TABLE passages (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused: it is the key in the vector index
    generation INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    digest BLOB NOT NULL,  -- of the embedded text
    vector BLOB NOT NULL   -- int8
) STRICT;
CREATE INDEX passages_by_revision ON passages (revision, generation);
CREATE INDEX passages_by_digest ON passages (digest);

-- The signs of a passage's token vectors, kept apart so that scans of `passages` stay short.
CREATE TABLE token_signs (passage INTEGER PRIMARY KEY, signs BLOB NOT NULL) STRICT;
