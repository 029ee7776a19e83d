alter table intakes
    drop constraint intakes_kind_check,
    add check (kind in ('merchants', 'orders', 'refunds', 'adjustments')),
    -- Refunds that were worked out from a running total. They are no rows, so `accepted` lacks them.
    add refunds_from_totals int8 not null default 0;

-- A file's totals and its void both start from its intake.
create index on refunds (intake_id) where intake_id is not null;
create index on adjustments (intake_id) where intake_id is not null;

-- A later file counted rows of an earlier one as duplicates, so it loses them if that is voided.
create table intake_overlaps (
    earlier_id int8 not null references intakes,
    later_id   int8 not null references intakes,
    primary key (earlier_id, later_id),
    check (earlier_id < later_id)
);
