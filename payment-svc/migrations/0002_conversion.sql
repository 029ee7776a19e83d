-- The latest price of one unit of `base` in `currency`.
create table rates (
    base     text collate "C" not null,
    currency text collate "C" not null check (currency <> base),
    rate     numeric not null check (rate > 0),
    as_of    timestamptz not null,
    primary key (base, currency)
);

-- The latest poll of the feed, by any replica.
create table rate_feed (
    only_row  bool primary key default true check (only_row),
    polled_at timestamptz not null,
    error     text
);

-- A quote never changes. It is used once a transaction settles it.
create table quotes (
    id              uuid primary key,
    sender_id       text collate "C" not null,
    recipient_id    text collate "C" not null,
    source_amount   int8 not null check (source_amount > 0),
    source_currency text collate "C" not null,
    rate            numeric not null check (rate > 0),
    target_amount   int8 not null check (target_amount > 0),
    target_currency text collate "C" not null check (target_currency <> source_currency),
    spread_amount   int8 not null check (spread_amount >= 0),
    expires_at      timestamptz not null
);
