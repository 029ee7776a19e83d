-- Links that have not been used. Using one deletes it.
create table sign_in_links (
    id             uuid primary key,
    -- The SHA-256 of its secret.
    hash           bytea not null unique,
    merchant_id    int4 not null,
    -- Null if staff copied it. A mailed link works only while the merchant has this address.
    mailed_to      text,
    -- The staff who have seen it, or who chose the address that it went to.
    also_counts_as text[] not null,
    expires_at     timestamptz not null
);
create index on sign_in_links (expires_at);

-- Who gave each merchant its email address. They may be the ones who read its mail.
create table email_setters (
    merchant_key text collate "C" primary key,
    counts_as    text[] not null,
    -- False where the address came with the merchant.
    is_change    bool not null
);

-- How often a link was lately asked for, for each address, whether or not a merchant has it.
create table link_requests (
    address_hash bytea primary key,
    first_at     timestamptz not null default now(),
    count        int4 not null default 1
);
create index on merchants (lower(email));

-- Mail that the SMTP server has not yet taken. A sign-in link is made as its mail is sent, so
-- none is ever stored here.
create table mail_outbox (
    id               uuid primary key default gen_random_uuid(),
    recipient        text not null,
    subject          text not null,
    body             text not null,
    -- The mail ends with this page of the console, or with a sign-in link for this merchant.
    page             text,
    link_merchant_id int4,
    link_minutes     int4,
    queued_at        timestamptz not null default now(),
    due_at           timestamptz not null default now(),
    attempts         int4 not null default 0
);
create index on mail_outbox ((link_merchant_id is null), due_at);

-- How far each service's events have been turned into mail. It is empty while mail is off.
create table mail_sources (
    service  text primary key,
    since    timestamptz not null default now(),
    position int8 not null default 0
);
