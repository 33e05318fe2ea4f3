-- The hashes of the keys of the plan's own objects, eight bytes each. Its summary leaves those
-- objects out, and so does used_keys. A plan from before this migration has them in both.
ALTER TABLE plan_documents ADD managed_keys bytea NOT NULL DEFAULT '';
ALTER TABLE plan_documents ALTER managed_keys SET STORAGE EXTERNAL;

-- Each state's own objects. They far outnumber its ties to others, so a row holds a batch of them.
CREATE TABLE managed (
    state_id bigint NOT NULL,
    digest bigint NOT NULL,
    -- The plan that showed them would end them.
    is_ending boolean NOT NULL,
    -- JSON under zstd: for each key of each object, its address, the attribute with that key, and what the object loses.
    entries bytea NOT NULL,
    -- The hashes of the entries' keys, in the same order, and those of their addresses.
    keys bigint[] NOT NULL,
    addresses bigint[] NOT NULL,
    -- A resource's page looks through all addresses of a repository, and so reads only this index.
    PRIMARY KEY (state_id, digest) INCLUDE (addresses)
) WITH (toast_tuple_target = 8160);
-- The entries are compressed already, and hashes have no statistics worth gathering.
ALTER TABLE managed ALTER entries SET STORAGE EXTERNAL, ALTER keys SET STATISTICS 0, ALTER addresses SET STATISTICS 0;

-- Postgres cannot write zstd, but that format also has frames which hold their bytes as they are.
CREATE FUNCTION raw_zstd(bytes bytea) RETURNS bytea LANGUAGE sql AS $$
    SELECT string_agg('\x28b52ffd0038'::bytea || substr(header, 4, 1) || substr(header, 3, 1) || substr(header, 2, 1) || part,
                      '' ORDER BY start)
    FROM generate_series(1, length(bytes), 65536) start, substr(bytes, start, 65536) part, int4send(length(part) * 8 + 1) header
$$;
INSERT INTO managed (state_id, digest, is_ending, entries, keys, addresses)
SELECT state_id, min(digest), is_ending,
       raw_zstd(convert_to(json_agg(json_build_array(used->'address', used->'attribute', used->'loses') ORDER BY digest)::text, 'UTF8')),
       array_agg(key ORDER BY digest), array_agg(DISTINCT manager)
FROM (
    SELECT state_id, digest, is_ending, key, manager,
           row_number() OVER (PARTITION BY state_id, is_ending ORDER BY digest) / 48 AS batch,
           -- Postgres refuses NUL in JSON, so it is spelt out, as in other columns.
           replace(replace(convert_from(used, 'UTF8'), '\\', '\u005c'), '\u0000', '\u005cu0000')::json AS used
    FROM uses WHERE manager IS NOT NULL) own
GROUP BY state_id, is_ending, batch;
DROP FUNCTION raw_zstd;
-- New entries are only appended to a list, which each search reads too, until they are sorted in.
CREATE INDEX managed_by_key ON managed USING gin (keys) WITH (gin_pending_list_limit = 256);

-- A delete would leave nearly all of the table as empty pages.
CREATE TEMPORARY TABLE ties ON COMMIT DROP AS
SELECT state_id, digest, key, object, is_ending, used FROM uses WHERE manager IS NULL;
TRUNCATE uses;
ALTER TABLE uses DROP manager;
INSERT INTO uses TABLE ties;
