//! Databases go back to an older point: one of them, or all four.

use std::{path::PathBuf, process::Command};

use local::postgres_binaries;
use serde_json::{Value, json};
use testkit::eventually;

use super::{IBAN, Office, codes, simple_bank::Bank, text};

struct Backup {
    service: &'static str,
    file: PathBuf,
}

impl Backup {
    async fn take(office: &Office, service: &'static str) -> Self {
        assert_eq!(office.complaints().await, "");
        let backup = Self { service, file: office.data_dir().join(format!("{service}.backup")) };
        assert!(backup.run(office, "pg_dump", &["--format=custom", "--file"]));
        backup
    }

    async fn restore(self, office: &Office) {
        assert_eq!(office.complaints().await, "");
        self.put_back(office).await;
    }

    async fn put_back(&self, office: &Office) {
        // It may lose a deadlock with the service's background work.
        let args = ["--clean", "--no-owner", "--single-transaction"];
        eventually("the restore", async || self.run(office, "pg_restore", &args).then_some(()))
            .await;
        office.kill(self.service).await;
        office.until_ready().await;
    }

    fn run(&self, office: &Office, program: &str, args: &[&str]) -> bool {
        let initdb = postgres_binaries(None).unwrap().join("initdb").canonicalize().unwrap();
        let mut command = Command::new(initdb.with_file_name(program));
        command.args(["--dbname", &office.database_url(self.service)]).args(args).arg(&self.file);
        command.status().unwrap().success()
    }
}

async fn repost(office: &Office) -> Value {
    office.admin.post("/v1/audit/repost", json!({})).await.expect(200)
}

/// The preview could not answer if it had to read the ledger's postings.
async fn expect_preview_without_postings(office: &Office) {
    assert_eq!(office.complaints().await, "");
    let mut gate = office.database("payment-svc").begin().await.unwrap();
    sqlx::query("lock table internal_legs").execute(&mut *gate).await.unwrap();
    office.preview(json!({})).await;
    gate.rollback().await.unwrap();
}

async fn confirm_restore(office: &Office) {
    let refused = office.create("too soon", json!({})).await;
    assert_eq!(refused.expect(409)["code"], "restored");
    let confirmed = office.admin.post("/v1/audit/confirm-restore", json!({})).await;
    assert_eq!(confirmed.expect(200)["restored"], true);
}

#[tokio::test]
async fn after_a_restore_of_everything_the_statements_tell_what_was_paid() {
    let office = Office::with_two_shops(&[]).await;
    let mut backups = Vec::new();
    for service in ["auth-svc", "disbursement-svc", "import-svc", "payment-svc"] {
        backups.push(Backup::take(&office, service).await);
    }
    let sell = async |day: &str, paid_on: &str| {
        for shop in ["ada", "bo"] {
            office.order(&format!("{shop} {day}"), shop, "10.00", day).await;
        }
        office.run(paid_on).await;
    };
    let mut bank = Bank::new(IBAN, "EUR");
    sell("2024-03-05", "2024-03-06").await;
    let combined = office.create("combined", json!({"combine": true})).await.expect(201);
    assert_eq!(combined["count"], 2);
    for transfer in bank.read(&office.download(&combined).await.text()).transfers {
        bank.debit(&transfer);
    }
    sell("2024-03-06", "2024-03-07").await;
    let batch = bank.read(&office.download(&office.file("batch").await).await.text());
    bank.debit_batch(&batch, &batch.transfers);
    assert_eq!(office.complaints().await, "");
    for backup in backups {
        backup.put_back(&office).await;
    }
    assert_eq!(office.statuses().await, ["pending", "pending"]);

    // The statement comes before the lost days have been run again.
    office.hear(&bank.statement()).await;
    confirm_restore(&office).await;
    assert_eq!(codes(&office.preview(json!({})).await["skipped"]), ["in_doubt"; 2]);
    sell("2024-03-05", "2024-03-06").await;
    sell("2024-03-06", "2024-03-07").await;
    assert_eq!(office.create("again", json!({})).await.expect(422)["code"], "nothing_to_pay");
    assert_eq!(office.admin.list("/v1/disbursements?status=paid").await.len(), 6);
    office.expect_owed(["0.00", "0.00"]).await;
}

#[tokio::test]
async fn an_older_ledger_fails_verify_until_a_repost() {
    let office = Office::with_two_shops(&[]).await;
    let backup = Backup::take(&office, "payment-svc").await;
    // More than a page of postings, so that the comparison has to turn pages on both sides.
    let days = jiff::civil::date(2024, 3, 5).series(jiff::Span::new().days(1)).take(600);
    let rows = days.map(|day| format!("a{day},ada,1.00,{day}\nb{day},bo,2.00,{day}\n"));
    let orders = format!("id,merchant_reference,amount,created_at\n{}", rows.collect::<String>());
    office.admin.import("orders", "", orders).await.expect(200);
    office.run("2025-11-01").await;
    let file = office.create("k", json!({"from": "2024-03-06", "to": "2025-11-01"})).await;
    assert_eq!(file.expect(201)["count"], 1200);
    backup.restore(&office).await;

    let complaints = office.complaints().await;
    assert!(complaints.contains("is missing from the ledger; and 2380 more"), "{complaints}");
    assert_eq!(office.create("other", json!({})).await.expect(409)["code"], "restored");
    assert_eq!(repost(&office).await, json!({"postings": 2400, "recovered": 0}));
    office.expect_owed(["19.99", "99.05"]).await;
    assert_eq!(repost(&office).await["postings"], 0);
    expect_preview_without_postings(&office).await;
}

