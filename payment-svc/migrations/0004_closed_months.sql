-- The ledger's lock. Whatever is for a day through closed_through is dated the day after it.
create table closed_period (
    only_row       bool primary key default true check (only_row),
    closed_through date,
    -- When disbursement-svc decided it, so that a delayed call cannot undo a later one.
    decided_at     timestamptz not null,
    -- No transaction of a closed day was booked later.
    locked_at      timestamptz not null
);
insert into closed_period (decided_at, locked_at) values ('epoch', 'epoch');
