-- The shared catalog: src/catalog/shared.h says what each function promises. The first node runs
-- this, inside a DO block. The numbers of kinds and matches are those of src/catalog/catalog.h.

-- Its one row is locked by each commit, which puts them all in one order.
CREATE TABLE dory.cluster (
    format bigint NOT NULL,
    name text NOT NULL,
    position bigint NOT NULL DEFAULT 0,
    last_id bigint NOT NULL DEFAULT 0,
    last_node bigint NOT NULL DEFAULT 0,
    storage text
);
INSERT INTO dory.cluster VALUES (1, left(md5(random()::text || clock_timestamp()::text), 16));

CREATE TABLE dory.records (
    owner_id bigint,
    kind bigint,
    id bigint,
    version bigint,
    name bytea,
    expires_us bigint NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (owner_id, kind, id, version, name)
);
CREATE INDEX ON dory.records (expires_us) WHERE expires_us > 0;
CREATE INDEX ON dory.records (kind) WHERE kind IN (2, 3, 20);

CREATE TABLE dory.log (position bigint PRIMARY KEY, node bigint NOT NULL, changes bytea NOT NULL);
CREATE TABLE dory.counters (table_id bigint PRIMARY KEY, next bigint NOT NULL);
CREATE TABLE dory.dead_files (
    id bigint PRIMARY KEY,
    position bigint NOT NULL,
    since timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE dory.nodes (
    id bigint PRIMARY KEY,
    slot bigint NOT NULL,
    lease interval NOT NULL,
    started timestamptz NOT NULL,
    heard timestamptz NOT NULL,
    position bigint NOT NULL,
    pinned bigint[] NOT NULL,
    host text,
    ports bigint[],
    version text
);
CREATE SEQUENCE dory.departures;

-- A crash or a failover empties this. Each member holds the lock (0, its id) for as long as it
-- is one, so none goes on without the locks that it thinks it has.
CREATE UNLOGGED TABLE dory.locks (
    kind bigint,
    id bigint,
    holder bigint,
    waiter bigint,
    waiter_heard timestamptz,
    PRIMARY KEY (kind, id)
);

CREATE FUNCTION dory.check_member(node bigint) RETURNS void STABLE LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM dory.nodes n, dory.locks l
                   WHERE n.id = node AND l.kind = 0 AND l.id = node) THEN
        RAISE 'this node''s lease has ended';
    END IF;
END $$;

-- Ids follow the clock too, in steps of eight seconds, so that a catalog that was restored from
-- a backup does not name a file as an earlier one was named.
CREATE FUNCTION dory.join(former_id bigint, lease_ms bigint, slot_count bigint)
RETURNS TABLE (node bigint, node_slot bigint, was_evicted bigint, cluster_name text, head bigint)
LANGUAGE plpgsql AS $$
DECLARE
    former dory.nodes;
BEGIN
    DELETE FROM dory.nodes WHERE id = former_id RETURNING * INTO former;
    UPDATE dory.cluster
        SET last_node = greatest(last_node + 1,
                                 extract(epoch FROM now() - '2026-01-01Z')::bigint / 8)
        RETURNING last_node, name, position INTO node, cluster_name, head;
    node_slot := coalesce(former.slot, (SELECT min(s) FROM generate_series(0, slot_count - 1) s
                                        WHERE s NOT IN (SELECT slot FROM dory.nodes)));
    IF node_slot IS NULL THEN
        RAISE 'a cluster has at most % nodes', slot_count;
    END IF;
    INSERT INTO dory.nodes
        VALUES (node, node_slot, lease_ms * interval '1 ms', coalesce(former.started, now()),
                clock_timestamp(), coalesce(former.position, head), coalesce(former.pinned, '{}'),
                former.host, former.ports, former.version);
    INSERT INTO dory.locks VALUES (0, node, node);
    was_evicted := (former_id <> 0 AND former.id IS NULL)::int;
    PERFORM nextval('dory.departures') WHERE former_id <> 0;
    RETURN NEXT;
END $$;

