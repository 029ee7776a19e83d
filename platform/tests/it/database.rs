use jiff::{Timestamp, civil::date};
use money::Currency;
use platform::db::{self, Sql};
use sqlx::migrate::Migrator;
use testkit::Database;

#[tokio::test]
async fn dates_times_and_currencies_mean_the_same_to_postgres() {
    let database = Database::new().await;
    let time: Timestamp = "2024-02-29T23:59:59.123456Z".parse().unwrap();
    let days = vec![Sql(date(1999, 12, 31)), Sql(date(2024, 2, 29))];
    let row: (String, String, Vec<Sql<jiff::civil::Date>>, Sql<Timestamp>, Sql<Currency>) =
        sqlx::query_as("select $1::text, $2::text, $1, $2, $3")
            .bind(&days)
            .bind(Sql(time))
            .bind(Sql(Currency::EUR))
            .fetch_one(&database.pool)
            .await
            .unwrap();
    let text = ("{1999-12-31,2024-02-29}".to_owned(), "2024-02-29 23:59:59.123456+00".to_owned());
    assert_eq!(row, (text.0, text.1, days, Sql(time), Sql(Currency::EUR)));
}

#[tokio::test]
async fn replicas_may_migrate_at_once() {
    let (database, none) = (Database::new().await, Migrator::with_migrations(Vec::new()));
    let migrations = (0..6).map(|_| db::migrate(&database.url, &none));
    futures::future::try_join_all(migrations).await.unwrap();
    let applied = sqlx::query_scalar::<_, i64>("select count(*) from _platform_migrations");
    assert_eq!(applied.fetch_one(&database.pool).await.unwrap(), 1);
}

#[tokio::test]
async fn commits_are_durable_and_a_role_cannot_open_another_database() {
    let (mine, theirs) = (Database::new().await, Database::new().await);
    for setting in ["fsync", "synchronous_commit", "full_page_writes"] {
        let value = sqlx::query_scalar::<_, String>("select current_setting($1)").bind(setting);
        assert_eq!(value.fetch_one(&mine.pool).await.unwrap(), "on", "{setting}");
    }
    let (login, _) = mine.url.rsplit_once('/').unwrap();
    let (_, name) = theirs.url.rsplit_once('/').unwrap();
    let trespasser = db::pool(&format!("{login}/{name}"), 1).unwrap();
    let error = trespasser.acquire().await.unwrap_err().to_string();
    assert!(error.contains("permission denied"), "{error}");
}
