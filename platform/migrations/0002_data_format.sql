-- Which format the data is in. A release that adds migrations raises it by one.
create table data_format (
    only_row bool primary key default true check (only_row),
    format   int4 not null
);
insert into data_format (format) values (2);

-- A replica of format 1 does not read that number, and would pay by its own older rules. So every
-- table that it knows refuses its writes. It takes this error for a passing one, and answers 503.
create function refuse_format_1() returns trigger language plpgsql as $$
begin
    raise read_only_sql_transaction
        using message = 'the database has been upgraded: stop this replica and start a newer one';
end
$$;

-- A replica's sessions are named `remit ...`, and from format 2 on they also set `remit.format`.
-- Other clients, such as psql, are left alone.
do $$
declare
    name regclass;
begin
    -- A new database needs no fence, since a replica of format 1 refuses to start on it.
    if to_regclass('_sqlx_migrations') is null then
        return;
    end if;
    -- No newer replica has a pool yet. This ends the older ones' transactions and frees their locks.
    perform pg_terminate_backend(pid) from pg_stat_activity
    where datname = current_database() and usename = session_user
      and application_name like 'remit %' and pid <> pg_backend_pid();

    for name in
        select oid from pg_class
        where relnamespace = (select oid from pg_namespace where nspname = current_schema())
          and relkind = 'r' and pg_has_role(relowner, 'usage')
          and relname not in ('_sqlx_migrations', '_platform_migrations', 'data_format')
    loop
        execute format(
            $trigger$
                create trigger format_1_fence before insert or update or delete on %s
                for each statement
                when (current_setting('remit.format', true) is null
                      and current_setting('application_name') like 'remit %%')
                execute function refuse_format_1()
            $trigger$,
            name
        );
    end loop;
end
$$;
