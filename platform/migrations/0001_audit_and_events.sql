-- Every service's database has these two tables, so that an entry commits with the work it tells of.

create table audit_log (
    sequence     int8 generated always as identity primary key,
    at           timestamptz not null default clock_timestamp(),
    actor        text not null,
    actor_key_id text not null,
    action       text not null,
    subject      text not null,
    detail       text not null,
    trace_id     text not null
);

-- Webhook events that the receiver has not yet acknowledged.
create table pending_events (
    id          uuid primary key,
    body        text not null,
    traceparent text not null,
    created_at  timestamptz not null default now(),
    attempts    int4 not null default 0,
    due_at      timestamptz not null default now()
);
create index on pending_events (due_at);
