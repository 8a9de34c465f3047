-- +goose Up

-- One row: the deployment's name, and the SHA-256 of the SQLite file that this database was copied from, if it was.
CREATE TABLE deployment (id TEXT NOT NULL, moved_from TEXT NOT NULL);
INSERT INTO deployment VALUES ('', '');
