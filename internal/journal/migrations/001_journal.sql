-- +goose Up

-- The fixes, as batch.go encodes them: a row per group commit, or several for a large one. seq is the offset.
CREATE TABLE batches (
    seq  INTEGER PRIMARY KEY,
    data BLOB NOT NULL
) STRICT;

-- One row: the log's name, and the offset before which it has been trimmed.
CREATE TABLE log (name TEXT NOT NULL, start INTEGER NOT NULL) STRICT;
INSERT INTO log VALUES ('', 0);

-- Each rider's newest live fix as of the last trim. No entry means that all up to ts was erased.
CREATE TABLE positions (
    rider TEXT PRIMARY KEY,
    ts    INTEGER NOT NULL,
    entry BLOB
) STRICT, WITHOUT ROWID;
