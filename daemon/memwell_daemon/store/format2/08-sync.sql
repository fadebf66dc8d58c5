-- Local: the hub that this store is connected to, if any. Its address is in the file hub.conninfo.
CREATE TABLE hub (
    id TEXT NOT NULL,
    role TEXT NOT NULL,
    scanned INTEGER NOT NULL  -- the seq up to which records have been put in the outbox
) STRICT;

-- Local: the spaces on the hub that this store keeps in step with.
CREATE TABLE spaces (
    id TEXT PRIMARY KEY,  -- a shared project's, or 'devices:' and the role
    name TEXT NOT NULL,
    projects TEXT NOT NULL,  -- JSON: the ids whose notes are shared; of devices, those left out
    since INTEGER NOT NULL,
    is_founder INTEGER NOT NULL,
    members TEXT NOT NULL,  -- JSON: each role's level, as the hub last gave it
    members_at INTEGER NOT NULL,
    cursor INTEGER NOT NULL,  -- the number of the last record that has been pulled
    mark INTEGER NOT NULL,  -- the highest number that is known to be on the hub, and its hash
    hash BLOB,
    problem TEXT
) STRICT;

-- Local: this person's latest known join of each space, by the hub's clock. It outlasts leaving, so
-- that a restored hub cannot make this machine follow that join again.
CREATE TABLE joins (space TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- Local: the subjects that are, or were, in a shared project's space.
CREATE TABLE space_subjects (
    subject TEXT PRIMARY KEY,
    space TEXT NOT NULL,
    is_own INTEGER NOT NULL,  -- this person began it
    is_open INTEGER NOT NULL,  -- patrol made it, so any writer may erase it
    has_left INTEGER NOT NULL,  -- the hub may have it
    is_withdrawn INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX space_subjects_by_space ON space_subjects (space);

-- Local: the records that have yet to reach a space. A negative seq withdraws that record's subject.
CREATE TABLE outbox (
    space TEXT NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (space, seq)
) STRICT, WITHOUT ROWID;

-- Local: the hub's records that this store has refused. Each is fetched again at the next start.
CREATE TABLE refused (
    space TEXT NOT NULL,
    number INTEGER NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (space, number)
) STRICT, WITHOUT ROWID;
