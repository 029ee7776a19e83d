-- Tamper evidence: see platform/src/seals.rs.

-- The columns of a table that are hashed together. A part never changes, so a column that a later
-- release adds gets a part of its own, and no earlier hash has to be made again.
create table sealed_parts (
    table_name text collate "C" not null,
    number     int4 not null,
    -- What verify calls these columns, such as `bank details`. It may be empty.
    label      text not null,
    columns    text[] not null,
    -- SQL over a row of the table: the values to hash, what to call the row, and whether to seal it.
    hashed     text not null,
    named      text not null,
    condition  text not null,
    -- If not, Remit only ever adds rows, and a recorded removal excuses nothing.
    may_change bool not null,
    primary key (table_name, number)
);

-- The rows that one statement added to a part, or removed from it. An update does both.
create table recorded_changes (
    id         int8 primary key,
    at         timestamptz not null,
    -- Null until it is sealed. Transactions commit out of order, so `id` cannot tell.
    seal       int8,
    part       int4 not null,
    table_name text collate "C" not null,
    -- `found` is for the rows that were there when the part was made.
    kind       text collate "C" not null,
    -- Shows that whoever recorded it had the service's key, which is not stored.
    tag        bytea not null,
    -- For each row: 16 bytes of its SHA-256, and its name on a line.
    hashes     bytea not null,
    names      text not null
);
create sequence recorded_change_ids owned by recorded_changes.id;
create index unsealed_changes on recorded_changes (id) where seal is null;
create index on recorded_changes (table_name, part);
-- Hashes do not compress, and trying is slow.
alter table recorded_changes alter hashes set storage external, alter names set storage external;

-- The chain. Each hash covers the one before, and the changes that have this seal's number.
create table seals (
    number    int8 primary key,
    sealed_at timestamptz not null,
    hash      bytea not null
);

-- It is strict, so a statement that wrote no row records nothing.
create function record_change(of_table text, of_part int4, of_kind text, row_hashes bytea, row_names text)
returns void strict volatile language plpgsql as $$
declare
    new_id int8 := nextval('recorded_change_ids');
    key    text := coalesce(current_setting('remit.seal_key', true), '');
begin
    insert into recorded_changes (id, at, table_name, part, kind, hashes, names, tag)
    values (new_id, clock_timestamp(), of_table, of_part, of_kind, row_hashes, row_names,
            sha256(record_send(row(new_id, of_table, of_part, of_kind, row_hashes, key))));
end
$$;
