-- Every new term has a default under which a merchant is paid as before.
alter table merchants
    drop constraint merchants_frequency_check,
    add check (frequency in ('DAILY', 'WEEKLY', 'MONTHLY')),
    -- Null stands for the day of live_on.
    add payout_day          int4 check (payout_day between 1 and 31),
    add payout_delay_days   int4 not null default 0 check (payout_delay_days between 0 and 90),
    add reserve_rate        numeric not null default 0 check (reserve_rate between 0 and 1),
    add reserve_days        int4 check (reserve_days between 1 and 365),
    add vat_rate            numeric not null default 0 check (vat_rate between 0 and 1),
    add vat_category        text not null default 'standard',
    add ends_on             date,
    add legal_name          text,
    add street              text,
    add postcode            text,
    add city                text,
    add country             text,
    add vat_id              text,
    add tax_id              text,
    add tax_country         text,
    add registration_number text,
    add date_of_birth       date,
    add check (reserve_rate = 0 or reserve_days is not null);

alter table plans
    add tier_fixed int8[] check (0 <= all (tier_fixed)),
    add minimum    int8 check (minimum >= 0),
    add maximum    int8 check (maximum >= coalesce(minimum, 0)),
    add on_refund  text not null default 'keep' check (on_refund in ('keep', 'return'));
update plans set tier_fixed = array_fill(0::int8, array[cardinality(tier_starts)]);
alter table plans
    alter tier_fixed set not null,
    add check (cardinality(tier_fixed) = cardinality(tier_starts));

-- Lists of orders go by day.
create index on lots (day, id);

create table cancellations (
    order_key     text collate "C" primary key references orders,
    -- As in the order.
    lot_id        int8 not null,
    amount        int8 not null,
    fee           int8 not null,
    -- Then it is in no disbursement, ever. Otherwise an adjustment takes it back.
    before_payout bool not null,
    day           date not null,
    reason        text not null,
    author        text not null
);
create index on cancellations (lot_id) where before_payout;

-- Lots as runs pay them: less the orders that were cancelled first. One with no order left is in
-- neither unpaid_lots nor paid_lots.
create view payable_lots as
select l.id, l.intake_id, l.merchant_id, l.day, l.plan_id,
       l.order_count - c.order_count as order_count, l.gross - c.gross as gross,
       l.fees - c.fees as fees
from lots l, lateral (
    select count(*)::int4 order_count, coalesce(sum(amount), 0)::int8 gross,
           coalesce(sum(fee), 0)::int8 fees
    from cancellations where lot_id = l.id and before_payout) c;

alter table refunds add commission_returned int8 not null default 0
    check (commission_returned >= 0);
create index on refunds (day, key);

-- Whatever corrects a payout, other than a refund. Only `disbursement` ever changes.
create table adjustments (
    id                  int8 generated always as identity primary key,
    -- What `key` is the key of: the adjustment itself, or the adjustment, refund or order that
    -- this undoes. So each of those is undone at most once.
    origin              text not null
                        check (origin in ('entered', 'reversal', 'refund_reversal', 'cancellation')),
    key                 text collate "C" not null,
    written_id          text not null,
    -- A kind of item in rules/src/item.rs. A reversal has the kind of what it reverses.
    kind                text not null,
    merchant_id         int4 not null,
    order_key           text collate "C" references orders,
    -- Both are above zero in the merchant's favour.
    amount              int8 not null check (amount <> 0),
    commission_returned int8 not null,
    day                 date not null,
    reason              text not null,
    author              text not null,
    intake_id           int8,
    line                int4,
    -- As in refunds.
    horizon             int8 not null,
    disbursement        text collate "C",
    -- An adjustment is stored only once, so verify needs this to see an edit.
    checksum            bytea not null,
    unique (origin, key)
);
create index on adjustments (order_key) where order_key is not null;
create index on adjustments (merchant_id) where disbursement is null;
create index on adjustments (disbursement, day, id) where disbursement is not null;
create index on adjustments (day, key) where origin = 'entered';

-- What disbursements held back, until a later one gives it back.
create table reserves (
    merchant_id    int4 not null,
    -- The date of the disbursement that held it.
    held_on        date not null,
    amount         int8 not null check (amount > 0),
    due_on         date not null check (due_on > held_on),
    released_early bool not null default false,
    -- The disbursement that gave it back.
    disbursement   text collate "C",
    primary key (merchant_id, held_on)
);
create index on reserves (merchant_id) where disbursement is null;

alter table disbursements
    add adjustments      int8 not null default 0,
    add vat              int8 not null default 0,
    add reserve_held     int8 not null default 0 check (reserve_held >= 0),
    add reserve_released int8 not null default 0 check (reserve_released >= 0),
    -- What VAT is due on.
    add charges          int8 not null default 0,
    -- The terms that it was made under.
    add delay_days       int4 not null default 0,
    add reserve_rate     numeric not null default 0,
    add reserve_days     int4,
    add vat_rate         numeric not null default 0,
    add vat_category     text not null default 'standard',
    drop constraint adds_up,
    add constraint adds_up check (
        amount = gross - fees - refunds - minimum_fees - vat + adjustments
                 + reserve_released - reserve_held - debt_in + debt_out);
update disbursements set charges = fees + minimum_fees;

alter table run_tasks
    add adjustments      int8 not null default 0,
    add vat              int8 not null default 0,
    add reserve_held     int8 not null default 0,
    add reserve_released int8 not null default 0;
