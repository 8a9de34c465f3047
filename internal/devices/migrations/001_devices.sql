-- +goose Up

-- id is the start of hash, which is the SHA-256 of the credential. revocation rises in the order of commits, so a
-- node can ask for those that it has not seen. It and revoked_at are 0 while the credential is good.
CREATE TABLE devices (
    id         TEXT PRIMARY KEY,
    hash       TEXT NOT NULL,
    rider      TEXT NOT NULL,
    name       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL,
    revocation BIGINT NOT NULL
);
CREATE INDEX devices_by_rider ON devices (rider, created_at);
CREATE INDEX devices_by_revocation ON devices (revocation);
