-- Who issues the invoices: a Company message (invoices.proto) as JSON.
create table company (
    only_row bool primary key default true check (only_row),
    details  jsonb not null
);

-- Invoices and credit notes. Never changed: each holds all that its documents show.
-- Amounts are above zero where the merchant is charged.
create table invoices (
    id                 uuid primary key,
    -- Counts from 1 with no gap, so it comes from no Postgres sequence.
    sequence           int8 not null unique check (sequence > 0),
    number             text collate "C" not null unique,
    kind               text not null check (kind in ('invoice', 'credit_note')),
    period_id          int4 not null references periods,
    month              date not null,
    merchant_id        int4 not null,
    -- 1 is the merchant's first for the month. Each even one cancels the one before it.
    revision           int4 not null check (revision > 0),
    -- Why it cancels.
    reason             text check ((reason is not null) = (revision % 2 = 0)),
    issued_on          date not null,
    issued_by          text not null,
    due_on             date,
    currency           text not null,
    seller             jsonb not null,
    buyer              jsonb not null,
    -- [{"vat_rate": "0.21", "vat_category": "standard", "commission": 100, "minimum_fees": 0,
    --   "other_fees": 0, "vat": 21}, ...]
    charges            jsonb not null,
    net                int8 not null,
    vat                int8 not null,
    -- What payouts took of net and vat.
    taken              int8 not null,
    due                int8 not null generated always as (net + vat - taken) stored,
    -- What was paid against the invoices that this one replaces.
    paid_before        int8 not null,
    -- The part of vat that this booked itself, on charges from before the merchant had a VAT rate.
    late_vat           int8 not null,
    late_vat_booked_on date check ((late_vat_booked_on is null) = (late_vat = 0)),
    unique (merchant_id, month, revision)
);
create index on invoices (month, sequence);
create index on invoices (period_id);
create index on invoices (merchant_id) where late_vat <> 0;

-- What was paid of a month's invoice. It counts for the invoice that replaces that one too.
-- Never changed: a later row undoes an earlier one.
create table invoice_payments (
    merchant_id int4 not null,
    month       date not null,
    -- Counts from 1.
    number      int4 not null,
    invoice_id  uuid not null references invoices,
    -- Above zero for money in.
    amount      int8 not null check (amount <> 0),
    paid_on     date not null,
    -- Null where a person marked the invoice paid.
    entry_id    uuid references bank_entries,
    -- The number of the payment that this takes back.
    undoes      int4,
    posting_key text collate "C" not null,
    -- As in that posting.
    booked_on   date not null,
    note        text not null,
    author      text not null,
    primary key (merchant_id, month, number),
    unique (merchant_id, month, undoes)
);
create index on invoice_payments (entry_id) where entry_id is not null;

create view invoice_payments_in_force as
select p.merchant_id, p.month, p.number, p.amount, p.paid_on, p.entry_id
from invoice_payments p
where p.undoes is null
  and not exists (select from invoice_payments u
                  where (u.merchant_id, u.month, u.undoes) = (p.merchant_id, p.month, p.number));

-- Where each invoice stands now.
create view invoice_standings as
select i.id, cancellation.number cancelled_by, paid.paid_on,
       case when i.reason is null and cancellation.number is null then i.due - paid.amount
            else 0 end outstanding,
       case when i.reason is not null then 'applied'
            when cancellation.number is not null then 'cancelled'
            when i.due = paid.amount then 'paid'
            else 'open' end status
from invoices i
left join lateral (
    select number from invoices c
    where (c.merchant_id, c.month, c.revision) = (i.merchant_id, i.month, i.revision + 1)
      and c.reason is not null
    limit 1) cancellation on true,
lateral (
    select coalesce(sum(amount), 0)::int8 amount, max(paid_on) paid_on
    from invoice_payments_in_force p
    where (p.merchant_id, p.month) = (i.merchant_id, i.month)) paid;

-- For the receivables report.
create index on period_charges (merchant_id) where due <> 0;
create index on adjustments (merchant_id) where kind = 'offset';
