-- Derived: 1 where format 1 may have guessed the expiry. `expires_at` is then NULL in this row.
ALTER TABLE revisions ADD COLUMN has_guessed_expiry INTEGER NOT NULL DEFAULT 0;
CREATE INDEX revisions_with_guessed_expiry ON revisions (project) WHERE has_guessed_expiry;

-- The ledger tells which those are. No record has this date, so it writes these rows anew.
UPDATE revisions SET recorded_at = -1 WHERE memory IN (
    SELECT memory FROM revisions WHERE kind IN ('bug', 'todo') AND expires_at IS NOT NULL);
INSERT OR IGNORE INTO outdated SELECT memory FROM revisions WHERE recorded_at = -1;
