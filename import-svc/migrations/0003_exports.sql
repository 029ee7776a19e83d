alter table imports
    add column skipped int8 not null default 0,
    -- The options of the profile that `options` names, as they were when the file was sent.
    add column profile jsonb not null default '{}',
    -- The file's header, and which of its columns are read.
    add column layout  jsonb not null default '{}',
    -- The totals, and a dry run's first rows.
    add column report  jsonb not null default '{}',
    drop constraint imports_check,
    add constraint rows_add_up
        check (status <> 'completed' or rows = accepted + duplicates + rejected + skipped);

-- Half of an export's rows can be skipped, so they are kept in blocks: each an encoded
-- RowProblemList, compressed with LZ4.
create table skipped_rows (
    import    int8 not null,
    last_line int8 not null,
    block     bytea not null,
    primary key (import, last_line)
);
alter table skipped_rows alter block set storage external;

-- The profiles that users saved. The built-in ones are part of the program.
create table import_profiles (
    name        text collate "C" primary key,
    description text not null,
    options     jsonb not null
);
