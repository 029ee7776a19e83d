use clap::Parser;
use platform::{
    db::{self, FORMAT},
    service::{Service, ServiceSettings},
};
use sqlx::{
    SqlStr,
    migrate::{Migration, MigrationType, Migrator},
};
use testkit::{Database, SERVICE_SECRET, eventually};
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;

const CREATE: &str = "create table notes (body text)";
const ALTER: &str = "alter table notes add author text";

#[derive(Parser)]
struct Settings {
    #[command(flatten)]
    service: ServiceSettings,
}

fn migrations(statements: &[&'static str]) -> Migrator {
    let numbered = (1..).zip(statements).map(|(version, sql)| {
        Migration::new(version, "".into(), MigrationType::Simple, SqlStr::from_static(sql), false)
    });
    Migrator::with_migrations(numbered.collect())
}

async fn set_format(database: &Database, format: i32) {
    let update = sqlx::query("update data_format set format = $1").bind(format);
    update.execute(&database.pool).await.unwrap();
}

#[tokio::test]
async fn replicas_may_migrate_at_once_and_leave_this_programs_format() {
    let database = Database::new().await;
    let own = migrations(&[CREATE, ALTER]);
    let replicas = (0..6).map(|_| db::migrate(&database.url, &own));
    futures::future::try_join_all(replicas).await.unwrap();
    let stored = sqlx::query_scalar::<_, i32>("select format from data_format");
    assert_eq!(stored.fetch_all(&database.pool).await.unwrap(), [FORMAT]);
}

#[tokio::test]
async fn data_one_format_ahead_is_used_and_newer_data_is_refused() {
    let database = Database::migrated(&migrations(&[CREATE, ALTER])).await;
    let older = migrations(&[CREATE]);

    set_format(&database, FORMAT + 1).await;
    db::migrate(&database.url, &older).await.unwrap();

    set_format(&database, FORMAT + 2).await;
    let refusal = db::migrate(&database.url, &older).await.unwrap_err().to_string();
    assert!(refusal.contains(&format!("format {}, which is too new", FORMAT + 2)), "{refusal}");
}

#[tokio::test]
async fn a_running_replica_stops_once_its_data_is_too_new() {
    let database = Database::new().await;
    let listen = local::free_address().unwrap().to_string();
    let settings = Settings::parse_from([
        "test",
        "--listen",
        &listen,
        "--database-url",
        &database.url,
        "--service-secret",
        SERVICE_SECRET,
    ]);
    let (none, stopping) = (migrations(&[]), CancellationToken::new());
    let service = Service::start("test", &settings.service, &none, stopping).await.unwrap();
    let serving = tokio::spawn(service.serve(Routes::default()));

    set_format(&database, FORMAT + 2).await;
    eventually("the replica to stop", async || serving.is_finished().then_some(())).await;
    serving.await.unwrap().unwrap();
}

#[tokio::test]
async fn a_migration_that_waits_for_a_long_transaction_lets_readers_through() {
    let database = Database::migrated(&migrations(&[CREATE])).await;
    let mut long = database.pool.begin().await.unwrap();
    sqlx::query("insert into notes values ('slow')").execute(&mut *long).await.unwrap();

    let newer = migrations(&[CREATE, ALTER]);
    let read_meanwhile = async {
        eventually("the migration to wait", async || {
            let waiting = "select pid from pg_locks where relation = 'notes'::regclass
                 and mode = 'AccessExclusiveLock' and not granted";
            sqlx::query(waiting).fetch_optional(&database.pool).await.unwrap()
        })
        .await;
        let mut reader = database.pool.begin_with("begin; set local lock_timeout = '60s'").await?;
        sqlx::query("select body from notes").execute(&mut *reader).await?;
        reader.commit().await?;
        long.commit().await
    };
    let (migrated, read) = tokio::join!(db::migrate(&database.url, &newer), read_meanwhile);
    read.unwrap();
    migrated.unwrap();
    sqlx::query("select author from notes").execute(&database.pool).await.unwrap();
}
