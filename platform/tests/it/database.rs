use jiff::{Timestamp, civil::date};
use money::Currency;
use platform::db::{self, Sql};
use testkit::{Database, eventually};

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
async fn a_connection_to_a_server_that_turned_read_only_is_replaced_however_busy_it_is() {
    let database = Database::new().await;
    let pool = db::pool(&database.url, 1).unwrap();
    sqlx::query("set default_transaction_read_only = on").execute(&pool).await.unwrap();
    let write = async || sqlx::query("create table written ()").execute(&pool).await.ok();
    eventually("a write to succeed", write).await;
}

#[tokio::test]
async fn a_statement_whose_caller_has_left_gives_up_its_connection_and_its_session() {
    let database = Database::new().await;
    let pool = db::pool(&database.url, 1).unwrap();
    let mut holder = database.pool.begin().await.unwrap();
    let lock = "select pg_advisory_xact_lock(1)";
    sqlx::query(lock).execute(&mut *holder).await.unwrap();
    let until_waiting = async |wanted: i64| {
        let waiting = "select count(*) from pg_stat_activity
                       where datname = current_database() and wait_event_type = 'Lock'";
        let count = async || sqlx::query_scalar::<_, i64>(waiting).fetch_one(&database.pool).await;
        eventually("the waiting", async || (count().await.unwrap() == wanted).then_some(())).await;
    };
    tokio::select! {
        _ = sqlx::query(lock).execute(&pool) => panic!("it did not wait"),
        () = until_waiting(1) => {}
    }
    eventually("a connection", async || sqlx::query("select").execute(&pool).await.ok()).await;
    until_waiting(0).await;
}

#[tokio::test]
async fn a_role_cannot_open_another_database() {
    let (mine, theirs) = (Database::new().await, Database::new().await);
    let (login, _) = mine.url.rsplit_once('/').unwrap();
    let (_, name) = theirs.url.rsplit_once('/').unwrap();
    let trespasser = db::pool(&format!("{login}/{name}"), 1).unwrap();
    let error = trespasser.acquire().await.unwrap_err().to_string();
    assert!(error.contains("permission denied"), "{error}");

    let impostor = db::pool(&mine.url.replacen('@', "x@", 1), 1).unwrap();
    let error = impostor.acquire().await.unwrap_err().to_string();
    assert!(error.contains("password authentication failed"), "{error}");
}
