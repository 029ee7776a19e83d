//! A reader of the audit log or the events misses no row, whatever order transactions commit in.

use platform::{
    audit::Entry,
    events,
    identity::{Caller, DISBURSEMENT_SVC},
};
use proto::common::NewEventsRequest;
use serde_json::{Value, json};
use sqlx::{PgPool, migrate::Migrator};
use testkit::Database;

async fn database() -> Database {
    Database::migrated(&Migrator::with_migrations(Vec::new())).await
}

/// The `name` in each event after `position`, which it moves on.
async fn read(pool: &PgPool, position: &mut i64) -> Vec<String> {
    let request = NewEventsRequest { after: *position, since: "2000-01-01".to_owned() };
    let mut names = Vec::new();
    for stored in events::await_new(pool, &request).await.unwrap().events {
        let data: Value = serde_json::from_str(&stored.event.unwrap().data).unwrap();
        names.push(data["name"].as_str().unwrap().to_owned());
        *position = stored.position;
    }
    names
}

async fn emit(pool: &PgPool, name: &str) {
    let mut connection = pool.acquire().await.unwrap();
    events::emit(&mut connection, "run.completed", &json!({"name": name})).await.unwrap();
}

#[tokio::test]
async fn an_open_transaction_hides_no_later_event_and_its_own_comes_after() {
    let pool = database().await.pool;
    let mut slow = pool.begin().await.unwrap();
    events::emit(&mut slow, "run.completed", &json!({"name": "slow"})).await.unwrap();
    emit(&pool, "quick").await;

    let mut position = 0;
    assert_eq!(read(&pool, &mut position).await, ["quick"]);
    slow.commit().await.unwrap();
    assert_eq!(read(&pool, &mut position).await, ["slow"]);
}

#[tokio::test]
async fn events_go_after_thirty_days_and_a_cursor_outlasts_them_all() {
    let pool = database().await.pool;
    emit(&pool, "old").await;
    emit(&pool, "recent").await;
    let mut position = 0;
    read(&pool, &mut position).await;
    let age = "update events set at = at - interval '1 day' *
                   case when data like '%old%' then 31 else 29 end";
    sqlx::query(age).execute(&pool).await.unwrap();
    events::tidy(&pool).await.unwrap();
    assert_eq!(read(&pool, &mut 0).await, ["recent"]);

    // As after the restore of a backup from before any event.
    sqlx::query("truncate events restart identity").execute(&pool).await.unwrap();
    emit(&pool, "new").await;
    assert_eq!(read(&pool, &mut position).await, ["new"]);
}

#[tokio::test]
async fn an_audit_entry_waits_for_no_other_and_is_numbered_once_it_is_committed() {
    let pool = database().await.pool;
    let actor = Caller::service(DISBURSEMENT_SVC);
    let entry = |subject| Entry::new("thing.changed", subject).after(&json!({"size": 2}));
    let mut slow = pool.begin().await.unwrap();
    entry("slow").record(&mut slow, &actor).await.unwrap();
    entry("quick").record(&mut pool.acquire().await.unwrap(), &actor).await.unwrap();
    events::tidy(&pool).await.unwrap();
    slow.commit().await.unwrap();
    events::tidy(&pool).await.unwrap();

    let listed = "select position, subject, after ->> 'size' from audit_log order by position";
    let listed: Vec<(i64, String, String)> = sqlx::query_as(listed).fetch_all(&pool).await.unwrap();
    assert_eq!(listed, [(1, "quick".into(), "2".into()), (2, "slow".into(), "2".into())]);
}
