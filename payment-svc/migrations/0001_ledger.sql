-- Amounts are minor units. There are no foreign keys, since each would be one more look-up for every
-- transfer: rows are written together by one statement, never deleted, and verify checks the links.

create table accounts (
    number        int8 generated always as identity primary key,
    id            text collate "C" not null,
    currency      text collate "C" not null,
    -- The lower-case id of a `system:` or `merchant:` account. Null for a user's.
    folded_id     text collate "C",
    balance       int8 not null default 0,
    last_entry_at timestamptz,
    created_at    timestamptz not null default now(),
    unique (id, currency),
    constraint only_system_accounts_go_negative check (balance >= 0 or id like 'system:%')
-- Room in each page, so that a new balance touches no index.
) with (fillfactor = 50);
create unique index one_account_for_each_user on accounts (id) where folded_id is null;
create index on accounts (folded_id) where folded_id is not null;

create table transactions (
    -- A hash of the request id and its owner, so this one key also keeps a request from running twice.
    id              uuid primary key,
    -- A hash of what was asked for, to tell a retry from another use of the request id.
    fingerprint     uuid not null,
    created_at      timestamptz not null,
    amount          int8 not null,
    kind            text collate "C" not null,
    request_id      text collate "C" not null,
    sender_id       text collate "C" not null,
    recipient_id    text collate "C" not null,
    currency        text collate "C" not null,
    message         text not null,
    -- The quote that this pays, or the transaction that it reverses.
    settles         uuid,
    rate            numeric,
    target_amount   int8,
    target_currency text collate "C",
    spread_amount   int8,
    constraint moves_money check (amount > 0 or (amount = 0 and kind = 'posting'))
);
create unique index settled_once on transactions (settles) where settles is not null;
create index postings_by_key on transactions (request_id) where kind = 'posting';

create table entries (
    account        int8 not null,
    -- The transaction's time. It rises with each entry of an account, so the key gives commit order
    -- and serves date ranges too.
    at             timestamptz not null,
    change         int8 not null check (change <> 0),
    balance_after  int8 not null,
    transaction_id uuid not null,
    -- Only a posting's entries are ever looked up by transaction.
    of_posting     bool not null,
    primary key (account, at)
);
create index entries_of_postings on entries (transaction_id) where of_posting;

-- Requests that were refused for lack of funds, under the id that their transaction would have had.
create table unfunded_requests (
    id          uuid primary key,
    fingerprint uuid not null,
    created_at  timestamptz not null default now()
);

-- All that the ledger writer must know about a group, in one round trip. The rows with a number are
-- accounts, now locked. The rest are used request ids or, with no fingerprint, settled ones.
create function lock_and_load(account_ids text[], request_ids uuid[], settled_ids uuid[])
returns table (
    number int8, account text, currency text, balance int8, at timestamptz, id uuid, fingerprint uuid
)
-- Each query of a volatile function takes a new snapshot, so the second one sees the commits that the
-- first one waited for.
volatile language plpgsql as $$
begin
    return query
        select a.number, a.id, a.currency, a.balance, a.last_entry_at, null::uuid, null::uuid
        from accounts a where a.id = any(account_ids)
        order by a.id, a.currency for no key update;
    return query
        select null::int8, null::text, null::text, null::int8, t.created_at, t.id, t.fingerprint
        from transactions t where t.id = any(request_ids)
        union all select null, null, null, null, null, u.id, u.fingerprint
        from unfunded_requests u where u.id = any(request_ids)
        union all select null, null, null, null, null, t.settles, null
        from transactions t where t.settles = any(settled_ids) and t.settles is not null;
end
$$;
