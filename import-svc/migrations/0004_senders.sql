-- Whom else the sender's key counts as. None of them can approve what the file asks for.
alter table imports add column actor_also text[] not null default '{}';
