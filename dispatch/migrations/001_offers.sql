-- +goose Up

-- terms is what the rider was shown and what the offer depends on, and explanation is why they were chosen: both JSON.
CREATE TABLE offers (
    id          TEXT PRIMARY KEY,
    rider       TEXT NOT NULL,
    made_at     BIGINT NOT NULL,
    outcome     TEXT NOT NULL,
    closed_at   BIGINT NOT NULL,
    cause       TEXT NOT NULL,
    terms       TEXT NOT NULL,
    explanation TEXT NOT NULL
);
CREATE UNIQUE INDEX one_open_offer_a_rider ON offers (rider) WHERE outcome = 'open';
CREATE INDEX offers_by_time ON offers (made_at);
CREATE INDEX missed_offers ON offers (closed_at) WHERE outcome IN ('declined', 'expired');

CREATE TABLE offered (
    offer_id TEXT NOT NULL REFERENCES offers (id) ON DELETE CASCADE,
    order_id TEXT NOT NULL,
    is_open  BOOLEAN NOT NULL,
    PRIMARY KEY (offer_id, order_id)
);
CREATE UNIQUE INDEX one_open_offer_an_order ON offered (order_id) WHERE is_open;
CREATE INDEX offers_of_an_order ON offered (order_id);

-- Why dispatch can't find an order a rider, for agents.
CREATE TABLE snags (
    order_id TEXT PRIMARY KEY,
    why      TEXT NOT NULL
);