#[tokio::test]
async fn as_many_postings_on_both_sides_are_not_taken_for_the_same_ones() {
    let office = Office::with_two_shops(&[]).await;
    expect_preview_without_postings(&office).await;
    let ledger = Backup::take(&office, "payment-svc").await;
    let early = Backup::take(&office, "disbursement-svc").await;
    let early = Backup { file: early.file.with_extension("early"), ..early };
    std::fs::rename(early.file.with_extension("backup"), &early.file).unwrap();
    office.order("a2", "ada", "10.00", "2024-03-05").await;
    office.run("2024-03-06").await;
    let late = Backup::take(&office, "disbursement-svc").await;

    // Both go back, and the same day is disbursed with another amount.
    ledger.put_back(&office).await;
    early.put_back(&office).await;
    office.order("a2", "ada", "11.00", "2024-03-05").await;
    office.run("2024-03-06").await;
    late.restore(&office).await;
    assert_eq!(codes(&office.preview(json!({})).await["skipped"]), ["ledger_ahead"; 2]);
}

#[tokio::test]
async fn older_disbursements_pay_nothing_twice_and_recover_from_the_ledger() {
    let office = Office::with_two_shops(&[]).await;
    let backup = Backup::take(&office, "disbursement-svc").await;
    office.settle(&office.file("cancelled").await, "cancel", json!({})).await.expect(200);
    let sell_again = async || {
        office.order("b2", "bo", "10.00", "2024-03-05").await;
        office.run("2024-03-06").await;
    };
    sell_again().await;
    office.download(&office.file("sent").await).await;
    let ada = office.disbursement("ada").await;
    office.send_back(&ada).await.expect(200);
    backup.restore(&office).await;

    let lacking = format!("bank-out:{} is in the ledger and unknown", text(&ada["end_to_end_id"]));
    assert!(office.complaints().await.contains(&lacking));
    sell_again().await;
    confirm_restore(&office).await;
    let refused = office.create("again", json!({})).await.expect(422);
    assert!(text(&refused["detail"]).contains("3 left out as ledger_ahead"), "{refused}");

    assert_eq!(repost(&office).await, json!({"postings": 0, "recovered": 8}));
    office.expect_owed(["19.99", "0.00"]).await;
    assert_eq!(office.disbursement("ada").await["status"], "returned");
    for file in office.admin.list("/v1/bank-files").await.iter().filter(|f| f["status"] == "sent") {
        office.download(file).await.expect(409);
        office.settle(file, "paid", json!({})).await.expect(200);
    }
    assert_eq!(office.disbursement("bo").await["status"], "paid");
    office.change_shop("ada", json!({"on_hold": false})).await;
    assert_eq!(office.file("again").await["total"], "19.99");
    office.expect_owed(["0.00", "0.00"]).await;
    expect_preview_without_postings(&office).await;
}

#[tokio::test]
async fn an_order_that_moves_to_another_day_after_a_restore_is_not_paid_twice() {
    let office = Office::with_two_shops(&[]).await;
    office.file("before").await;
    let backup = Backup::take(&office, "disbursement-svc").await;
    office.run("2024-03-08").await;
    office.order("late", "ada", "10.00", "2024-03-05").await;
    office.run("2024-03-09").await;
    office.file("lost").await;
    backup.restore(&office).await;

    // No longer late, it is disbursed on the 6th, under a reference that the ledger has not seen.
    office.order("late", "ada", "10.00", "2024-03-05").await;
    office.order("b2", "bo", "10.00", "2024-03-07").await;
    office.run("2024-03-09").await;
    assert_eq!(repost(&office).await["recovered"], 0);
    confirm_restore(&office).await;
    let file = office.file("after").await;
    assert_eq!(file["count"], 1);
    let skipped = &file["skipped"][0];
    assert_eq!([&skipped["date"], &skipped["code"]], ["2024-03-06", "ledger_ahead"]);
}

#[tokio::test]
async fn a_close_that_either_database_lost_comes_back_the_same() {
    let office = Office::with_two_shops(&[]).await;
    office.order("b2", "bo", "50.00", "2024-03-31").await;
    office.run("2024-03-31").await;
    let ledger = Backup::take(&office, "payment-svc").await;
    let disbursements = Backup::take(&office, "disbursement-svc").await;
    let close =
        async || office.admin.post("/v1/periods/2024-03/close", json!({})).await.expect(200);
    let march = async || office.admin.get("/v1/journal?to=2024-03-31&format=csv").await.text();
    close().await;
    let closed = march().await;
    assert!(closed.contains("system:accrued"));

    disbursements.restore(&office).await;
    assert!(office.complaints().await.contains("close:2024-03-1:sales:EUR"));
    close().await;
    assert_eq!(march().await, closed);

    ledger.restore(&office).await;
    assert!(office.complaints().await.contains("closed through 2024-03-31, and the ledger is not"));
    repost(&office).await;
    eventually("the lock", async || office.complaints().await.is_empty().then_some(())).await;
    assert_eq!(march().await, closed);
}
