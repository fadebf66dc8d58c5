-- Everything here is derived from `changes`.

-- The latest records of each subject that has several, or whose latest was not the last to arrive.
CREATE TABLE heads (subject TEXT PRIMARY KEY, ids TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- JSON: the fields, where they come from concurrent edits and so are in no single record.
ALTER TABLE revisions ADD COLUMN merged TEXT;
-- `observed_at` if that was stated, or else the logical time. It orders where a date may be wrong.
ALTER TABLE revisions ADD COLUMN ordered_at INTEGER NOT NULL DEFAULT 0;
UPDATE revisions SET ordered_at = observed_at;
DROP INDEX revisions_by_thread;
CREATE INDEX revisions_by_thread ON revisions (project, thread, ordered_at, position)
WHERE thread IS NOT NULL;

-- Each change of a memory's state, by its own records. A memory without any is active.
CREATE TABLE states (
    memory TEXT NOT NULL,
    number INTEGER NOT NULL,
    state TEXT NOT NULL,
    superseded_by TEXT,
    superseded_at INTEGER,
    recorded_at INTEGER NOT NULL,
    clock INTEGER NOT NULL,
    PRIMARY KEY (memory, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX states_by_successor ON states (superseded_by) WHERE superseded_by IS NOT NULL;

-- The memories whose own state gives way to what another store did to another memory.
CREATE TABLE overruled (
    memory TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    superseded_by TEXT,
    since INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX overruled_by_successor ON overruled (superseded_by);

CREATE TRIGGER mention_recounted AFTER UPDATE OF counts ON mentions BEGIN
    UPDATE entities SET memories = memories + new.counts - old.counts WHERE seq = new.entity;
END;

-- `ended_at` is also set while a merge that nobody has undone is overruled.
ALTER TABLE merges ADD COLUMN undone_at INTEGER;
ALTER TABLE merges ADD COLUMN clock INTEGER NOT NULL DEFAULT 0;

-- `valid_to` and `ended_at` also follow from what another store put in a fact's place.
ALTER TABLE facts ADD COLUMN own_valid_to INTEGER;
ALTER TABLE facts ADD COLUMN own_ended_at INTEGER;
ALTER TABLE facts ADD COLUMN replaces INTEGER NOT NULL DEFAULT 0;
UPDATE facts SET own_valid_to = valid_to, own_ended_at = ended_at;
CREATE INDEX facts_overruled ON facts (project) WHERE valid_to IS NOT own_valid_to;

ALTER TABLE feedback ADD COLUMN recorded_at INTEGER NOT NULL DEFAULT 0;
UPDATE feedback SET recorded_at = clock >> 16;

-- `saved_at` by the logical clock.
ALTER TABLE checkpoints ADD COLUMN ordered_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE checkpoints ADD COLUMN clock INTEGER NOT NULL DEFAULT 0;
UPDATE checkpoints
SET ordered_at = saved_at, clock = (SELECT clock FROM changes WHERE seq = checkpoints.seq);
DROP INDEX checkpoints_by_session;
DROP INDEX checkpoints_by_time;
DROP INDEX checkpoints_by_branch;
CREATE INDEX checkpoints_by_session ON checkpoints (session, clock);
CREATE INDEX checkpoints_by_time ON checkpoints (project, ordered_at, clock);
CREATE INDEX checkpoints_by_branch ON checkpoints (project, branch, ordered_at, clock);

-- Every name that a project has had, without case and punctuation. The oldest claimant holds it.
CREATE TABLE project_claims (
    name TEXT NOT NULL,
    project TEXT NOT NULL,
    founded INTEGER NOT NULL,  -- the clock of the project's first record
    PRIMARY KEY (name, project)
) STRICT, WITHOUT ROWID;
CREATE INDEX project_claims_by_project ON project_claims (project);
INSERT INTO project_claims VALUES ('global', 'global', -1);

-- Every merge of one project into another that has been asked for, whether or not it stands.
CREATE TABLE project_merges (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    clock INTEGER NOT NULL,
    PRIMARY KEY (source, target)
) STRICT, WITHOUT ROWID;
CREATE INDEX project_merges_by_target ON project_merges (target);

CREATE INDEX project_names_by_project ON project_names (project);
CREATE INDEX projects_by_root ON projects (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX remotes_by_project ON remotes (project);
CREATE INDEX locations_by_project ON locations (project);
CREATE INDEX locations_by_remote ON locations (remote) WHERE remote IS NOT NULL;
