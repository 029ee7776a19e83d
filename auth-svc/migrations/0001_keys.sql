create table api_keys (
    id         uuid primary key,
    sequence   int8 generated always as identity unique,
    -- SHA-256 of the key, which is not stored.
    hash       bytea not null unique check (length(hash) = 32),
    role       text not null check (role in ('admin', 'operator', 'user', 'merchant')),
    subject    text not null check (subject <> ''),
    origin     text not null check (origin in ('api', 'setting', 'demo')),
    created_at timestamptz not null default clock_timestamp(),
    -- For good.
    revoked_at timestamptz,
    -- For as long as REMIT_ADMIN_KEY holds another key.
    retired_at timestamptz check (retired_at is null or origin = 'setting')
);

-- A private key follows from the salt and the service secret, so a backup alone cannot sign.
create table signing_keys (
    id               uuid primary key,
    salt             bytea not null check (length(salt) = 32),
    public_key       bytea not null check (length(public_key) = 32),
    created_at       timestamptz not null default clock_timestamp(),
    retired_at       timestamptz,
    -- The latest expiry of any token that it signed.
    tokens_expire_at timestamptz not null default 'epoch'
);
create unique index one_current_signing_key on signing_keys ((true)) where retired_at is null;
