-- +goose Up

-- Rows are only ever added, and there is no row for a balance, so no two orders wait for each other.
CREATE TABLE postings (
    id         TEXT PRIMARY KEY, -- names what happened, so that it can be posted once only
    kind       TEXT NOT NULL,
    at         BIGINT NOT NULL,
    order_id   TEXT NOT NULL,
    placed_at  BIGINT NOT NULL,  -- the order's: the provider can have done nothing for it earlier
    payment    TEXT NOT NULL,    -- the provider's id
    reference  TEXT NOT NULL,    -- the provider's id of a refund, or the operator's of a payout
    currency   TEXT NOT NULL,
    amount     BIGINT NOT NULL,  -- what was paid, charged, refunded or paid out
    commission BIGINT NOT NULL,  -- the platform's part of the food
    owed       BIGINT NOT NULL   -- how much of the payment must now go back
);
CREATE INDEX postings_by_time ON postings (at);
CREATE UNIQUE INDEX one_payment_an_order ON postings (order_id) WHERE kind = 'payment';
CREATE INDEX refunds_owed_and_made ON postings (payment) WHERE kind = 'refund' OR owed > 0;

-- A posting's entries add up to 0. An amount above 0 is owed to the account's holder.
CREATE TABLE entries (
    book     TEXT NOT NULL,
    holder   TEXT NOT NULL,
    at       BIGINT NOT NULL,
    posting  TEXT NOT NULL,
    currency TEXT NOT NULL,
    amount   BIGINT NOT NULL,
    PRIMARY KEY (book, holder, at, posting, currency, amount) -- whole, so that a balance is read from the index alone
);

-- The total of the entries before a time: of a holder, or with none of a whole book. These rows only save time. All after
-- any time may be deleted, and are made again.
CREATE TABLE totals (
    up_to    BIGINT NOT NULL,
    book     TEXT NOT NULL,
    holder   TEXT NOT NULL,
    currency TEXT NOT NULL,
    amount   BIGINT NOT NULL,
    PRIMARY KEY (book, holder, up_to, currency)
);
CREATE INDEX totals_by_time ON totals (up_to);
CREATE INDEX entries_by_time ON entries (at);
