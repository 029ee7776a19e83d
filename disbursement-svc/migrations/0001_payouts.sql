-- Amounts are minor units of the merchant's currency. Days are UTC.
--
-- The tables that an import or a run fills in bulk have no foreign keys, each of which would cost
-- as much as the write itself. Verify checks those links instead.
--
-- Locks are taken in this order: advisory locks (src/lock.rs), run_shares, merchants by id,
-- disbursements, the audit log.

-- Files that were taken. One commits at a time, so id order is commit order.
create table intakes (
    id          int8 generated always as identity primary key,
    import_id   text not null unique,
    kind        text not null check (kind in ('merchants', 'orders', 'refunds')),
    accepted    int8 not null default 0,
    duplicates  int8 not null default 0,
    rejected    int8 not null default 0,
    -- Of the orders without ids, so that `append` knows a file that it has seen.
    fingerprint bytea,
    taken_at    timestamptz not null default now(),
    voided_at   timestamptz
);
create index on intakes (fingerprint) where fingerprint is not null;

-- An intake's answer, as encoded IntakeResponse messages, to give again to a repeated call.
create table intake_notes (
    intake_id int8 not null references intakes,
    position  int4 not null,
    message   bytea not null,
    primary key (intake_id, position)
);

create table merchants (
    id                  int4 generated always as identity primary key,
    -- As first written. It never changes, and names the ledger account `merchant:<reference>`.
    reference           text not null,
    -- The reference in lower case.
    key                 text collate "C" not null unique,
    -- Follows from the key, and starts each of the merchant's disbursement references.
    code                text collate "C" not null unique check (code ~ '^[A-Z0-9]{12}$'),
    external_id         text not null,
    email               text not null,
    live_on             date not null,
    frequency           text not null check (frequency in ('DAILY', 'WEEKLY')),
    minimum_monthly_fee int8 not null check (minimum_monthly_fee >= 0),
    minimum_fee_mode    text not null check (minimum_fee_mode in ('record', 'deduct')),
    currency            text not null,
    name                text,
    -- Checked, in upper case and without spaces, as is the BIC.
    iban                text,
    bic                 text,
    on_hold             bool not null default false,
    hold_reason         text check (on_hold or hold_reason is null),
    intake_id           int8 references intakes,
    line                int4,
    -- Where runs have got to: the last day covered, the last month assessed, and the debt_out of
    -- the latest disbursement.
    run_through         date,
    assessed_through    date,
    debt                int8 not null default 0 check (debt >= 0)
);

-- Never changed. A merchant's own plans come before its currency's defaults. Among those, the
-- latest effective_from that has come wins, and then the highest id.
create table plans (
    id             int4 generated always as identity primary key,
    merchant_id    int4 references merchants,
    currency       text not null,
    effective_from date not null,
    tier_starts    int8[] not null check (tier_starts[1] = 0),
    tier_rates     numeric[] not null check (0 <= all (tier_rates) and 1 >= all (tier_rates)),
    rounding       text not null check (rounding in ('half_up', 'up')),
    basis          text not null check (basis in ('order', 'payout')),
    check (cardinality(tier_starts) = cardinality(tier_rates))
);
create index on plans (merchant_id);

insert into plans (currency, effective_from, tier_starts, tier_rates, rounding, basis)
values ('EUR', '1900-01-01', '{0, 5000, 30000}', '{0.01, 0.0095, 0.0085}', 'half_up', 'order');

-- An order is in one lot, and the key of paid_lots puts a lot in at most one disbursement.
-- Fixed-width columns come first, so that rows have no padding.
create table orders (
    amount      int8 not null check (amount > 0),
    -- Null under a plan that charges on the whole payout.
    fee         int8,
    lot_id      int8 not null,
    merchant_id int4 not null,
    day         date not null,
    line        int4,
    -- The id, without leading zeros if it is all digits.
    key         text collate "C" primary key,
    -- The id as written, where that is not the key.
    written_id  text
);

-- Each value reserves a block of ids, so that an import numbers its lots without asking again.
create sequence lot_id_blocks increment by 1024;

-- The sum of up to 1000 orders that came together, for one merchant and day. Runs read lots and
-- never orders. A lot is never changed, and only a void removes it.
create table lots (
    id          int8 primary key,
    -- Null for an order that came by API.
    intake_id   int8,
    merchant_id int4 not null,
    day         date not null,
    plan_id     int4 not null,
    order_count int4 not null check (order_count between 1 and 1000),
    gross       int8 not null check (gross > 0),
    -- Zero under a plan that charges on the whole payout: see payout_commissions.
    fees        int8 not null check (fees between 0 and gross)
);
create index on lots (merchant_id, day);
create index on lots (intake_id) where intake_id is not null;

-- The id, amount and fee of a lot's orders (src/lot/lines.rs), which spares orders a second index.
create table lot_lines (
    lot_id int8 primary key,
    lines  bytea not null
) with (toast_tuple_target = 8160);
alter table lot_lines alter column lines set storage external;

-- Every lot is either here or in paid_lots.
create table unpaid_lots (
    merchant_id int4 not null,
    lot_id      int8 not null,
    primary key (merchant_id, lot_id)
);

create table paid_lots (
    lot_id       int8 primary key,
    -- The lot's day, by which a statement is ordered.
    day          date not null,
    disbursement text collate "C" not null
);
create index on paid_lots (disbursement, day, lot_id);

