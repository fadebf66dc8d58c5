-- Memwell's hub. Members can only read, and only their own spaces. Each write goes through a
-- function, which checks the caller's level and stamps who they are. This file can be run again.
CREATE SCHEMA IF NOT EXISTS memwell;

CREATE TABLE IF NOT EXISTS memwell.hub (id uuid NOT NULL, version integer NOT NULL);
INSERT INTO memwell.hub SELECT gen_random_uuid(), 1 WHERE NOT EXISTS (SELECT FROM memwell.hub);

-- A shared project, or one person's own devices. Its members are in its row, since a policy on a
-- table of members could not ask that same table.
CREATE TABLE IF NOT EXISTS memwell.spaces (
    id text PRIMARY KEY,
    name text NOT NULL,
    remotes text[] NOT NULL,
    members jsonb NOT NULL,  -- each role's level: read, write or admin
    members_at bigint NOT NULL,  -- when those last changed, in milliseconds
    joined jsonb NOT NULL DEFAULT '{}',  -- since when each role's machines take it; 0 once it has left
    head bigint NOT NULL DEFAULT 0,  -- the number of its last record
    hash bytea NOT NULL DEFAULT uuid_send(gen_random_uuid()),  -- of all its records so far
    is_closed boolean NOT NULL DEFAULT false
) WITH (fillfactor = 50);
CREATE INDEX IF NOT EXISTS spaces_by_member ON memwell.spaces USING gin (members);

-- The space leads every key, so that the table can be partitioned by it.
CREATE TABLE IF NOT EXISTS memwell.records (
    space text NOT NULL,
    number bigint NOT NULL,
    subject text NOT NULL,
    id text NOT NULL,
    store text NOT NULL,
    act text NOT NULL CHECK (act IN ('change', 'open', 'erase', 'withdraw')),
    pushed_by text NOT NULL,
    hash bytea NOT NULL,
    body bytea,  -- a line of an export; NULL once its subject is erased
    by_admin boolean NOT NULL DEFAULT false,  -- as its pusher was then
    PRIMARY KEY (space, number),
    UNIQUE (space, subject, id, store, act),
    CHECK (length(subject) <= 64 AND length(id) <= 64 AND length(store) <= 256),
    CHECK (length(body) <= 8388608)
);

ALTER TABLE memwell.spaces ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE memwell.records ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
DROP POLICY IF EXISTS members ON memwell.spaces;
CREATE POLICY members ON memwell.spaces USING (members ? session_user::text) WITH CHECK (true);
DROP POLICY IF EXISTS members ON memwell.records;
CREATE POLICY members ON memwell.records
    USING (EXISTS (SELECT FROM memwell.spaces WHERE spaces.id = space));

-- Locks a space for a caller who has at least this level in it.
CREATE OR REPLACE FUNCTION memwell.locked(space_id text, needed text) RETURNS memwell.spaces
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    space memwell.spaces;
    levels constant text[] := '{read,write,admin}';
BEGIN
    SELECT * INTO space FROM memwell.spaces
    WHERE id = space_id AND members ? session_user::text AND NOT is_closed FOR NO KEY UPDATE;
    IF NOT FOUND OR array_position(levels, space.members ->> session_user::text)
            < array_position(levels, needed) THEN
        RAISE 'That needs the level % in the project.', needed USING ERRCODE = 'MW001';
    END IF;
    RETURN space;
END $$;

-- Makes a space, or opens again one of the caller's. False if it is someone else's.
CREATE OR REPLACE FUNCTION memwell.found(space_id text, its_name text, its_remotes text[])
RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    alone constant jsonb := jsonb_build_object(session_user::text, 'admin');
    now_ms constant bigint := extract(epoch FROM clock_timestamp()) * 1000;
BEGIN
    IF space_id !~ '^[a-z2-7]{13}$' AND space_id <> 'devices:' || session_user
            OR length(its_name) > 200 OR length(its_remotes::text) > 10000 THEN
        RAISE 'That cannot be a space.' USING ERRCODE = 'MW002';
    END IF;
    BEGIN
        INSERT INTO memwell.spaces (id, name, remotes, members, members_at)
        VALUES (space_id, its_name, its_remotes, alone, 0);
    EXCEPTION WHEN unique_violation THEN
        UPDATE memwell.spaces SET name = its_name, remotes = its_remotes, is_closed = false,
            members = CASE WHEN is_closed THEN alone ELSE members END,
            joined = CASE WHEN is_closed THEN '{}' ELSE joined END,
            members_at = CASE WHEN is_closed THEN now_ms ELSE members_at END
        WHERE id = space_id AND members ->> session_user::text = 'admin';
        RETURN FOUND;
    END;
    RETURN true;
END $$;

-- Gives roles their levels, or takes a role out where its level is null. `as_of` is for a list
-- from before a restore: it stands in for the whole, and only if it is the newer.
CREATE OR REPLACE FUNCTION memwell.admit(space_id text, levels jsonb, as_of bigint)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    space constant memwell.spaces := memwell.locked(space_id, 'admin');
    now_ms constant bigint := extract(epoch FROM clock_timestamp()) * 1000;
    after constant jsonb := jsonb_strip_nulls(
        CASE WHEN as_of IS NULL THEN space.members || levels ELSE levels END);
