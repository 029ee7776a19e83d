//! Causes the types of event that audit/cases.rs does not. It goes on from where those cases end.

use std::process::Command;

use disbursement_svc::{
    journal::Journal,
    payouts::{
        runs::Runner,
        schedule::{self, DailyRun},
    },
};
use local::postgres_binaries;
use platform::{events::Events, identity::Caller};
use serde_json::{Value, json};
use testkit::{Stack, eventually};

use super::{
    Endpoint,
    receiver::{Answer, Receiver},
};
use crate::{
    audit::cases::{IBAN, march, merchant, order, text},
    bank::simple_bank::{Bank, reject},
};

pub async fn all(stack: &Stack) {
    failed_import(stack).await;
    rejected_and_recovered_files(stack).await;
    troubled_runs(stack).await;
    disabled_endpoint(stack).await;
    until_listed(stack, "audit.digest").await;
}

async fn until_listed(stack: &Stack, kind: &str) {
    let path = format!("/v1/events?type={kind}");
    eventually(kind, async || stack.admin.list(&path).await.pop()).await;
}

async fn failed_import(stack: &Stack) {
    stack.admin.import("bank-statements", "", "<Document><BkToCstmrStmt>").await.expect(422);
}

async fn rejected_and_recovered_files(stack: &Stack) {
    let admin = &stack.admin;
    let send = async |key| -> Value {
        let file = admin.post_once("/v1/bank-files", key, march()).await.expect(201);
        admin.get(&format!("/v1/bank-files/{}/xml", text(&file["id"]))).await.text().into()
    };
    admin.post("/v1/merchants", merchant("cy")).await.expect(201);
    admin.post("/v1/orders", order("c1", "cy", "2024-03-05")).await.expect(201);
    let run = json!({"through": "2024-03-06", "merchant_reference": "cy"});
    admin.post("/v1/runs", run).await.expect(200);
    let sent = Bank::new(IBAN, "EUR").read(text(&send("rejected").await));
    admin.import("bank-statements", "", reject(&sent, None, "FF01")).await.expect(200);

    admin.settled_verify().await;
    // Today's digest went out before there was an endpoint. The restart below sends it again.
    let database = stack.database("disbursement-svc");
    let forget = "delete from daily_digests; delete from events where type = 'audit.digest'";
    sqlx::raw_sql(forget).execute(&database).await.unwrap();
    database.close().await;
    assert!(run_on_backup(stack, "pg_dump", &["--format=custom", "--file"]));
    send("lost").await;
    let cursor = admin.get("/v1/events?limit=1000").await.expect(200)["resume_cursor"].take();
    // It may lose a deadlock with the service's background work.
    let restore = ["--clean", "--no-owner", "--single-transaction"];
    eventually("the restore", async || run_on_backup(stack, "pg_restore", &restore).then_some(()))
        .await;
    restart(stack, "disbursement-svc").await;
    admin.post("/v1/audit/repost", json!({})).await.expect(200);

    // The cursor is from a time that the restore has undone, and still skips nothing.
    let since = admin.list(&format!("/v1/events?cursor={}", text(&cursor))).await;
    assert!(since.iter().any(|event| event["type"] == "bank_file.recovered"), "{since:#?}");
}

/// Kills a service. What it was sending is then due at once, and not when its lease ends.
pub async fn restart(stack: &Stack, service: &str) {
    stack.kill(service).await;
    stack.until_ready().await;
    let database = stack.database("disbursement-svc");
    let end_leases = "update webhook_deliveries set due_at = now() where status = 'pending'";
    sqlx::query(end_leases).execute(&database).await.unwrap();
}

fn run_on_backup(stack: &Stack, program: &str, args: &[&str]) -> bool {
    let initdb = postgres_binaries(None).unwrap().join("initdb").canonicalize().unwrap();
    let mut command = Command::new(initdb.with_file_name(program));
    command.args(["--dbname", &stack.database_url("disbursement-svc")]).args(args);
    command.arg(stack.data_dir().join("backup")).status().unwrap().success()
}

async fn troubled_runs(stack: &Stack) {
    let admin = &stack.admin;
    let mut behind = merchant("behind");
    behind["live_on"] = "2022-01-01".into();
    admin.post("/v1/merchants", behind).await.expect(201);
    let too_much = "id,merchant_reference,amount,created_at\n\
                    x,behind,10000000000000.00,2022-01-01\n\
                    y,behind,10000000000000.00,2022-01-02\n";
    admin.import("orders", "", too_much).await.expect(200);
    // Both orders then fall into one payout, which is too large.
    let weekly = json!({"disbursement_frequency": "WEEKLY"});
    admin.request("PATCH", "/v1/merchants/behind").json(&weekly).send().await.expect(200);
    let run = json!({"through": "2022-01-08", "merchant_reference": "behind"});
    admin.post("/v1/runs", run).await.expect(200);

    // The schedule's own tick, on a clock by which the second day's run starts two hours late.
    let pool = stack.database("disbursement-svc");
    let ledger = stack.channel("payment-svc", Caller::service("disbursement-svc"));
    let runner = Runner::new(pool.clone(), Events::default(), Journal::new(pool, ledger));
    let daily_run = DailyRun { run_at: jiff::civil::time(7, 0, 0, 0) };
    for now in ["2024-03-07T07:00:00Z", "2024-03-08T09:00:00Z"] {
        schedule::tick(&runner, daily_run, now.parse().unwrap()).await.unwrap();
    }
    until_listed(stack, "merchant.needs_run").await;
}

async fn disabled_endpoint(stack: &Stack) {
    let gone = Receiver::answering(Answer::Status(410)).await;
    Endpoint::add(stack, &gone.url, &[]).await.post(stack, "test", json!({})).await;
    until_listed(stack, "webhook_endpoint.disabled").await;
}
