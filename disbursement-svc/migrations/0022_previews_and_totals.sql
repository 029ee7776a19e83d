alter table run_tasks
    -- In a run that was started from a preview, a hash of what the task may pay (runs/expected.rs).
    add expected_mark   int8,
    -- Null in tasks from before this column, for which the run's last day stands in.
    add last_payout_day date;

-- The sums of a finished run's tasks, so that showing it does not read one row for each merchant.
create table run_totals (
    run_id              uuid not null,
    currency            text not null,
    disbursements       int8 not null,
    orders              int8 not null,
    gross               numeric not null,
    fees                numeric not null,
    refunds             numeric not null,
    adjustments         numeric not null,
    vat                 numeric not null,
    reserve_held        numeric not null,
    reserve_released    numeric not null,
    amount              numeric not null,
    monthly_fees        int8 not null,
    monthly_fees_amount numeric not null,
    primary key (run_id, currency)
);

-- The same, as the tasks have it now.
create view task_totals as
select run_id, currency, sum(disbursements)::int8 disbursements, sum(orders)::int8 orders,
       sum(gross) gross, sum(fees) fees, sum(refunds) refunds, sum(adjustments) adjustments,
       sum(vat) vat, sum(reserve_held) reserve_held, sum(reserve_released) reserve_released,
       sum(amount) amount, sum(monthly_fees)::int8 monthly_fees,
       sum(monthly_fees_amount) monthly_fees_amount
from run_tasks where disbursements > 0 or monthly_fees > 0
group by run_id, currency;

insert into run_totals
select run_id, currency, disbursements, orders, gross, fees, refunds, adjustments, vat, reserve_held,
       reserve_released, amount, monthly_fees, monthly_fees_amount
from task_totals where run_id in (select id from runs where status <> 'running');

-- merchant_months over all merchants. A month is the sum of its rows: each write adds one, so that
-- no worker waits for another, and the end of a run folds them together.
create table month_totals (
    month               date not null,
    currency            text not null,
    disbursements       int8 not null,
    amount_disbursed    numeric not null,
    order_fees          numeric not null,
    monthly_fees        int8 not null,
    monthly_fees_amount numeric not null
);
create index on month_totals (month);

insert into month_totals
select month, currency, sum(disbursements), sum(amount_disbursed), sum(order_fees),
       count(*) filter (where fee > 0), sum(fee)
from merchant_months join merchants m on m.id = merchant_id
group by month, currency;

create function total_months() returns trigger language plpgsql as $$
begin
    if tg_op <> 'DELETE' then
        insert into month_totals
        select month, currency, sum(disbursements), sum(amount_disbursed), sum(order_fees),
               count(*) filter (where fee > 0), sum(fee)
        from added, lateral (select currency from merchants where id = merchant_id offset 0) m
        group by month, currency;
    end if;
    if tg_op <> 'INSERT' then
        insert into month_totals
        select month, currency, -sum(disbursements), -sum(amount_disbursed), -sum(order_fees),
               -count(*) filter (where fee > 0), -sum(fee)
        from removed, lateral (select currency from merchants where id = merchant_id offset 0) m
        group by month, currency;
    end if;
    return null;
end
$$;
create trigger total_inserted after insert on merchant_months referencing new table as added
    for each statement execute function total_months();
create trigger total_updated after update on merchant_months
    referencing old table as removed new table as added
    for each statement execute function total_months();
create trigger total_deleted after delete on merchant_months referencing old table as removed
    for each statement execute function total_months();

-- The parts of disbursements that have not been paid: what is in no payment, and what the bank has
-- yet to pay. It reads nothing that has been paid.
create index sent_payments on bank_payments (merchant_id) where status = 'sent';
create view unpaid_amounts as
select merchant_id, date, currency, unsent amount from disbursements
where status in ('pending', 'returned')
union all
select p.merchant_id, part.date, p.currency, part.amount
from bank_payments p, lateral (
    select (select date from disbursements where reference = a.disbursement) as date, amount
    from payment_attempts a where payment = p.end_to_end_id offset 0) part
where p.status = 'sent';

-- For the checklist: how many of the merchants that a close charged have no invoice in force.
create table uninvoiced_counts (
    period_id int4 primary key,
    count     int8 not null
);

-- Each even revision cancels the one before it.
insert into uninvoiced_counts
select period_id, count(distinct merchant_id) filter (where (
           select count(*) from invoices i
           where (i.merchant_id, i.month) = (c.merchant_id, p.month)) % 2 = 0)
from period_charges c join periods p on p.id = c.period_id
group by period_id;

-- A close writes all of its charges with one statement, and before any of their invoices.
create function count_charged_merchants() returns trigger language plpgsql as $$
begin
    insert into uninvoiced_counts
    select period_id, count(distinct merchant_id) from added group by period_id
    on conflict do nothing;
    return null;
end
$$;
create trigger count_uninvoiced after insert on period_charges referencing new table as added
    for each statement execute function count_charged_merchants();

-- Invoices are numbered without a gap, so their writers take turns already.
create function count_invoiced_merchants() returns trigger language plpgsql as $$
begin
    update uninvoiced_counts counts set count = count - issued.net
    from (select period_id, sum(case when revision % 2 = 1 then 1 else -1 end) net
          from added group by period_id) issued
    where counts.period_id = issued.period_id;
    return null;
end
$$;
create trigger count_uninvoiced after insert on invoices referencing new table as added
    for each statement execute function count_invoiced_merchants();

-- What a search for merchants looks through, joined into one text for each 32 ids. That is many
-- times quicker to read than their rows, and unlike an index on those it costs a run nothing. Rows
-- are only added: the search checks the merchants of each block that fits.
create table merchant_texts (
    first_id int4 not null,
    text     text not null
) with (toast_tuple_target = 8160);

insert into merchant_texts
select id / 32 * 32, string_agg(key || ' ' || lower(concat_ws(' ', name, email)), ' ')
from merchants group by 1;

create function add_merchant_texts() returns trigger language plpgsql as $$
begin
    if tg_op = 'INSERT' then
        insert into merchant_texts
        select id / 32 * 32, string_agg(key || ' ' || lower(concat_ws(' ', name, email)), ' ')
        from added group by 1;
    else
        insert into merchant_texts
        values (new.id / 32 * 32, lower(concat_ws(' ', new.name, new.email)));
    end if;
    return null;
end
$$;
create trigger add_texts after insert on merchants referencing new table as added
    for each statement execute function add_merchant_texts();
create trigger add_text after update of name, email on merchants
    for each row when ((old.name, old.email) is distinct from (new.name, new.email))
    execute function add_merchant_texts();