-- Only status and end_to_end_id ever change.
create table disbursements (
    -- The merchant's code and then the date as YYYYMMDD, so one merchant's are a range of this key.
    reference     text collate "C" primary key,
    merchant_id   int4 not null,
    date          date not null,
    currency      text not null,
    -- order_count and gross are the sums of its lots.
    order_count   int8 not null check (order_count >= 0),
    gross         int8 not null check (gross >= 0),
    -- The sum of its lots' fees and of its payout_commissions.
    fees          int8 not null check (fees >= 0),
    -- The sums of its refunds and of its fee_entries.
    refunds       int8 not null check (refunds >= 0),
    minimum_fees  int8 not null,
    -- The debt_out of the merchant's disbursement before.
    debt_in       int8 not null check (debt_in >= 0),
    debt_out      int8 not null check (debt_out >= 0),
    amount        int8 not null check (amount >= 0),
    status        text not null check (status in ('pending', 'sent', 'paid', 'returned')),
    -- The id of its latest payment in a bank file.
    end_to_end_id text collate "C",
    unique (date, merchant_id),
    constraint adds_up check (amount = gross - fees - refunds - minimum_fees - debt_in + debt_out),
    constraint pays_or_owes check (amount = 0 or debt_out = 0)
);

-- Commission under a plan that charges on the whole payout.
create table payout_commissions (
    disbursement text collate "C" not null,
    plan_id      int4 not null,
    -- Of the plan's latest order in the disbursement. The fee counts toward that month.
    day          date not null,
    gross        int8 not null check (gross > 0),
    fee          int8 not null check (fee between 0 and gross),
    primary key (disbursement, plan_id)
);

create table refunds (
    -- As in orders.
    key          text collate "C" primary key,
    written_id   text not null,
    order_key    text collate "C" not null references orders,
    merchant_id  int4 not null,
    amount       int8 not null check (amount > 0),
    day          date not null,
    intake_id    int8,
    line         int4,
    -- The later of its own intake and its order's, or 0. A run takes it only if it sees that one.
    horizon      int8 not null,
    disbursement text collate "C"
);
create index on refunds (order_key);
create index on refunds (merchant_id) where disbursement is null;
create index on refunds (disbursement, day, key) where disbursement is not null;

-- Totals that runs keep up, from which fees are assessed and reports are read.
create table merchant_months (
    merchant_id      int4 not null,
    -- Its first day.
    month            date not null check (extract(day from month) = 1),
    -- Of the disbursements dated in the month.
    disbursements    int8 not null,
    amount_disbursed int8 not null,
    order_fees       int8 not null,
    -- On the paid orders dated in the month.
    commission       int8 not null check (commission >= 0),
    -- The merchant's terms when the month was assessed, and null until then.
    minimum          int8,
    mode             text check (mode in ('record', 'deduct')),
    -- The minimum monthly fee, net of credits. greatest() passes over a null.
    fee              int8 not null generated always as (greatest(minimum - commission, 0)) stored,
    primary key (merchant_id, month),
    check ((minimum is null) = (mode is null))
);

-- Minimum monthly fees to deduct, and credits (below zero) against those.
create table fee_entries (
    merchant_id  int4 not null,
    month        date not null,
    -- The payout day on which it arose.
    day          date not null,
    amount       int8 not null check (amount <> 0),
    -- Null until the merchant next has one.
    disbursement text collate "C",
    primary key (merchant_id, month, day)
);
create index on fee_entries (disbursement, merchant_id);

create table runs (
    id          uuid primary key,
    sequence    int8 generated always as identity unique,
    through     date not null,
    backfill    bool not null,
    merchant_id int4 references merchants,
    -- Which try of the day's scheduled run this is. Null for a manual run.
    attempt     int4,
    -- The last intake committed at the start. The run sees no later one, for any merchant.
    horizon     int8 not null,
    status      text not null default 'running'
                check (status in ('running', 'completed', 'failed')),
    traceparent text not null,
    started_at  timestamptz not null,
    finished_at timestamptz check ((finished_at is null) = (status = 'running')),
    unique (through, attempt)
);
create index on runs (sequence) where status = 'running';

-- One merchant's part of a run: the queue that replicas share, and then what came of it.
create table run_shares (
    run_id              uuid not null,
    merchant_id         int4 not null,
    state               text not null default 'waiting'
                        check (state in ('waiting', 'done', 'skipped', 'failed')),
    failures            int4 not null default 0,
    due_at              timestamptz not null default now(),
    reason              text,
    currency            text,
    disbursements       int8 not null default 0,
    orders              int8 not null default 0,
    gross               int8 not null default 0,
    fees                int8 not null default 0,
    refunds             int8 not null default 0,
    amount              int8 not null default 0,
    monthly_fees        int8 not null default 0,
    monthly_fees_amount int8 not null default 0,
    primary key (run_id, merchant_id)
);
create index on run_shares (run_id, merchant_id) where state = 'waiting';

-- Days whose scheduled run was reported as late, so that replicas report it once.
create table overdue_days (
    day date primary key
);

-- The outbox to the ledger, delivered in id order. Rows stay, so that verify can compare them with
-- the ledger. Clearing posted_at and refusal sends one again.
create table postings (
    id          int8 generated always as identity,
    key         text collate "C" primary key,
    merchant_id int4 not null,
    currency    text not null,
    message     text not null,
    -- What it adds to `merchant:<reference>` and to each `system:` account.
    merchant    int8 not null,
    clearing    int8 not null,
    debt        int8 not null,
    revenue     int8 not null,
    bank        int8 not null,
    traceparent text not null,
    created_at  timestamptz not null default now(),
    posted_at   timestamptz,
    -- Why the ledger refused it. It then waits for a person, and holds up no other.
    refusal     text check (refusal is null or posted_at is null),
    constraint sums_to_zero check (merchant + clearing + debt + revenue + bank = 0)
);
create index on postings (id) where posted_at is null;
