//! Opening the four databases that the release left.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use local::{Child, free_address, postgres_binaries};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use testkit::{Database, SERVICE_SECRET, Stack, eventually};

use super::{
    recorded,
    recording::{assert_same_answers, finish_background_work},
};
use crate::REMIT;

const SERVICES: [&str; 4] = ["auth", "payment", "disbursement", "import"];

/// The release's database for each of `SERVICES`.
pub struct StoredData(Vec<(&'static str, Database)>);

impl StoredData {
    pub async fn load() -> Self {
        let mut databases = Vec::new();
        for service in SERVICES {
            let database = Database::new().await;
            let psql = Command::new(postgres_binaries(None).unwrap().join("psql"))
                .args(["--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file"])
                .arg(recorded(&format!("{service}.sql")))
                .arg(&database.url)
                .output()
                .unwrap();
            assert!(psql.status.success(), "{}", String::from_utf8_lossy(&psql.stderr));
            databases.push((service, database));
        }
        Self(databases)
    }

    /// A stack on this data, once it has finished what the release left under way.
    pub async fn open(&self, args: &[&str]) -> Stack {
        let names = SERVICES.map(|name| format!("REMIT_{}_DATABASE_URL", name.to_uppercase()));
        let urls = self.0.iter().map(|(_, database)| database.url.as_str());
        let settings: Vec<_> = names.iter().map(String::as_str).zip(urls).collect();
        let stack = Stack::start_afresh(REMIT, args, &settings).await;
        finish_background_work(&stack).await;
        stack
    }
}

/// A connection that Postgres cannot tell from one of a replica of the release, or of psql.
async fn connect_as(application: &str, database: &Database) -> PgConnection {
    let url = format!("{}&application_name={application}", database.url);
    PgConnection::connect(&url).await.unwrap()
}

/// One service on its own. Nothing listens where it looks for the others.
fn serve(service: &str, database: &Database) -> Command {
    let mut command = Command::new(REMIT);
    command.args(["serve", &format!("{service}-svc")]).env_clear().stdout(Stdio::null());
    command.env("REMIT_DATABASE_URL", &database.url).env("REMIT_SERVICE_SECRET", SERVICE_SECRET);
    for address in ["REMIT_LISTEN", "REMIT_PAYMENT_ADDRESS", "REMIT_DISBURSEMENT_ADDRESS"] {
        command.env(address, free_address().unwrap().to_string());
    }
    command
}

/// Starts the service, and kills it when the first migration in `folder` that its database lacks
/// has made its changes and waits to be noted in `table`. Says whether there was such a migration.
async fn kill_while_migrating(
    service: &str,
    database: &Database,
    folder: &str,
    table: &str,
) -> bool {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).join("migrations");
    let mut holder = connect_as("psql", database).await;
    let count = sqlx::query_scalar(AssertSqlSafe(format!("select count(*) from {table}")));
    let applied: i64 = count.fetch_one(&mut holder).await.unwrap();
    if fs::read_dir(folder).unwrap().count() == usize::try_from(applied).unwrap() {
        return false;
    }
    let lock = format!("begin; lock table {table} in share mode");
    sqlx::raw_sql(AssertSqlSafe(lock)).execute(&mut holder).await.unwrap();
    let mut replica = Child::spawn(&mut serve(service, database)).unwrap();
    eventually("the migration to wait for the lock", async || {
        assert!(replica.exited().is_none(), "{service}-svc exited");
        let waiting = "select pid from pg_locks where relation = $1::regclass and not granted
             and database = (select oid from pg_database where datname = current_database())";
        sqlx::query(waiting).bind(table).fetch_optional(&mut holder).await.unwrap()
    })
    .await;
    replica.kill();
    holder.close().await.unwrap();
    true
}

#[tokio::test]
async fn answers_stay_the_same_retries_replay_and_work_carries_on() {
    let data = StoredData::load().await;
    let stack = data.open(&[]).await;
    assert_same_answers(&stack, "answers.jsonl").await;
    assert_same_answers(&stack, "retries.jsonl").await;
    assert_same_answers(&stack, "next.jsonl").await;
    finish_background_work(&stack).await;
}

#[tokio::test]
async fn stored_ids_are_known_in_either_form_of_their_accents() {
    let data = StoredData::load().await;
    let stack = data.open(&[]).await;
    let merchant = "reference,email,live_on,disbursement_frequency,minimum_monthly_fee\n\
        Caf?,,2024-01-01,DAILY,0";
    let orders = "id,merchant_reference,amount,created_at\n\
        caf?-1,Caf?,12.00,2024-01-22\nth?-2,Caf?,13.00,2024-05-22\n,Caf?,11.75,2024-02-03";
    let refund = "id,order_id,amount,created_at\nR-?,th?-2,1.00,2024-05-25";
    // The release took these two for different orders, and so they stay.
    for (accent, amount) in [("\u{e9}", "3.00"), ("e\u{301}", "4.00")] {
        let order = stack.admin.get(&format!("/v1/orders/r{accent}")).await.expect(200);
        assert_eq!(order["amount"], amount);
        for (kind, file) in [("merchants", merchant), ("orders", orders), ("refunds", refund)] {
            let import = stack.admin.import(kind, "", file.replace('?', accent)).await.expect(200);
            assert_eq!(import["duplicates"], file.lines().count() - 1, "{import}");
        }
    }
}

#[tokio::test]
async fn a_kill_during_a_migration_leaves_data_that_the_next_start_migrates() {
    let data = StoredData::load().await;
    for (service, database) in &data.0 {
        assert!(kill_while_migrating(service, database, "platform", "_platform_migrations").await);
        let own = format!("{service}-svc");
        let was_killed = kill_while_migrating(service, database, &own, "_sqlx_migrations").await;
        assert!(was_killed || *service == "auth", "{own} had nothing to migrate");
    }
    // With the release's endpoints file, as an operator may have kept it.
    let endpoints = recorded("endpoints.toml");
    let stack = data.open(&["--replicas", "2", "--endpoints", endpoints.to_str().unwrap()]).await;
    assert_same_answers(&stack, "answers.jsonl").await;
}

#[tokio::test]
async fn a_replica_of_the_release_is_cut_off_and_cannot_write_while_psql_can() {
    let data = StoredData::load().await;
    let replica = "remit%203f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b";
    let mut left_running = connect_as(replica, &data.0[1].1).await;
    let _stack = data.open(&[]).await;
    assert!(left_running.ping().await.is_err());

    // Each of the release's ways to pay, post, import or grant writes to one of these.
    let tables = [
        &["api_keys", "signing_keys"][..],
        &["accounts", "transactions", "entries"],
        &["merchants", "disbursements", "runs", "bank_files", "intakes", "audit_log"],
        &["imports"],
    ];
    for ((_, database), tables) in data.0.iter().zip(tables) {
        for application in [replica, "remit%20ledger%20writer", "psql"] {
            let mut connection = connect_as(application, database).await;
            for table in tables {
                let write = sqlx::query(AssertSqlSafe(format!("delete from {table} where false")));
                let refusal = write.execute(&mut connection).await.err();
                let is_fenced = refusal.is_some_and(|error| error.to_string().contains("upgraded"));
                assert_eq!(is_fenced, application != "psql", "{application} on {table}");
            }
        }
    }
}

#[tokio::test]
async fn data_of_a_format_too_new_is_refused_with_its_cause() {
    let database = Database::migrated(&auth_svc::MIGRATIONS).await;
    let advance = sqlx::query("update data_format set format = format + 2");
    advance.execute(&database.pool).await.unwrap();

    let mut replica = tokio::process::Command::from(serve("auth", &database));
    let ended = replica.kill_on_drop(true).output().await.unwrap();
    let message = String::from_utf8_lossy(&ended.stderr);
    assert!(!ended.status.success());
    assert!(message.contains("too new") && message.contains("Run a newer version"), "{message}");
}

#[tokio::test]
async fn its_months_close_with_each_payout_and_each_minimum_fee_in_its_own() {
    let data = StoredData::load().await;
    let stack = data.open(&[]).await;
    let admin = &stack.admin;
    let closed = admin.post("/v1/periods/2024-03/close", serde_json::json!({})).await.expect(200);
    assert_eq!(closed["months"], 3);

    let legs = admin.list("/v1/journal?to=2024-03-31").await;
    let payouts = admin.list("/v1/disbursements?to=2024-03-31").await;
    assert!(payouts.len() > 10);
    for payout in payouts {
        let message = format!("Disbursement {}", payout["reference"].as_str().unwrap());
        let own: Vec<_> = legs.iter().filter(|leg| leg["message"] == *message).collect();
        assert!(!own.is_empty() && own.iter().all(|leg| leg["date"] == payout["date"]), "{payout}");
    }
    // `cedar` is 27.15 short in January and 29.48 in February. Each is assessed in the month after.
    let months = admin.list("/v1/periods").await;
    let fees = months.iter().map(|month| &month["bookings"][0]["receivable_fees"]);
    assert_eq!(fees.collect::<Vec<_>>(), ["0.00", "27.15", "29.48"]);
    let bridge = admin.get("/v1/reports/revenue-bridge?year=2024").await.expect(200);
    assert_eq!(bridge["data"][0]["unexplained"], "0.00", "{bridge}");
    let at_bank = admin.list("/v1/journal?from=2024-05-01").await;
    let mut at_bank = at_bank.iter().filter(|leg| leg["account"] == "system:bank").peekable();
    assert!(at_bank.peek().is_some() && at_bank.all(|leg| leg["category"].is_string()));
    assert_eq!(admin.settled_verify().await["ok"], true);
}
