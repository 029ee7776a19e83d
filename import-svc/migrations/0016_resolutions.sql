-- An import that failed or rejected rows waits for a person until it has a row here.
create table import_resolutions (
    import_id uuid primary key references imports,
    -- The later import that brought its rows. Null where a person dismissed it.
    mended_by uuid references imports
);

create view unresolved_imports as
select id from imports
where (status = 'failed' or status = 'completed' and rejected > 0) and voided_at is null
  and options ->> 'dry_run' is distinct from 'true'
  and not exists (select from import_resolutions where import_id = id);

-- Those older than a week had stopped being shown.
insert into import_resolutions (import_id)
select id from unresolved_imports join imports using (id)
where created_at < now() - interval '7 days';
