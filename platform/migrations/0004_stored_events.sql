-- This service's events of the last 30 days.
create table events (
    sequence    int8 generated always as identity primary key,
    -- As in audit_log.
    position    int8,
    at          timestamptz not null,
    id          uuid not null,
    type        text not null,
    -- JSON, kept as text so that its fields stay in order.
    data        text not null,
    traceparent text not null
);
create unique index on events (position) where position is not null;
create index events_unnumbered on events (sequence) where position is null;
create index on events (type, position) where position is not null;
create index on events (at);
