-- +goose Up

-- at is in microseconds, to keep one agent's calls in order. An empty rider or order, and a status of 0, mean none.
CREATE TABLE audit (
    id       TEXT PRIMARY KEY,
    at       BIGINT NOT NULL,
    agent    TEXT NOT NULL,
    action   TEXT NOT NULL,
    rider    TEXT NOT NULL,
    order_id TEXT NOT NULL,
    request  TEXT NOT NULL,
    status   BIGINT NOT NULL
);
CREATE INDEX audit_by_time ON audit (at);
CREATE INDEX audit_by_agent ON audit (agent, at);
CREATE INDEX audit_by_rider ON audit (rider, at);
CREATE INDEX audit_by_order ON audit (order_id, at);
