-- In these tables `identity` is the id without the leading zeros that a spreadsheet may drop.
-- They have one writer at a time, which checks each reference; foreign keys would triple its work.

create table merchants (
    identity   text collate "C" primary key,
    id         text collate "C" not null,
    name       text collate "C" not null,
    public_key text not null
);

create table payers (
    identity   text collate "C" primary key,
    id         text not null,
    public_key text not null
);

create table collections (
    received_at   timestamptz not null,
    due_at        timestamptz not null,
    amount        int8 not null,
    -- The `sequence` of the import that brought it, and its line there.
    import        int8 not null,
    line          int8 not null,
    hash          bytea primary key,
    merchant      text not null,
    payer         text not null,
    permission_id text not null,
    currency      text not null,
    check (amount > 0 and received_at <= due_at)
);

-- The sums of `collections` by the quarter hour in which they are due. Any cut-off in any time zone
-- falls between two quarters, so the forecast reads nothing else.
create table collection_totals (
    quarter  timestamptz not null,
    merchant text collate "C" not null,
    currency text collate "C" not null,
    amount   numeric not null check (amount > 0),
    count    int8 not null check (count > 0),
    primary key (quarter, merchant, currency)
);