BEGIN
    IF space_id LIKE 'devices:%' OR jsonb_typeof(after) <> 'object' OR EXISTS (
        SELECT FROM jsonb_each_text(after) WHERE value NOT IN ('read', 'write', 'admin')
    ) THEN
        RAISE 'That cannot be granted.' USING ERRCODE = 'MW002';
    ELSIF as_of IS NULL AND EXISTS (SELECT FROM jsonb_object_keys(jsonb_strip_nulls(levels)) role
            WHERE role NOT IN (SELECT rolname FROM pg_roles)) THEN
        RAISE 'The database has no such role.' USING ERRCODE = 'MW003';
    ELSIF NOT EXISTS (SELECT FROM jsonb_each_text(after) WHERE value = 'admin') THEN
        RAISE 'A project keeps at least one admin.' USING ERRCODE = 'MW004';
    ELSIF as_of IS NULL AND NOT after ? session_user::text THEN
        RAISE 'Nobody can revoke their own grant.' USING ERRCODE = 'MW004';
    END IF;
    UPDATE memwell.spaces
    SET members = after, members_at = coalesce(least(as_of, now_ms), greatest(now_ms, members_at + 1))
    WHERE id = space_id AND coalesce(as_of > members_at, true);
END $$;

CREATE OR REPLACE FUNCTION memwell.attend(space_id text, does boolean)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memwell.locked(space_id, 'read');
    UPDATE memwell.spaces SET joined = joined || jsonb_build_object(session_user::text,
        (extract(epoch FROM clock_timestamp()) * 1000)::bigint * does::integer)
    WHERE id = space_id;
END $$;

-- Deletes a space's records. Its row stays, or a replica would take it for lost and push them again.
CREATE OR REPLACE FUNCTION memwell.close(space_id text)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memwell.locked(space_id, 'admin');
    DELETE FROM memwell.records WHERE space = space_id;
    UPDATE memwell.spaces SET is_closed = true, name = '', remotes = '{}', head = 0, hash = DEFAULT
    WHERE id = space_id;
END $$;

-- Who may patrol a space, and until when.
CREATE TABLE IF NOT EXISTS memwell.patrols (
    space text PRIMARY KEY,
    holder text NOT NULL,
    until timestamptz NOT NULL
);

-- Takes the turn to patrol for so many seconds, or gives it back with none. False if it is taken.
CREATE OR REPLACE FUNCTION memwell.patrol(space_id text, store text, seconds integer)
RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memwell.locked(space_id, 'write');
    INSERT INTO memwell.patrols AS held VALUES (
        space_id, session_user || '/' || left(store, 64),
        clock_timestamp() + least(seconds, 3600) * interval '1 s')
    ON CONFLICT (space) DO UPDATE SET holder = excluded.holder, until = excluded.until
    WHERE held.holder = excluded.holder OR held.until < clock_timestamp();
    RETURN FOUND;
END $$;

-- Appends the records that the space lacks. Numbers come from its locked row, since a sequence
-- commits out of order and readers would skip rows. The caller says what it last saw there: if
-- the hub has been restored since, nothing is written and no row is returned.
CREATE OR REPLACE FUNCTION memwell.push(
    space_id text, seen bigint, seen_hash bytea,
    subjects text[], ids text[], stores text[], acts text[], bodies bytea[],
    OUT before bigint, OUT last bigint, OUT last_hash bytea
) RETURNS SETOF record LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home constant memwell.spaces := memwell.locked(space_id, 'write');
    is_admin constant boolean := home.members ->> session_user::text = 'admin';
    new record;
    first record;
BEGIN
    IF seen > 0 AND NOT EXISTS (SELECT FROM memwell.records
            WHERE space = space_id AND number = seen AND hash = seen_hash) THEN
        RETURN;
    END IF;
    before := home.head;
    last := home.head;
    last_hash := home.hash;
    FOR new IN SELECT * FROM unnest(subjects, ids, stores, acts, bodies)
            AS given (subject, id, store, act, body) LOOP
        CONTINUE WHEN EXISTS (SELECT FROM memwell.records r
            WHERE space = space_id AND r.subject = new.subject
            AND (r.act IN ('erase', 'withdraw') OR r.id = new.id AND r.store = new.store
                AND r.act = new.act));
        IF new.act IN ('erase', 'withdraw') THEN
            -- If a restore has lost the first record, only the replicas know who began the subject.
            SELECT r.pushed_by, r.act INTO first FROM memwell.records r
            WHERE space = space_id AND r.subject = new.subject AND r.id = r.subject
            ORDER BY number + 0 LIMIT 1;
            CONTINUE WHEN first.pushed_by <> session_user
                AND (new.act = 'withdraw' OR first.act <> 'open' AND NOT is_admin);
            UPDATE memwell.records SET body = NULL WHERE space = space_id AND subject = new.subject;
        END IF;
        last := last + 1;
        last_hash := sha256(last_hash || convert_to(
            concat_ws(' ', new.subject, new.id, new.store, new.act), 'UTF8'));
        INSERT INTO memwell.records VALUES (space_id, last, new.subject, new.id, new.store,
            new.act, session_user, last_hash, new.body, is_admin);
    END LOOP;
    IF last > before THEN
        UPDATE memwell.spaces SET head = last, hash = last_hash WHERE id = space_id;
    END IF;
    RETURN NEXT;
END $$;

REVOKE ALL ON ALL TABLES IN SCHEMA memwell FROM PUBLIC;
REVOKE ALL ON FUNCTION memwell.locked FROM PUBLIC;
GRANT USAGE ON SCHEMA memwell TO PUBLIC;
GRANT SELECT ON memwell.hub, memwell.spaces, memwell.records TO PUBLIC;
GRANT EXECUTE ON FUNCTION memwell.found, memwell.admit, memwell.attend, memwell.close,
    memwell.patrol, memwell.push TO PUBLIC;
