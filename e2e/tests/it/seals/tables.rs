//! Walks the tables of all four databases. Each is sealed, or has its reason not to be.

use platform::seals::{SHARED, Table, check_table};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

use super::{DATABASES, busy_stack, restored_copy};

static DECLARED: [&[Table]; 4] = [
    auth_svc::sealed::TABLES,
    payment_svc::sealed::TABLES,
    disbursement_svc::sealed::TABLES,
    import_svc::sealed::TABLES,
];

/// Takes away all that would refuse an edit, as whoever owns a table can.
const LOOSEN: &str = "
    select format('alter table TABLE drop constraint if exists %I cascade', conname)
    from pg_constraint where conrelid = 'TABLE'::regclass and contype in ('c', 'f', 'p', 'u')
    union all
    select format('alter table TABLE disable trigger %I', tgname)
    from pg_trigger where tgrelid = 'TABLE'::regclass and not tgisinternal and tgname !~ '^seal_'
    union all
    select format('drop index if exists %s', indexrelid::regclass)
    from pg_index where indrelid = 'TABLE'::regclass
    union all
    select format('alter table TABLE alter %I drop %s', attname,
                  case when attidentity <> '' then 'identity' else 'expression' end)
    from pg_attribute
    where attrelid = 'TABLE'::regclass and (attidentity <> '' or attgenerated <> '')";

#[derive(sqlx::FromRow)]
struct Column {
    name: String,
    kind: String,
}

impl Column {
    /// SQL for a value of this column that differs from `value`.
    fn other_than(&self, value: &str) -> String {
        match self.kind.as_str() {
            "smallint" | "integer" | "bigint" | "numeric" => format!("coalesce({value}, 0) + 1"),
            "text" | "bytea" => format!("coalesce({value}, '') || 'x'"),
            "boolean" => format!("not coalesce({value}, false)"),
            "date" => format!("coalesce({value}, current_date) + 1"),
            "timestamp with time zone" => format!("coalesce({value}, now()) + '1 microsecond'"),
            "uuid" => "gen_random_uuid()".to_owned(),
            "jsonb" => format!("jsonb_build_array({value})"),
            array if array.ends_with("[]") => format!("{value} || '{{1}}'::{array}"),
            other => panic!("this test cannot edit {} of type {other} yet", self.name),
        }
    }
}

async fn execute(connection: &mut PgConnection, sql: &str) -> u64 {
    let done = connection.execute(AssertSqlSafe(sql)).await;
    done.unwrap_or_else(|error| panic!("{sql}: {error}")).rows_affected()
}

async fn select(connection: &mut PgConnection, sql: &str) -> Vec<String> {
    sqlx::query_scalar(AssertSqlSafe(sql)).persistent(false).fetch_all(connection).await.unwrap()
}

async fn columns_of(connection: &mut PgConnection, table: &str) -> Vec<Column> {
    let columns = sqlx::query_as(
        "select attname::text as name, format_type(atttypid, null) as kind from pg_attribute
         where attrelid = $1::regclass and attnum > 0 and not attisdropped order by attnum",
    );
    columns.bind(table).fetch_all(connection).await.unwrap()
}

/// Gives a table that the stack left empty one row, recorded as a service's would be.
async fn add_a_row(connection: &mut PgConnection, table: &str, columns: &[Column]) {
    let value = |column: &Column| column.other_than(&format!("null::{}", column.kind));
    let values = columns.iter().map(value).collect::<Vec<_>>().join(", ");
    let insert = format!(
        "set remit.seal_key = 'key'; insert into {table} values ({values}); reset remit.seal_key"
    );
    execute(connection, &insert).await;
}

/// Edits each sealed column of one row, deletes the row, and adds a copy of it. Gives how many
/// edits that was.
async fn tamper_with(connection: &mut PgConnection, table: &Table, columns: &[Column]) -> usize {
    let name = table.name;
    let loosen = select(connection, &LOOSEN.replace("TABLE", name)).await.join(";");
    execute(connection, &loosen).await;
    let first_place = format!("select ctid::text from {name} limit 1");
    if select(connection, &first_place).await.is_empty() {
        add_a_row(connection, name, columns).await;
    }
    assert_eq!(check_table(connection, table).await.unwrap().to_string(), "", "{name}");
    let the_row = format!("ctid = '{}'", select(connection, &first_place).await[0]);
    let named = format!("select named from sealed_parts where table_name = '{name}'");
    let named = select(connection, &named).await.remove(0);
    let record = select(connection, &format!("select {named} from {name} where {the_row}")).await;
    let start = format!("in {name}, {} was", record[0]);

    let mut edits = vec![
        (format!("delete from {name} where {the_row}"), format!("{start} deleted")),
        (
            format!("insert into {name} select * from {name} where {the_row}"),
            format!("{start} added"),
        ),
    ];
    for column in columns.iter().filter(|it| table.reason_to_leave_out(&it.name).is_none()) {
        let quoted = format!("\"{}\"", column.name);
        let other = column.other_than(&quoted);
        edits
            .push((format!("update {name} set {quoted} = {other} where {the_row}"), start.clone()));
    }
    for (edit, finding) in &edits {
        let mut attempt = connection.begin().await.unwrap();
        assert_eq!(execute(&mut attempt, edit).await, 1, "{edit}");
        let findings = check_table(&mut attempt, table).await.unwrap().to_string();
        assert!(findings.contains(finding), "{edit}: {findings:?} lacks {finding:?}");
        attempt.rollback().await.unwrap();
    }
    edits.len()
}

#[tokio::test]
async fn in_every_table_each_edit_is_named_or_there_is_a_reason_why_not() {
    let stack = busy_stack(&[]).await;
    for (database, own) in DATABASES.into_iter().zip(DECLARED) {
        // On a copy, where no service waits for the tables' locks.
        let copy = restored_copy(&stack, database).await;
        let mut connection = PgConnection::connect(&copy.url).await.unwrap();
        execute(&mut connection, "set timezone = 'UTC'; set jit = off").await;
        let stored = "select tablename::text from pg_tables where schemaname = 'public' order by 1";
        let mut declared: Vec<&Table> = SHARED.iter().chain(own).collect();
        declared.sort_by_key(|table| table.name);
        assert_eq!(
            select(&mut connection, stored).await,
            declared.iter().map(|table| table.name).collect::<Vec<_>>(),
            "each table of the {database} database needs one line in its service's sealed.rs"
        );

        let mut edits = 0;
        for table in declared {
            let columns = columns_of(&mut connection, table.name).await;
            for named in table.named_columns() {
                let exists = columns.iter().any(|column| column.name == named);
                assert!(exists, "{} has no column {named}", table.name);
            }
            for column in &columns {
                let reason = table.reason_to_leave_out(&column.name);
                assert_ne!(reason, Some(""), "{}.{} needs a reason", table.name, column.name);
            }
            if table.is_sealed() {
                let mut transaction = connection.begin().await.unwrap();
                edits += tamper_with(&mut transaction, table, &columns).await;
                transaction.rollback().await.unwrap();
            }
        }
        println!("{edits} edits were named in the {database} database");
    }
}
