-- +goose Up

-- term rises each time a lease changes hands, and beat each time it is renewed. A beat of 0 means it was given up.
CREATE TABLE leases (
    name TEXT PRIMARY KEY,
    term BIGINT NOT NULL,
    beat BIGINT NOT NULL
);
