-- Shared: the log. A record never changes, and only erasing deletes one. Two stores that import one
-- file derive the same ids, so a record is known by its id, subject and store together.
ALTER TABLE changes RENAME TO former_changes;
DROP INDEX changes_by_subject;
CREATE TABLE changes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,  -- the order of arrival, in which parents come first
    id TEXT NOT NULL,
    subject TEXT NOT NULL,         -- the id of what changed: a memory, project, link and so on
    action TEXT NOT NULL,
    parents TEXT NOT NULL,         -- the subject's latest records that its writer had, with spaces
    author TEXT NOT NULL,
    store TEXT NOT NULL,           -- where it was made; '' if each store works it out alike
    clock INTEGER NOT NULL,        -- logical, and only for ordering: milliseconds << 16, and a count
    recorded_at INTEGER NOT NULL,  -- by the writer's wall clock
    project TEXT NOT NULL,         -- the id of the one that its subject was stored in
    person TEXT NOT NULL,
    data TEXT,                     -- JSON
    UNIQUE (id, subject, store)
) STRICT;
CREATE INDEX changes_by_subject ON changes (subject);
CREATE INDEX changes_by_capsule ON changes (data ->> 'capsule') WHERE action = 'archive';

ALTER TABLE store ADD COLUMN person TEXT NOT NULL DEFAULT '';
ALTER TABLE store ADD COLUMN fingerprint TEXT;  -- of its file, by which a copy knows that it is one
UPDATE store SET person = id;

-- Format 1 dated records by the logical clock, which one wrong wall clock could drag ahead for good.
-- Such a record is dated now, unless even the first is ahead: then it is this clock that is behind.
CREATE TEMP TABLE horizon AS SELECT unixepoch() * 1000 AS now, iif(
    (SELECT min(clock) >> 16 FROM former_changes WHERE clock) < (unixepoch() + 86400) * 1000,
    (unixepoch() + 86400) * 1000, NULL) AS latest;

CREATE TEMP TABLE homes (subject TEXT PRIMARY KEY, project TEXT) WITHOUT ROWID;
INSERT OR IGNORE INTO homes
SELECT subject, iif(action = 'project', subject, data ->> 'project') FROM former_changes
WHERE action IN ('project', 'revise', 'fact', 'session', 'instruction') ORDER BY seq;
INSERT OR IGNORE INTO homes SELECT id, project FROM (
    SELECT id, stated_source AS subject FROM links
    UNION ALL SELECT id, duplicate FROM merges
    UNION ALL SELECT id, memory FROM feedback
) JOIN homes USING (subject);

INSERT INTO changes
SELECT seq, id, subject, action, parents, author, store, clock,
    (SELECT iif(clock >> 16 > latest, now, clock >> 16) FROM horizon), coalesce(project, ''),
    iif(store = '', '', (SELECT person FROM store)), data
FROM former_changes LEFT JOIN homes USING (subject) ORDER BY seq;
DELETE FROM sqlite_sequence WHERE name = 'changes';
UPDATE sqlite_sequence SET name = 'changes' WHERE name = 'former_changes';
DROP TABLE former_changes;
DROP TABLE homes;
DROP TABLE horizon;

-- Format 1 kept uses to itself, and so another store's patrol took those memories for unused.
INSERT INTO changes
SELECT NULL, new_id, memory, 'use', last.id, 'reader', store.id,
    max(store.clock + 1, used_at << 16), used_at, last.project, store.person,
    json_object('count', count)
FROM (SELECT *, 'u' || replace(replace(replace(replace(lower(hex(randomblob(6))),
        '0', 'g'), '1', 'h'), '8', 'i'), '9', 'j') AS new_id FROM uses), store
JOIN changes last ON last.seq = (SELECT max(seq) FROM changes WHERE subject = memory);
UPDATE store SET clock = max(clock, coalesce((SELECT max(clock) FROM changes), 0));

-- Local: records that are not in the log yet. Each awaits another, or is set aside with its problem.
CREATE TABLE inbox (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    subject TEXT NOT NULL,
    action TEXT NOT NULL,
    parents TEXT NOT NULL,
    author TEXT NOT NULL,
    store TEXT NOT NULL,
    clock INTEGER NOT NULL,
    recorded_at INTEGER NOT NULL,
    project TEXT NOT NULL,
    person TEXT NOT NULL,
    data TEXT,
    awaits TEXT,  -- the id of a record or a subject
    problem TEXT,
    UNIQUE (subject, id, store)
) STRICT;
CREATE INDEX inbox_by_awaited ON inbox (awaits);

-- Local: the seq that each project has here. Other local tables go by it, so it outlasts a rebuild.
CREATE TABLE project_seqs (seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE) STRICT;
INSERT INTO project_seqs SELECT seq, id FROM projects;
UPDATE sqlite_sequence SET seq = (SELECT seq FROM sqlite_sequence WHERE name = 'projects')
WHERE name = 'project_seqs';

ALTER TABLE hooked RENAME COLUMN standing TO work_digest;

-- Local: the subjects whose derived rows the ledger must work out again, at its next start.
CREATE TABLE outdated (subject TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
INSERT INTO outdated
SELECT subject FROM changes GROUP BY subject
HAVING count(DISTINCT store) > 1 OR max(recorded_at != clock >> 16)
    OR max(action IN ('project', 'archive', 'restore', 'supersede', 'merge'))
UNION SELECT memory FROM revisions WHERE replaced_at IS NULL AND digest IN (
    SELECT digest FROM revisions JOIN changes USING (seq)
    GROUP BY digest HAVING count(DISTINCT store) > 1);
