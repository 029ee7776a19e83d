create table webhook_endpoints (
    id              uuid primary key,
    sequence        int8 generated always as identity unique,
    url             text not null,
    -- Types of event, each whole or as `noun.*` or `*`.
    types           text[] not null,
    description     text not null,
    -- The secret follows from the salt and the service secret, so a backup alone cannot sign. The
    -- fingerprint shows whether it is still the one that was given out.
    salt            text not null,
    fingerprint     bytea not null,
    old_salt        text,
    old_expires_at  timestamptz,
    created_at      timestamptz not null,
    -- It gets the events from this time on.
    enabled_at      timestamptz not null,
    -- Null while it is enabled.
    disabled_reason text
);

-- Each endpoint's queue, which is also its history.
create table webhook_deliveries (
    endpoint_id   uuid not null references webhook_endpoints on delete cascade,
    event_id      text collate "C" not null,
    sequence      int8 generated always as identity,
    type          text not null,
    body          text not null,
    traceparent   text not null,
    status        text not null default 'pending' check (status in ('pending', 'delivered', 'failed')),
    queued_at     timestamptz not null default now(),
    due_at        timestamptz not null default now(),
    delivered_at  timestamptz,
    error         text,
    attempt_count int4 not null default 0,
    -- The last attempts, oldest first.
    attempts      jsonb not null default '[]',
    primary key (endpoint_id, event_id)
);
create index on webhook_deliveries (endpoint_id, sequence);
create index on webhook_deliveries (endpoint_id, due_at, sequence) where status = 'pending';
create index on webhook_deliveries (endpoint_id, sequence) where status = 'failed';
create index on webhook_deliveries (endpoint_id, delivered_at) where delivered_at is not null;
create index on webhook_deliveries (queued_at);

-- How far each service's events have been put in the endpoints' queues.
create table event_sources (
    service  text primary key,
    position int8 not null
);
