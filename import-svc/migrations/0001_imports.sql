create table imports (
    id            uuid primary key,
    -- Given out under a lock, so this is also the order of commits.
    sequence      int8 generated always as identity unique,
    kind          text not null,
    options       jsonb not null,
    -- The dry run whose file this import reads.
    confirms      uuid unique references imports,
    bytes         int8 not null,
    actor         text not null,
    actor_role    text not null,
    actor_key_id  text not null,
    traceparent   text not null,
    status        text not null default 'running'
                  check (status in ('running', 'completed', 'failed')),
    attempts      int4 not null default 0,
    progress      int4 not null default 0 check (progress between 0 and 100),
    rows          int8 not null default 0,
    accepted      int8 not null default 0,
    duplicates    int8 not null default 0,
    rejected      int8 not null default 0,
    warnings      int8 not null default 0,
    -- The file's header as a line of CSV, to stand above its rejected rows.
    header        text not null default '',
    error_code    text,
    error         text,
    created_at    timestamptz not null default clock_timestamp(),
    finished_at   timestamptz,
    voided_at     timestamptz,
    check (status <> 'completed' or rows = accepted + duplicates + rejected),
    check ((status = 'running') = (finished_at is null)),
    check ((status = 'failed') = (error_code is not null))
);
create index imports_running on imports (sequence) where status = 'running';

-- Each file as it was sent, in LZ4 blocks.
create table file_chunks (
    import_id uuid not null references imports deferrable initially deferred,
    position  int4 not null,
    data      bytea not null,
    primary key (import_id, position)
);
-- Postgres would otherwise try to compress the blocks again, slowly.
alter table file_chunks alter data set storage external;

-- Rejected rows and warnings.
create table problems (
    import   int8 not null,
    rejected bool not null,
    line     int8 not null,
    -- Tells apart the warnings of one line.
    ordinal  int8 not null,
    code     text not null,
    detail   text not null,
    row_text text not null,
    -- The row as a line of the CSV that can be mended. Null where that is row_text.
    row_csv  text,
    primary key (import, rejected, line, ordinal)
);
