-- +goose Up

-- The manifest: a file is part of the archive while it has a row here. hour counts from the epoch. Of two fixes with
-- one rider and ts, the one with the lower seq stands. Riders are bytes, so that no collation reorders them.
CREATE TABLE archive_files (
    name        TEXT PRIMARY KEY,
    shards      INTEGER NOT NULL,
    shard       INTEGER NOT NULL,
    hour        BIGINT NOT NULL,
    seq         BIGINT NOT NULL,
    first_rider BYTEA NOT NULL,
    last_rider  BYTEA NOT NULL,
    first_ts    BIGINT NOT NULL,
    last_ts     BIGINT NOT NULL,
    fixes       BIGINT NOT NULL,
    size        BIGINT NOT NULL,
    checksums   BYTEA NOT NULL, -- the CRC-32C of each 16 KiB of the file, big-endian
    settled     BOOLEAN NOT NULL DEFAULT FALSE -- merging has had its look at it
);
CREATE INDEX archive_files_by_shard ON archive_files (shards, shard, hour);
CREATE INDEX archive_files_by_hour ON archive_files (hour);
CREATE INDEX archive_files_unsettled ON archive_files (hour, shards, shard) WHERE NOT settled;

-- One row: the last seq given out.
CREATE TABLE archive_seq (seq BIGINT NOT NULL);
INSERT INTO archive_seq VALUES (0);

-- Every number of shards that files were ever filed under.
CREATE TABLE archive_shard_counts (shards INTEGER PRIMARY KEY);

-- Files that may exist but are not in the manifest: on their way in, or on their way out. An upload may land late, so
-- its file is deleted again and again up to watch_until.
CREATE TABLE archive_loose (
    name        TEXT PRIMARY KEY,
    watch_until BIGINT NOT NULL
);

-- All of a shard before the offset next is archived, and so is all that it held at the time caught_up.
CREATE TABLE archive_cursors (
    log       TEXT NOT NULL,
    shard     INTEGER NOT NULL,
    next      BIGINT NOT NULL,
    caught_up BIGINT NOT NULL,
    PRIMARY KEY (log, shard)
);

-- A rider's fixes with a ts up to through are erased. Until they are scrubbed, files may still hold some.
CREATE TABLE archive_erasures (
    rider    TEXT PRIMARY KEY,
    through  BIGINT NOT NULL,
    scrubbed BOOLEAN NOT NULL
);
CREATE INDEX archive_erasures_by_time ON archive_erasures (through);
CREATE INDEX archive_erasures_unscrubbed ON archive_erasures (rider) WHERE NOT scrubbed;

-- One row: the name of a file that marks the place where the others are.
CREATE TABLE archive_place (one INTEGER PRIMARY KEY, marker TEXT NOT NULL);

-- The files themselves, if they have no other place.
CREATE TABLE archive_blobs (
    name TEXT PRIMARY KEY,
    data BYTEA NOT NULL
);
