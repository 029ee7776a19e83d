-- Only status and downloaded_at ever change. Amounts are euro cents.
create table bank_files (
    id             uuid primary key,
    sequence       int8 generated always as identity unique,
    -- The idempotency key, what was asked for under it, and the SHA-256 of the XML. All three are
    -- null in a file that stands for payments recovered from the ledger, which has no XML.
    request_id     text unique,
    request        text,
    sha256         bytea,
    status         text not null default 'sent' check (status in ('sent', 'paid', 'cancelled')),
    from_date      date not null,
    to_date        date not null check (to_date >= from_date),
    count          int8 not null check (count > 0),
    total          int8 not null check (total > 0),
    execution_date date not null,
    debtor_name    text not null,
    debtor_iban    text not null,
    debtor_bic     text,
    skipped        jsonb not null,
    skipped_count  int8 not null,
    created_at     timestamptz not null,
    downloaded_at  timestamptz,
    check (num_nulls(request_id, request, sha256) in (0, 3))
);

create table bank_file_chunks (
    file_id  uuid not null references bank_files,
    position int4 not null,
    data     bytea not null,
    primary key (file_id, position)
);

-- One try at paying a disbursement. It is live until it is returned or its file is cancelled.
create table bank_payments (
    end_to_end_id text collate "C" primary key,
    disbursement  text collate "C" not null references disbursements,
    attempt       int4 not null check (attempt > 0),
    file_id       uuid not null references bank_files,
    amount        int8 not null check (amount between 1 and 99999999999),
    state         text not null default 'live' check (state in ('live', 'returned', 'cancelled')),
    return_reason text check ((return_reason is not null) = (state = 'returned')),
    ended_at      timestamptz check ((ended_at is null) = (state = 'live')),
    unique (disbursement, attempt),
    check (end_to_end_id = disbursement || '-' || attempt)
);
create unique index one_live_payment on bank_payments (disbursement) where state = 'live';
create index on bank_payments (file_id);
