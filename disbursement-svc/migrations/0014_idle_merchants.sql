-- A day's work follows the day's size, and not the number of merchants or the length of history.

-- The last day that a run of all merchants has reached. It moves every idle merchant along at once,
-- so merchants.run_through is now only the last day of the latest run that had a task for it.
create table common_run_day (
    only_row bool primary key default true check (only_row),
    through  date not null
);
insert into common_run_day (through)
select coalesce(max(through), '-infinity') from runs where merchant_id is null;

-- One row for each merchant, which follows the common day as far as idle_through. A task sets that
-- to the day before the next one with something to do. A merchant that was woken, skipped or failed
-- on stands still here until a task has run it.
create table idle_merchants (
    merchant_id  int4 primary key,
    idle_through date not null default '-infinity'
);
insert into idle_merchants (merchant_id) select id from merchants;
create index on idle_merchants (idle_through);

-- How far each merchant has been run, and the last day that needs no run.
create view merchant_progress as
select m.id merchant_id, p.run_through, greatest(m.live_on, p.run_through) covered
from merchants m
left join idle_merchants i on i.merchant_id = m.id,
lateral (select greatest(m.run_through, nullif(least(
             coalesce(i.idle_through, '-infinity'),
             (select through from common_run_day where only_row)), '-infinity')) run_through) p;

-- Merchants for which something may now be due sooner. The next run of all merchants takes these.
-- There is no key, so that no writer waits for another. Triggers write them, so that none forgets.
create table wake_calls (
    merchant_id int4 not null
);

create function wake_merchants_of_rows() returns trigger language plpgsql as $$
begin
    insert into wake_calls (merchant_id) select distinct merchant_id from added;
    return null;
end
$$;
create trigger wake after insert on unpaid_lots referencing new table as added
    for each statement execute function wake_merchants_of_rows();
create trigger wake after insert on refunds referencing new table as added
    for each statement execute function wake_merchants_of_rows();
create trigger wake after insert on adjustments referencing new table as added
    for each statement execute function wake_merchants_of_rows();

create function wake_merchant_of_reserve() returns trigger language plpgsql as $$
begin
    insert into wake_calls (merchant_id) values (new.merchant_id);
    return null;
end
$$;
create trigger wake after update of released_early on reserves
    for each row when (new.released_early) execute function wake_merchant_of_reserve();

create function wake_merchant() returns trigger language plpgsql as $$
begin
    insert into wake_calls (merchant_id) values (new.id);
    return null;
end
$$;
create trigger wake after update of live_on, frequency, payout_day, payout_delay_days on merchants
    for each row
    when ((old.live_on, old.frequency, old.payout_day, old.payout_delay_days) is distinct from
          (new.live_on, new.frequency, new.payout_day, new.payout_delay_days))
    execute function wake_merchant();

-- For the overview. A merchant is never deleted.
create table merchant_count (
    only_row bool primary key default true check (only_row),
    count    int8 not null
);
insert into merchant_count (count) select count(*) from merchants;

create function enrol_merchants() returns trigger language plpgsql as $$
begin
    insert into idle_merchants (merchant_id) select id from added on conflict do nothing;
    if found then
        update merchant_count set count = count + (select count(*) from added) where only_row;
    end if;
    return null;
end
$$;
create trigger enrol after insert on merchants referencing new table as added
    for each statement execute function enrol_merchants();

-- The postings that are marked as posted, in one row. The ledger keeps the same of those that it
-- has booked, so while the two are equal neither database has lost any.
create table posting_tally (
    only_row bool primary key default true check (only_row),
    count    int8 not null,
    -- The exclusive or of their marks.
    marks    int8 not null
);

-- A hash of a posting's key, its currency and what it does to each account, as the ledger makes it.
create function posting_mark(key text, currency text, legs jsonb) returns table (mark int8)
stable language sql as $$
    select ('x' || left(encode(sha256(convert_to(
        concat_ws(' ', key, currency, string_agg(change::text, ' ' order by change)),
        'UTF8')), 'hex'), 16))::bit(64)::int8
    from (select sum((leg ->> 'change')::numeric) change
          from jsonb_path_query(legs, '$[*]') leg group by leg ->> 'account') by_account
    where change <> 0
$$;

insert into posting_tally (count, marks)
select count(*), coalesce(bit_xor(mark), 0)
from postings, posting_mark(key, currency, legs) where posted_at is not null;

create function tally_postings() returns trigger language plpgsql as $$
declare
    difference int8 := 0;
    toggled    int8 := 0;
begin
    if tg_op <> 'DELETE' then
        select difference + count(*), toggled # coalesce(bit_xor(mark), 0) into difference, toggled
        from added, posting_mark(key, currency, legs) where posted_at is not null;
    end if;
    if tg_op <> 'INSERT' then
        select difference - count(*), toggled # coalesce(bit_xor(mark), 0) into difference, toggled
        from removed, posting_mark(key, currency, legs) where posted_at is not null;
    end if;
    if (difference, toggled) <> (0, 0) then
        update posting_tally set count = count + difference, marks = marks # toggled where only_row;
    end if;
    return null;
end
$$;
create trigger tally_inserted after insert on postings referencing new table as added
    for each statement execute function tally_postings();
create trigger tally_updated after update on postings
    referencing old table as removed new table as added
    for each statement execute function tally_postings();
create trigger tally_deleted after delete on postings referencing old table as removed
    for each statement execute function tally_postings();

-- A bank file and the overview read what is owed, and nothing that has been paid.
create index owed_disbursements on disbursements (merchant_id) where status in ('pending', 'returned');
create index on bank_files (sequence) where status = 'sent';
create index on merchants (live_on);

-- A bank file warns of an account that two merchants share.
create index on merchants (iban) where iban is not null;
create index on merchants ((coalesce(bank_code, '') || account_number))
    where account_number is not null;

-- The report by merchant is read a page at a time.
create index on merchants (reference collate "C");
create index on merchant_months (month);

-- As before, but it starts from the doubts, whatever the planner makes of so small a table.
create or replace view disbursements_in_doubt as
select d.reference from bank_doubts x, lateral (
    select reference from disbursements
    where reference between x.first_reference and x.last_reference offset 0) d
union
select d.reference from (select distinct first_day, last_day from bank_doubts) x, lateral (
    select reference from disbursements where date between x.first_day and x.last_day offset 0) d
union
select disbursement from payment_attempts
where payment = any(array(
    select end_to_end_id from bank_payments where file_id = any(array(
        select id from bank_files where message_id in (select message_id from bank_doubts)
        union
        select file_id from bank_alerts
        where code = 'cancelled_file_executed' and resolved_at is null))));

-- A run lists these few of its tasks.
create index on run_tasks (run_id, state, merchant_id) where state in ('skipped', 'failed');

-- Files fill these in bulk too, and each check of a key cost as much as the write. A void refuses to
-- remove an order that either names, and verify checks the links.
alter table refunds drop constraint refunds_order_key_fkey;
alter table adjustments drop constraint adjustments_order_key_fkey;
