alter table api_keys
    drop constraint api_keys_role_check,
    add constraint api_keys_role_check
        check (role in ('admin', 'operator', 'viewer', 'ingest', 'user', 'merchant')),
    add column expires_at timestamptz,
    -- Whoever made the key, and whoever made theirs. Empty where the first admin key made it, or a
    -- second person approved it.
    add column also_counts_as text[] not null default '{}';

-- Who made each key so far is in the audit log.
with recursive made_by as (
    select key.id, maker.id as maker_id, maker.subject as maker
    from audit_log entry
    join api_keys key on key.id::text = entry.subject
    join api_keys maker on maker.id::text = entry.actor_key_id
    where entry.action = 'api_key.created' and maker.origin <> 'setting'
), chain as (
    select id, maker_id, maker from made_by
    union
    select chain.id, made_by.maker_id, made_by.maker
    from chain join made_by on made_by.id = chain.maker_id
)
update api_keys set also_counts_as = makers.names
from (select id, array_agg(distinct maker order by maker) as names from chain group by id) makers
where makers.id = api_keys.id;

-- Sessions of the console. One is deleted once it has expired.
create table sessions (
    -- The `jti` of its token.
    id             uuid primary key,
    sequence       int8 generated always as identity unique,
    -- Null for a sign-in through the OpenID Connect provider.
    key_id         uuid references api_keys,
    role           text not null,
    subject        text not null,
    also_counts_as text[] not null,
    created_at     timestamptz not null default clock_timestamp(),
    expires_at     timestamptz not null,
    ended_at       timestamptz
);
create index sessions_by_expiry on sessions (expires_at);
