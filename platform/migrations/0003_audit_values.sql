-- An entry gains the values before and after its change, and a place in the list.
alter table audit_log
    add actor_role text not null default '',
    add before     jsonb,
    add after      jsonb,
    -- `sequence` is the order of inserts, and this is the order in which readers first saw them. It
    -- is set once, after the commit (src/commit_order.rs). No other column ever changes.
    add position   int8;

-- These were written one at a time, so the two orders are the same.
update audit_log set position = sequence;

create unique index on audit_log (position);
create index audit_log_unnumbered on audit_log (sequence) where position is null;
create index on audit_log (lower(actor), position);
create index on audit_log (lower(subject), position);
create index on audit_log (action, position);
create index on audit_log (at);
