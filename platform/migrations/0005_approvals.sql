-- Requests that need a second person. Each is kept by the service that owns its record, so that
-- its approval commits with its change.
create table approvals (
    id              uuid primary key,
    sequence        int8 generated always as identity unique,
    kind            text not null,
    action          text not null,
    subject         text not null,
    summary         text not null,
    -- The role that the approver needs.
    role            text not null,
    -- The day that it would count for in the books.
    day             date not null,
    -- The values before and after, as the approver sees them.
    changes         jsonb not null,
    -- Of the changes and all else that they rest on. Approving must arrive at the same.
    digest          bytea not null check (length(digest) = 32),
    -- The JSON from which the service does the work again. It holds no secret.
    request         text not null,
    -- Its idempotency key, where it has one.
    request_key     text,
    requester       jsonb not null,
    requested_by    text not null,
    requester_names text[] not null check (cardinality(requester_names) > 0),
    requested_at    timestamptz not null default clock_timestamp(),

    status          text not null default 'pending'
                    check (status in ('pending', 'approved', 'rejected', 'outdated')),
    decided_by      text,
    decider_key_id  text,
    decider_names   text[],
    decided_at      timestamptz,
    note            text,
    constraint approvals_name_their_decider
        check ((status in ('approved', 'rejected')) = (decider_names is not null)),
    constraint approvals_need_two_people
        check (status <> 'approved' or not requester_names && decider_names)
);
create unique index approvals_by_request_key on approvals (action, request_key);
create index approvals_by_subject on approvals (action, subject);
create index approvals_by_status on approvals (status, sequence);
create index approvals_pending_by_digest on approvals (digest) where status = 'pending';
