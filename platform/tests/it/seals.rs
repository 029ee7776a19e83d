//! The chain under transactions that commit out of order, replicas that race, and later releases.

use clap::Parser;
use futures::future::join_all;
use platform::{
    seals::{Records, Table},
    service::{Service, ServiceSettings},
};
use sqlx::{
    Executor, SqlStr,
    migrate::{Migration, MigrationType, Migrator},
};
use testkit::{Database, SERVICE_SECRET};
use tokio_util::sync::CancellationToken;

const CREATE: &str = "create table notes (id int4 primary key, body text, state text);
    create table marks (id int4 primary key, body text);
    insert into notes select id, repeat('old', 100), 'open' from generate_series(1, 20000) id";
const ADD_COLUMNS: &str = "alter table notes add author text not null default 'nobody';
    alter table marks add author text;
    update notes set state = 'migrated' where id = 1";

static TABLES: &[Table] =
    &[Table::fixed("notes").changing("state"), Table::fixed("marks").hashed_by_writer("id body")];

#[derive(Parser)]
struct Settings {
    #[command(flatten)]
    service: ServiceSettings,
}

/// A replica that seals only when it is asked for the end of its chain.
async fn replica(database: &Database, migrations: &[&'static str]) -> Service {
    let arguments = ["test", "--database-url", &database.url, "--service-secret", SERVICE_SECRET];
    let settings = Settings::parse_from(arguments).service;
    let numbered = (1..).zip(migrations).map(|(version, sql)| {
        Migration::new(version, "".into(), MigrationType::Simple, SqlStr::from_static(sql), false)
    });
    let migrations = Migrator::with_migrations(numbered.collect());
    let stopping = CancellationToken::new();
    Service::start_sealing("test", &settings, &migrations, TABLES, stopping).await.unwrap()
}

async fn complaints(service: &Service) -> String {
    let checks = service.chain.report(None).await.unwrap().checks;
    let failed: Vec<_> = checks.into_iter().filter(|it| !it.ok).map(|it| it.detail).collect();
    failed.join("\n")
}

async fn unsealed(database: &Database) -> i64 {
    let count = sqlx::query_scalar("select count(*) from recorded_changes where seal is null");
    count.fetch_one(&database.pool).await.unwrap()
}

async fn add_mark(service: &Service, id: i32, body: Option<&str>) {
    let mut transaction = service.pool.begin().await.unwrap();
    let insert = sqlx::query("insert into marks (id, body) values ($1, $2)").bind(id).bind(body);
    insert.execute(&mut *transaction).await.unwrap();
    let mut records = Records::default();
    records.field(id).field(body).end_row(&id.to_string());
    records.record(&mut transaction, "marks").await.unwrap();
    transaction.commit().await.unwrap();
}

#[tokio::test]
async fn a_change_that_commits_after_a_later_one_gets_into_the_next_seal() {
    let database = Database::new().await;
    let service = replica(&database, &[CREATE]).await;
    let mut slow = service.pool.begin().await.unwrap();
    slow.execute("insert into notes values (-1, 'first', 'open')").await.unwrap();
    service.pool.execute("insert into notes values (-2, 'second', 'open')").await.unwrap();
    let before = service.chain.head().await.unwrap();
    assert_eq!(complaints(&service).await, "");

    slow.commit().await.unwrap();
    assert_ne!(unsealed(&database).await, 0);
    assert_eq!(service.chain.head().await.unwrap().seal, before.seal + 1);
    assert_eq!(unsealed(&database).await, 0);
    assert_eq!(complaints(&service).await, "");
    assert_eq!(service.chain.report(Some(before.seal)).await.unwrap().head, Some(before));
}

#[tokio::test]
async fn replicas_that_start_write_and_seal_at_once_make_one_chain() {
    let database = Database::new().await;
    let replicas = join_all((0..4).map(|_| replica(&database, &[CREATE]))).await;
    let work = async |(number, service): (i32, &Service)| {
        let mut heads = Vec::new();
        for round in 0..25 {
            let update = sqlx::query("update notes set state = $1 where id = 1");
            update.bind(format!("{number}-{round}")).execute(&service.pool).await.unwrap();
            add_mark(service, number * 100 + round, None).await;
            heads.push(service.chain.head().await.unwrap());
        }
        heads
    };
    let mut heads = join_all((0..).zip(&replicas).map(work)).await.concat();
    assert_eq!(unsealed(&database).await, 0);
    assert_eq!(complaints(&replicas[0]).await, "");

    let stored = sqlx::query_as("select number, hash from seals");
    let stored: Vec<(i64, Vec<u8>)> = stored.fetch_all(&database.pool).await.unwrap();
    assert!(stored.len() >= 25);
    heads.retain(|head| !stored.contains(&(head.seal, head.hash.to_vec())));
    assert_eq!(heads, []);
}

#[tokio::test]
async fn a_column_that_a_later_release_adds_raises_no_alarm_and_is_sealed_too() {
    let database = Database::new().await;
    let older = replica(&database, &[CREATE]).await;
    add_mark(&older, 1, Some("Müller\nand sons")).await;
    database.pool.execute("update notes set body = 'edited' where id = 7").await.unwrap();
    let before = older.chain.head().await.unwrap();

    let newer = replica(&database, &[CREATE, ADD_COLUMNS]).await;
    older.pool.execute("insert into notes values (0, 'by the older', 'open')").await.unwrap();
    add_mark(&older, 2, None).await;
    // The upgrade has not made the edit look honest.
    assert_eq!(complaints(&newer).await, "in notes, 7 was changed");
    database.pool.execute("update notes set body = repeat('old', 100) where id = 7").await.unwrap();
    assert_eq!(complaints(&newer).await, "");
    assert_eq!(complaints(&older).await, "");
    let since = newer.chain.report(Some(before.seal)).await.unwrap();
    assert_eq!((since.head, since.keyless_changes), (Some(before), Vec::new()));

    let edits = "update notes set author = 'eve' where id = 19999;
        update marks set author = 'eve' where id = 2";
    database.pool.execute(edits).await.unwrap();
    assert_eq!(complaints(&newer).await, "in notes, 19999 was changed; in marks, 2 was changed");
}

#[tokio::test]
async fn an_edit_of_the_chain_itself_is_noticed() {
    for (edit, finding) in [
        ("update seals set hash = sha256(hash) where number = 1", "seal 1 of"),
        ("update seals set sealed_at = now() where number = 2", "seal 2 of"),
        ("delete from seals where number = 2", "seal 2 is missing"),
        ("delete from recorded_changes where seal = 2", "seal 2 of"),
        ("update recorded_changes set seal = null where seal = 2", "seal 2 of"),
        ("update recorded_changes set names = 'other' where seal = 2", "seal 2 of"),
        ("update sealed_parts set may_change = true", "seal 1 of"),
        ("delete from sealed_parts", "the seals of notes have been removed"),
        ("alter table marks drop body", "marks has been altered"),
    ] {
        let database = Database::new().await;
        let service = replica(&database, &[CREATE.split_once("insert").unwrap().0]).await;
        service.chain.head().await.unwrap();
        add_mark(&service, 1, Some("one")).await;
        service.chain.head().await.unwrap();
        database.pool.execute(edit).await.unwrap();
        let complaints = complaints(&service).await;
        assert!(complaints.contains(finding), "{edit}: {complaints:?}");
    }
}
