-- Every transaction gets the day that it counts for, and names who or what caused it.
alter table transactions
    add effective_date date,
    -- Empty where it was booked before actors were kept.
    add actor text not null default '',
    -- What a posting is for, in its sender's words. Empty until its sender has said.
    add posting_kind text collate "C" not null default '',
    -- The seconds that a pending transfer lasts.
    add expires_in int4,
    drop constraint moves_money;

-- Rewriting the table once is far quicker than updating each row. A disbursement's key ends in its date.
alter table transactions
    alter effective_date type date using case
        when kind = 'posting' and request_id ~ '^disbursement:.*[0-9]{8}$'
            then to_date(right(request_id, 8), 'YYYYMMDD')
        else (created_at at time zone 'UTC')::date
    end,
    alter effective_date set not null,
    add constraint moves_money check (amount > 0 or (amount = 0 and kind in ('posting', 'journal')));
create index journal_order on transactions (effective_date, created_at, id);
create index journal_entries on transactions (effective_date) where kind = 'journal';

-- The legs on `system:` and `merchant:` accounts. An entry is all that one transaction did to an
-- account, in order of booking. These are its parts by category, on the day that they count for.
create table internal_legs (
    transaction_id uuid not null,
    account        int8 not null,
    change         int8 not null check (change <> 0),
    effective_date date not null,
    category       text collate "C" not null
);
insert into internal_legs (transaction_id, account, change, effective_date, category)
select e.transaction_id, e.account, e.change, t.effective_date,
    case when a.id = 'system:revenue' and not e.of_posting then 'spread' else '' end
from entries e
join accounts a on a.number = e.account
join transactions t on t.id = e.transaction_id
where a.folded_id is not null;
alter table internal_legs add primary key (transaction_id, account, category);
create index on internal_legs (account, effective_date) include (change);
drop index entries_of_postings;

-- The user's own codes for accounts, as the journal shows them.
create table account_codes (
    account  text collate "C" not null,
    category text collate "C" not null,
    code     text not null,
    primary key (account, category)
);

-- What the account's open pending transfers have set aside.
alter table accounts
    add held int8 not null default 0,
    add constraint holds_only_what_it_has check (held = 0 or held between 0 and balance);

-- A pending transfer is a transaction with no entries. So is its end, unless that is a capture. The
-- end settles it, and the index `settled_once` allows only one. This table serves lists and expiry.
create table pending_transfers (
    id           uuid primary key,
    created_at   timestamptz not null,
    expires_at   timestamptz not null,
    sender_id    text collate "C" not null,
    recipient_id text collate "C" not null,
    status       text collate "C" not null default 'pending'
);
create index on pending_transfers (expires_at) where status = 'pending';
create index on pending_transfers (created_at, id);
create index on pending_transfers (sender_id, created_at, id);
create index on pending_transfers (recipient_id, created_at, id);

-- All that the ledger writer must know about a group, in one round trip. The rows with a number are
-- accounts, now locked. The rest are used request ids or, with no fingerprint, settled ones.
drop function lock_and_load;
create function lock_and_load(account_ids text[], request_ids uuid[], settled_ids uuid[])
returns table (
    number int8, account text, currency text, balance int8, held int8, at timestamptz,
    id uuid, fingerprint uuid, settled_by text
)
-- Each query of a volatile function takes a new snapshot, so the second one sees the commits that the
-- first one waited for.
volatile language plpgsql as $$
begin
    return query
        select a.number, a.id, a.currency, a.balance, a.held, a.last_entry_at,
            null::uuid, null::uuid, null::text
        from accounts a where a.id = any(account_ids)
        order by a.number for no key update;
    return query
        select null::int8, null::text, null::text, null::int8, null::int8, t.created_at,
            t.id, t.fingerprint, null::text
        from transactions t where t.id = any(request_ids)
        union all select null, null, null, null, null, null, u.id, u.fingerprint, null
        from unfunded_requests u where u.id = any(request_ids)
        union all select null, null, null, null, null, null, t.settles, null, t.kind
        from transactions t where t.settles = any(settled_ids) and t.settles is not null;
end
$$;

-- Writes a group that the writer has decided, one array for each column. It fails if an account is
-- not as the writer took it to be, or if a request id is used already. Catching that here would take
-- a subtransaction, which slows every group.
--
-- The update locks the accounts, in order of number as `lock_and_load` does. A request id is only
-- ever used under its owner's lock, so the checks after the update stay true until the commit.
create function write_group(
    numbers int8[], old_balances int8[], old_held int8[], old_times timestamptz[],
    new_balances int8[], new_held int8[], new_times timestamptz[],

    entry_accounts int8[], entry_times timestamptz[], entry_changes int8[], entry_balances int8[],
    entry_transactions uuid[], entries_of_postings bool[],

    ids uuid[], fingerprints uuid[], times timestamptz[], dates date[], kinds text[],
    posting_kinds text[], request_ids text[], senders text[], recipients text[], amounts int8[],
    currencies text[], messages text[], actors text[], settled_ids uuid[], lifetimes int4[],
    rates numeric[], target_amounts int8[], target_currencies text[], spreads int8[]
) returns void volatile language plpgsql as $$
declare
    updated int8;
begin
    -- `unnest` in a select list walks its arrays in step, without first copying them to a table.
    update accounts a set balance = n.balance, held = n.held, last_entry_at = n.at
    from (
        select unnest(numbers), unnest(old_balances), unnest(old_held), unnest(old_times),
            unnest(new_balances), unnest(new_held), unnest(new_times)
    ) as n (number, was_balance, was_held, was_at, balance, held, at)
    where a.number = n.number
        and (a.balance, a.held, a.last_entry_at) is not distinct from (n.was_balance, n.was_held, n.was_at);
    get diagnostics updated = row_count;
    if updated <> cardinality(numbers) then
        raise serialization_failure using message = 'a balance has changed, so Remit reads it again';
    end if;
    if exists (select from unfunded_requests u where u.id = any(ids)) then
        raise unique_violation using message = 'a request id is known, so Remit looks it up';
    end if;

    insert into transactions (id, fingerprint, created_at, effective_date, kind, posting_kind,
        request_id, sender_id, recipient_id, amount, currency, message, actor, settles, expires_in,
        rate, target_amount, target_currency, spread_amount)
    select unnest(ids), unnest(fingerprints), unnest(times), unnest(dates), unnest(kinds),
        unnest(posting_kinds), unnest(request_ids), unnest(senders), unnest(recipients),
        unnest(amounts), unnest(currencies), unnest(messages), unnest(actors), unnest(settled_ids),
        unnest(lifetimes), unnest(rates), unnest(target_amounts), unnest(target_currencies),
        unnest(spreads);

    insert into entries (account, at, change, balance_after, transaction_id, of_posting)
    select unnest(entry_accounts), unnest(entry_times), unnest(entry_changes), unnest(entry_balances),
        unnest(entry_transactions), unnest(entries_of_postings);
end
$$;
