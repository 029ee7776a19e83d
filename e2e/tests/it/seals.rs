//! Tamper evidence, through a whole stack and with psql, as an auditor would try it.

mod digests;
mod edits;
mod tables;

use std::process::Stdio;

use local::postgres_binaries;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use testkit::{Database, Stack};
use tokio::process::Command;

const IBAN: &str = "DE89370400440532013000";
const OTHER_IBAN: &str = "NL91ABNA0417164300";
const DATABASES: [&str; 4] = ["auth", "payment", "disbursement", "import"];

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// A stack with some of everything that decides who is paid what, or who may act.
async fn busy_stack(args: &[&str]) -> Stack {
    let stack = crate::stack(args).await;
    add_keys(&stack).await;
    add_transfers(&stack).await;
    add_payouts(&stack).await;
    add_collections(&stack).await;
    assert_eq!(complaints(&stack, None).await, "");
    stack
}

async fn add_keys(stack: &Stack) {
    stack.new_key("operator", "otto").await;
    let key = json!({"role": "admin", "subject": "gone"});
    let key = stack.admin.post("/v1/api-keys", key).await.expect(201);
    let revoke = stack.admin.request("DELETE", &format!("/v1/api-keys/{}", text(&key["id"])));
    assert_eq!(revoke.send().await.status, 204);
}

async fn add_transfers(stack: &Stack) {
    let admin = &stack.admin;
    for (id, currency) in [("alice", "EUR"), ("bob", "EUR"), ("yen", "JPY")] {
        admin.post("/v1/accounts", json!({"id": id, "currency": currency})).await.expect(201);
    }
    let deposit = json!({"amount": "900"});
    admin.post_once("/v1/accounts/alice/deposits", "deposit", deposit).await.expect(201);
    for (request_id, is_pending) in [("rent", false), ("aside", true)] {
        let transfer = json!({
            "sender_id": "alice", "recipient_id": "bob", "amount": "5", "currency": "EUR",
            "message": "Für März", "pending": is_pending,
        });
        admin.post_once("/v1/transfers", request_id, transfer).await.expect(201);
    }
    let rates = json!({"base": "EUR", "rates": {"JPY": "186.750"}});
    admin.request("PUT", "/v1/rates").json(&rates).send().await.expect(200);
    let quote = |amount| json!({"sender_id": "alice", "recipient_id": "yen", "amount": amount});
    let paid = admin.post("/v1/quotes", quote("100")).await.expect(201);
    let pay = format!("/v1/quotes/{}/pay", text(&paid["id"]));
    admin.post_once(&pay, "convert", json!({})).await.expect(201);
    admin.post("/v1/quotes", quote("7")).await.expect(201);
}

async fn add_payouts(stack: &Stack) {
    let admin = &stack.admin;
    for reference in ["ada", "bo"] {
        let merchant = json!({
            "reference": reference, "live_on": "2024-03-01", "disbursement_frequency": "DAILY",
            "minimum_monthly_fee": "0", "iban": IBAN,
        });
        admin.post("/v1/merchants", merchant).await.expect(201);
    }
    let orders = "id,merchant_reference,amount,created_at\n\
        a1,ada,20.19,2024-03-04\n007,ada,3,2024-03-04\nb1,bo,100,2024-03-04\n";
    admin.import("orders", "", orders).await.expect(200);
    admin.post("/v1/runs", json!({"through": "2024-03-05", "backfill": true})).await.expect(200);
    let file =
        json!({"from": "2024-03-01", "to": "2024-03-31", "debtor_name": "R", "debtor_iban": IBAN});
    admin.post_once("/v1/bank-files", "march", file).await.expect(201);

    let refund = json!({"id": "r1", "order_id": "b1", "amount": "50", "created_at": "2024-03-09"});
    admin.post("/v1/refunds", refund).await.expect(201);
    let plan = json!({
        "merchant_reference": "ada", "effective_from": "2099-01-01",
        "tiers": [{"from": "0", "rate": "0.02"}],
    });
    admin.post("/v1/plans", plan).await.expect(201);
    change_merchant(stack, "bo", json!({"on_hold": true})).await;
}

async fn add_collections(stack: &Stack) {
    let hash = hex::encode(Sha256::digest("shop-keypayer-key55171000000064.40"));
    let file = format!(
        "ReceivedUTC,MerchantId,MerchantName,MerchantPubKey,PayerId,PayerPubKey,DebitPermissionId,\
         DueUTC,DueEpoc,Currency,Amount,SHA256\n\
         2024-03-01T09:00:00Z,1,Shop,shop-key,02,payer-key,55,2024-03-09T16:00:00Z,1710000000,GBP,\
         64.40,{hash}\n"
    );
    let import = stack.admin.import("collections", "", file).await.expect(200);
    assert_eq!(import["accepted"], 1, "{import}");
}

async fn change_merchant(stack: &Stack, reference: &str, changes: Value) {
    let path = format!("/v1/merchants/{reference}");
    stack.admin.request("PATCH", &path).json(&changes).send().await.expect(200);
}

async fn digest(stack: &Stack) -> String {
    text(&stack.admin.get("/v1/audit/digest").await.expect(200)["digest"]).to_owned()
}

/// The checks that fail, each with its detail.
async fn complaints(stack: &Stack, digest: Option<&str>) -> String {
    let verification = match digest {
        Some(digest) => {
            stack.admin.get(&format!("/v1/audit/verify?digest={digest}")).await.expect(200)
        }
        None => stack.admin.settled_verify().await,
    };
    let failed = verification["checks"].as_array().unwrap().iter().filter(|it| it["ok"] != true);
    let lines: Vec<_> = failed
        .map(|check| format!("{}: {}", text(&check["name"]), text(&check["detail"])))
        .collect();
    assert_eq!(verification["ok"], lines.is_empty());
    lines.join("\n")
}

fn postgres_program(name: &str) -> Command {
    Command::new(postgres_binaries(None).unwrap().join(name))
}

/// Runs statements through the service's own URL, and gives what they print.
async fn psql(stack: &Stack, database: &str, sql: &str) -> String {
    let mut psql = postgres_program("psql");
    psql.args(["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--command", sql]);
    let ended = psql.arg(stack.database_url(&format!("{database}-svc"))).output().await.unwrap();
    assert!(ended.status.success(), "{sql}: {}", String::from_utf8_lossy(&ended.stderr));
    String::from_utf8(ended.stdout).unwrap().trim().to_owned()
}

/// A dump of the database, restored on another server.
async fn restored_copy(stack: &Stack, database: &str) -> Database {
    let (copy, dump) = (Database::new().await, tempfile::NamedTempFile::new().unwrap());
    let mut save = postgres_program("pg_dump");
    save.args(["--format=custom", "--file"]).arg(dump.path());
    save.arg(stack.database_url(&format!("{database}-svc")));
    let mut restore = postgres_program("pg_restore");
    restore.args(["--no-owner", "--single-transaction", "--dbname", &copy.url]).arg(dump.path());
    for mut step in [save, restore] {
        assert!(step.stdin(Stdio::null()).status().await.unwrap().success());
    }
    copy
}