-- After an outage every lease has run out, so each node is given one more to come back in.
CREATE FUNCTION dory.beat(node bigint, taken_in bigint, files bigint[], address text,
                          own_ports bigint[], own_version text) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE dory.nodes
        SET heard = clock_timestamp(), position = taken_in, pinned = files, ports = own_ports,
            host = address, version = own_version
        WHERE id = node;
    PERFORM dory.check_member(node);
    DELETE FROM dory.nodes WHERE id IN (
        SELECT id FROM dory.nodes WHERE greatest(heard, pg_postmaster_start_time()) + lease < now()
        FOR UPDATE SKIP LOCKED);
    IF FOUND THEN
        PERFORM nextval('dory.departures');
    END IF;
    RETURN (SELECT last_value + is_called::int FROM dory.departures);
END $$;

-- A row of `fields` is: the action, as in `changes`; whether it must match; the owner, kind, id,
-- version and expiry; and the start and length of the name in `names` and of the body in `changes`.
CREATE FUNCTION dory.commit(node bigint, fields bigint[], names bytea, changes bytea,
                            dead bigint[], highest_id bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    f bigint[];
    key bytea;
    head bigint;
BEGIN
    PERFORM FROM dory.nodes WHERE id = node FOR KEY SHARE; -- Its eviction waits for this commit.
    PERFORM dory.check_member(node);
    PERFORM set_config('synchronous_commit', 'on', true)
        WHERE current_setting('synchronous_commit') = 'off';
    UPDATE dory.cluster SET position = position + 1, last_id = greatest(last_id, highest_id)
        RETURNING position INTO head;
    FOREACH f SLICE 1 IN ARRAY fields LOOP
        key := substr(names, f[8]::int + 1, f[9]::int);
        CASE f[1]
        WHEN 0 THEN
            INSERT INTO dory.records
                VALUES (f[3], f[4], f[5], f[6], key, f[7], substr(changes, f[10]::int + 1, f[11]::int))
                ON CONFLICT ON CONSTRAINT records_pkey
                DO UPDATE SET expires_us = excluded.expires_us, body = excluded.body;
        WHEN 1 THEN
            DELETE FROM dory.records
                WHERE owner_id = f[3] AND kind = f[4] AND id = f[5] AND version = f[6] AND name = key;
        WHEN 2 THEN
            DELETE FROM dory.records WHERE owner_id = f[3] AND kind = f[4] AND id = f[5];
        WHEN 3 THEN
            DELETE FROM dory.records WHERE owner_id = f[3] AND kind = f[4];
        WHEN 4 THEN
            DELETE FROM dory.counters WHERE table_id = f[3];
            DELETE FROM dory.records WHERE owner_id = f[3];
        WHEN 5 THEN
            DELETE FROM dory.records WHERE expires_us > 0 AND expires_us < f[7];
        END CASE;
        IF f[2] <> 0 AND NOT FOUND THEN
            RAISE 'A record was changed by another commit' USING ERRCODE = 'DY001';
        END IF;
    END LOOP;
    INSERT INTO dory.log VALUES (head, node, changes);
    INSERT INTO dory.dead_files SELECT unnest(dead), head ON CONFLICT DO NOTHING;
    RETURN head;
END $$;

-- It is STABLE, so all its parts see one snapshot. Part 0 has the position, the last id and the
-- reader's own newest commit; 1 the log; 2 the names; and 3 the records of the owners.
CREATE FUNCTION dory.read(reader bigint, after bigint, wants_names boolean, owners bigint[])
RETURNS TABLE (owner_id bigint, kind bigint, id bigint, version bigint, name bytea,
               expires_us bigint, body bytea, part bigint)
STABLE LANGUAGE plpgsql AS $$
DECLARE
    owner bigint;
BEGIN
    PERFORM dory.check_member(reader);
    SELECT c.position, c.last_id, 0 INTO version, id, part FROM dory.cluster c;
    IF version > after AND NOT wants_names THEN
        SELECT max(l.position) INTO owner_id FROM dory.log l
            WHERE l.position > after AND l.node = reader;
    END IF;
    RETURN NEXT;
    IF wants_names THEN
        RETURN QUERY SELECT r.owner_id, r.kind, r.id, r.version, r.name, r.expires_us,
                            CASE WHEN r.kind <> 20 THEN r.body END, 2::bigint
            FROM dory.records r WHERE r.kind IN (2, 3, 20) ORDER BY r.kind, r.id;
    ELSIF version > after THEN
        part := 1;
        FOR body IN SELECT l.changes FROM dory.log l
                    WHERE l.position > after AND l.node <> reader ORDER BY l.position LOOP
            RETURN NEXT;
        END LOOP;
    END IF;
    FOREACH owner IN ARRAY owners LOOP
        RETURN QUERY SELECT r.*, 3::bigint FROM dory.records r WHERE r.owner_id = owner
            ORDER BY r.kind, r.id, r.version, r.name;
    END LOOP;
END $$;

CREATE FUNCTION dory.lock(node bigint, lock_kind bigint, lock_id bigint, will_retry boolean)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    held dory.locks;
    is_next boolean;
BEGIN
    PERFORM dory.check_member(node);
    INSERT INTO dory.locks VALUES (lock_kind, lock_id, node) ON CONFLICT DO NOTHING;
    IF FOUND THEN
        RETURN 1;
    END IF;
    SELECT * INTO held FROM dory.locks WHERE kind = lock_kind AND id = lock_id FOR UPDATE;
    IF NOT FOUND THEN
        RETURN dory.lock(node, lock_kind, lock_id, will_retry);
    END IF;
    is_next := held.waiter IS NULL OR held.waiter = node
               OR held.waiter_heard < clock_timestamp() - interval '100 ms';
    IF is_next AND NOT EXISTS (SELECT FROM dory.nodes WHERE id = held.holder) THEN
        UPDATE dory.locks SET holder = node, waiter = NULL WHERE kind = lock_kind AND id = lock_id;
        RETURN 1;
    END IF;
    UPDATE dory.locks SET waiter = node, waiter_heard = clock_timestamp()
        WHERE kind = lock_kind AND id = lock_id AND is_next AND will_retry;
    RETURN 0;
END $$;

CREATE FUNCTION dory.unlock(node bigint, lock_kind bigint, lock_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM dory.locks
        WHERE kind = lock_kind AND id = lock_id AND holder = node AND waiter IS NULL;
    IF NOT FOUND THEN
        UPDATE dory.locks SET holder = NULL WHERE kind = lock_kind AND id = lock_id AND holder = node;
    END IF;
END $$;

-- Gives no row if the numbers have run out. The commit of the rows will flush this one's log.
CREATE FUNCTION dory.take_numbers(owner bigint, lowest bigint, count bigint) RETURNS SETOF bigint
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('synchronous_commit', 'off', true);
    INSERT INTO dory.counters VALUES (owner, 0) ON CONFLICT DO NOTHING;
    RETURN QUERY UPDATE dory.counters SET next = greatest(next, lowest) + count
        WHERE table_id = owner AND greatest(next, lowest) <= 9223372036854775807 - count
        RETURNING next - count;
END $$;

CREATE FUNCTION dory.list_garbage(grace_ms bigint) RETURNS SETOF bigint LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM dory.log WHERE position <= (SELECT min(position) FROM dory.nodes);
    DELETE FROM dory.locks WHERE (kind, id) IN (
        SELECT kind, id FROM dory.locks
        WHERE (holder <= (SELECT last_node FROM dory.cluster)
               AND holder NOT IN (SELECT id FROM dory.nodes))
              OR (holder IS NULL AND waiter_heard < now() - interval '1 s')
        FOR UPDATE SKIP LOCKED);
    RETURN QUERY SELECT id FROM dory.dead_files
        WHERE since < now() - grace_ms * interval '1 ms'
              AND position <= (SELECT min(position) FROM dory.nodes)
              AND id NOT IN (SELECT unnest(pinned) FROM dory.nodes)
        LIMIT 1000;
END $$;

CREATE FUNCTION dory.mark_orphans(files bigint[], count_bits bigint) RETURNS void LANGUAGE sql AS $$
    INSERT INTO dory.dead_files
    SELECT file, (SELECT position FROM dory.cluster) FROM unnest(files) file
    WHERE file >> count_bits::int <= (SELECT last_node FROM dory.cluster)
          AND file >> count_bits::int NOT IN (SELECT id FROM dory.nodes)
          AND NOT EXISTS (SELECT FROM dory.records WHERE kind IN (8, 14) AND id = file)
    ON CONFLICT DO NOTHING
$$;
