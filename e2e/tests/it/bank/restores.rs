//! One database goes back to an older point than the others.

use std::{path::PathBuf, process::Command};

use local::postgres_binaries;
use serde_json::{Value, json};
use testkit::eventually;

use super::{Office, text};

struct Backup {
    service: &'static str,
    file: PathBuf,
}

impl Backup {
    async fn take(office: &Office, service: &'static str) -> Self {
        assert_eq!(office.complaints().await, "");
        let backup = Self { service, file: office.data_dir().join("backup") };
        assert!(backup.run(office, "pg_dump", &["--format=custom", "--file"]));
        backup
    }

    async fn restore(self, office: &Office) {
        assert_eq!(office.complaints().await, "");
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
    assert_eq!(repost(&office).await, json!({"postings": 2400, "recovered": 0}));
    office.expect_owed(["19.99", "99.05"]).await;
    assert_eq!(repost(&office).await["postings"], 0);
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
    office.file("sent").await;
    let ada = office.disbursement("ada").await;
    office.send_back(&ada).await.expect(200);
    backup.restore(&office).await;

    let lacking = format!("bank-out:{} is in the ledger and unknown", text(&ada["end_to_end_id"]));
    assert!(office.complaints().await.contains(&lacking));
    sell_again().await;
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
    let file = office.file("after").await;
    assert_eq!(file["count"], 1);
    let skipped = &file["skipped"][0];
    assert_eq!([&skipped["date"], &skipped["code"]], ["2024-03-06", "ledger_ahead"]);
}
