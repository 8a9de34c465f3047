-- +goose Up

-- shifts is a JSON array of {"start", "end"?}, as far back as a backlog can reach.
CREATE TABLE riders (
    id       TEXT PRIMARY KEY,
    version  BIGINT NOT NULL,
    on_shift BOOLEAN NOT NULL,
    shifts   TEXT NOT NULL,
    keeps    BIGINT NOT NULL DEFAULT 0 -- cancelled orders in their bag that are on offer for rescue
);
CREATE INDEX riders_on_shift ON riders (id) WHERE on_shift;
CREATE INDEX riders_keeping ON riders (id) WHERE keeps > 0;

-- An empty restaurant, rider or trip, and a time or stop of 0, mean none.
CREATE TABLE orders (
    id          TEXT PRIMARY KEY,
    state       TEXT NOT NULL,
    version     BIGINT NOT NULL,
    customer    TEXT NOT NULL,
    restaurant  TEXT NOT NULL,
    rider       TEXT NOT NULL,
    pickup_lat  DOUBLE PRECISION NOT NULL,
    pickup_lon  DOUBLE PRECISION NOT NULL,
    dropoff_lat DOUBLE PRECISION NOT NULL,
    dropoff_lon DOUBLE PRECISION NOT NULL,
    ready_at    BIGINT NOT NULL,
    assigned_at BIGINT NOT NULL,
    placed_at   BIGINT NOT NULL,
    promised_at BIGINT NOT NULL,
    eta         BIGINT NOT NULL, -- this and the next two change without a new version
    near        TEXT NOT NULL,
    near_at     BIGINT NOT NULL,
    trip        TEXT NOT NULL,
    stop        INTEGER NOT NULL,
    bill        TEXT NOT NULL, -- JSON; null for an imported order
    cause       TEXT NOT NULL,
    paid_at     BIGINT NOT NULL,
    answer_by   BIGINT NOT NULL,
    reminded_at BIGINT NOT NULL, -- this and the next change without a new version
    escalated_at BIGINT NOT NULL,
    rescue      TEXT NOT NULL DEFAULT '',
    is_open     BOOLEAN NOT NULL
);
CREATE INDEX orders_cooking ON orders (pickup_lat, pickup_lon) WHERE state = 'ACCEPTED';
CREATE INDEX orders_in_any_case ON orders (lower(id));
CREATE INDEX orders_by_time ON orders (placed_at);
CREATE INDEX orders_by_customer ON orders (customer, placed_at);
CREATE INDEX open_rescues ON orders (rescue) WHERE rescue > '' AND is_open;
CREATE INDEX open_orders_by_rider ON orders (rider) WHERE is_open;
CREATE INDEX open_orders_by_restaurant ON orders (restaurant) WHERE is_open;

-- Every event with its first answer: the order's JSON, and the code and cause if it was refused.
CREATE TABLE events (
    order_id TEXT NOT NULL REFERENCES orders (id),
    role     TEXT NOT NULL,
    actor    TEXT NOT NULL,
    id       TEXT NOT NULL,
    type     TEXT NOT NULL,
    at       BIGINT NOT NULL,
    version  BIGINT NOT NULL,
    answer   TEXT NOT NULL,
    refusal  TEXT NOT NULL,
    cause    TEXT NOT NULL,
    from_door BIGINT, -- for a deliver: metres from the rider to the drop-off, if that was known
    PRIMARY KEY (order_id, role, actor, id)
);

-- Changes, as JSON, that may not have reached everyone. Rows are named by what changed and not numbered, so there is
-- no sequence whose gaps a relay could skip.
CREATE TABLE outbox (
    subject   TEXT NOT NULL,
    version   BIGINT NOT NULL,
    change    TEXT NOT NULL,
    announced BOOLEAN NOT NULL DEFAULT FALSE, -- and waits only for Kafka
    PRIMARY KEY (subject, version)
);
CREATE INDEX outbox_by_version ON outbox (announced, version);
