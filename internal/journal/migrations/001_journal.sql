-- +goose Up

-- The fixes, as batch.go encodes them: a row per group commit, or several for a large one.
CREATE TABLE batches (
    seq  INTEGER PRIMARY KEY,
    data BLOB NOT NULL
) STRICT;

-- Which batches hold a rider's fixes: seqs is a list of uvarints, each the step from the one before.
CREATE TABLE spans (
    rider     TEXT NOT NULL,
    max_ts    INTEGER NOT NULL,
    first_seq INTEGER NOT NULL,
    min_ts    INTEGER NOT NULL,
    seqs      BLOB NOT NULL,
    PRIMARY KEY (rider, max_ts, first_seq)
) STRICT, WITHOUT ROWID;

-- Each rider's newest live fix among the indexed batches.
CREATE TABLE positions (
    rider TEXT PRIMARY KEY,
    ts    INTEGER NOT NULL,
    entry BLOB NOT NULL
) STRICT, WITHOUT ROWID;

-- Every batch up to this one is in spans and positions. The rest are indexed again at each start.
CREATE TABLE indexed (through INTEGER NOT NULL) STRICT;
INSERT INTO indexed VALUES (0);
