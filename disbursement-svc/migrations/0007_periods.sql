-- A posting's effective_date is the day of its event. booked_on is the day that it counts for in
-- the books: the same, or the first open day where that month was closed already.
alter table postings add booked_on date;

-- The category of a leg of `system:bank` is the paying account.
update postings p
set booked_on = effective_date,
    legs = case when paid.account is null then p.legs else (
        select jsonb_agg(case when leg ->> 'account' = 'bank'
                              then leg || jsonb_build_object('category', paid.account)
                              else leg end)
        from jsonb_array_elements(p.legs) leg) end
from (select key, account
      from postings left join (
          select step || a.disbursement || '-' || a.attempt key, b.account
          from payment_attempts a join bank_payments b on b.end_to_end_id = a.payment,
               unnest(array['bank-out:', 'bank-back:']) step) steps using (key)) paid
where paid.key = p.key;

alter table postings
    alter booked_on set not null,
    add check (booked_on >= effective_date);
create index on postings (booked_on);

create or replace view posting_legs as
select p.key, p.kind, p.effective_date, p.merchant_id, p.currency,
       leg.account, leg.category, leg.change, p.booked_on
from postings p, jsonb_to_recordset(p.legs) leg (account text, category text, change int8);

-- The day in the books of each disbursement.
create view booked_disbursements as
select substr(key, length('disbursement:') + 1) reference, key, booked_on, effective_date
from postings where kind = 'disbursement';

-- One closing of one month. Only closed_at and the two columns of a reopening ever change.
create table periods (
    id          int4 generated always as identity primary key,
    -- Its first day.
    month       date not null check (extract(day from month) = 1),
    -- Which closing of this month it is, from 1. The keys of its postings hold it.
    number      int4 not null check (number > 0),
    closed_by   text not null,
    started_at  timestamptz not null default now(),
    -- When the ledger had all its postings and locked it. Null until then.
    closed_at   timestamptz,
    reopened_by text,
    reopened_at timestamptz check ((reopened_at is null) = (reopened_by is null)),
    unique (month, number)
);
create unique index closed_once on periods (month) where reopened_at is null;

-- Null where no month is closed. One that is still being closed counts.
create view last_closed_day as
select (max(month) + interval '1 month - 1 day')::date as day from periods where reopened_at is null;

-- What a merchant was charged in a month at one VAT rate, as its close froze it. Never changed.
-- All of it is below zero where more was given back than charged.
create table period_charges (
    period_id    int4 not null references periods,
    merchant_id  int4 not null,
    currency     text not null,
    vat_rate     numeric not null,
    vat_category text not null,
    -- Net of commission that was given back.
    commission   int8 not null,
    -- Those that payouts took, and those that the close booked.
    minimum_fees int8 not null,
    other_fees   int8 not null,
    net          int8 not null generated always as (commission + minimum_fees + other_fees) stored,
    vat          int8 not null,
    -- What the month's payouts took of net and of vat. The close booked the rest as receivable.
    net_taken    int8 not null,
    vat_taken    int8 not null,
    due          int8 not null generated always as
                 (commission + minimum_fees + other_fees + vat - net_taken - vat_taken) stored,
    primary key (period_id, merchant_id, currency, vat_rate, vat_category),
    constraint rounded_once check (vat = round(vat_rate * (commission + minimum_fees + other_fees)))
);

-- The charges of the months that are closed now.
create view closed_charges as
select p.month, c.period_id, c.merchant_id, c.currency, c.vat_rate, c.vat_category, c.commission,
       c.minimum_fees, c.other_fees, c.net, c.vat, c.net_taken, c.vat_taken, c.due
from periods p join period_charges c on c.period_id = p.id
where p.closed_at is not null and p.reopened_at is null;

-- Where a currency stood at the end of a month, as its close found it. Never changed.
create table period_totals (
    period_id            int4 not null references periods,
    currency             text not null,
    -- What merchants were owed. Reports go on from here, and need not read what came before.
    unsent               numeric not null,
    reserves             numeric not null,
    debts                numeric not null,
    -- The accruals: orders less refunds, their commission, minimum fees, and payments in transit.
    accrued_sales        int8 not null,
    accrued_commission   int8 not null,
    accrued_minimum_fees int8 not null,
    in_transit           int8 not null,
    -- The sums of what period_charges leaves due.
    receivable_fees      numeric not null,
    receivable_vat       numeric not null,
    primary key (period_id, currency)
);

-- The outbox for the ledger's lock. Each row takes its turn among the postings: after those up to
-- after_posting, and before all later ones.
create table ledger_locks (
    id             int4 generated always as identity primary key,
    -- Null where no month is closed.
    closed_through date,
    is_reopening   bool not null,
    after_posting  int8 not null,
    decided_at     timestamptz not null default clock_timestamp(),
    sent_at        timestamptz
);
create index on ledger_locks (id) where sent_at is null;

-- Set where a close booked the fee as receivable, because the merchant had left. No payout takes it.
alter table fee_entries
    add billed_in int4 references periods,
    add check (billed_in is null or disbursement is null);
create index on fee_entries (billed_in) where billed_in is not null;

-- Minimum monthly fees in `record` mode, and credits (below zero) against those. Never changed.
create table recorded_fees (
    merchant_id  int4 not null,
    month        date not null,
    -- The payout day on which it arose.
    day          date not null,
    -- As in postings. The close of that month books it.
    booked_on    date not null check (booked_on >= day),
    amount       int8 not null check (amount <> 0),
    -- The merchant's terms on that day.
    vat_rate     numeric not null,
    vat_category text not null,
    primary key (merchant_id, month, day)
);
create index on recorded_fees (booked_on);

-- A stored fee is net of its credits, and arose on the first payout day on which its month was due.
insert into recorded_fees (merchant_id, month, day, booked_on, amount, vat_rate, vat_category)
select m.id, t.month, assessed.day, assessed.day, t.fee, m.vat_rate, m.vat_category
from merchant_months t
join merchants m on m.id = t.merchant_id,
lateral (select (t.month + interval '1 month')::date + m.payout_delay_days as day) due,
lateral (
    select least(min(day), m.run_through) as day
    from (select due.day + later as day
          from generate_series(0, case m.frequency when 'DAILY' then 0 when 'WEEKLY' then 6
                                                   else 30 end) later) days
    where case m.frequency
        when 'DAILY' then true
        when 'WEEKLY'
            then extract(isodow from day) = coalesce(m.payout_day, extract(isodow from m.live_on))
        else extract(day from day) = least(
            coalesce(m.payout_day, extract(day from m.live_on)),
            extract(day from date_trunc('month', day::timestamp) + interval '1 month - 1 day'))
    end) assessed
where t.mode = 'record' and t.fee > 0;
