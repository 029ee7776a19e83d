//! Public files whose right answers were worked out elsewhere.

use std::{collections::BTreeSet, fs, process::Command};

use testkit::{Client, Stack, shared_data};

use super::{backfill, fields};
use crate::stack;

fn shared(name: &str) -> Vec<u8> {
    fs::read(shared_data().join("data/sequra").join(name)).unwrap()
}

async fn with_merchants(file: &str) -> Stack {
    let stack = stack(&[]).await;
    let import = stack.admin.import("merchants", "", shared(file)).await.expect(200);
    assert_eq!(import["rejected"], 0, "{import}");
    stack
}

async fn import_orders(client: &Client, file: Vec<u8>) -> String {
    fields(&client.import("orders", "", file).await.expect(200), "accepted duplicates rejected")
}

async fn yearly_report(client: &Client) -> Vec<String> {
    let columns = "year disbursements amount_disbursed order_fees monthly_fees monthly_fees_amount";
    let report = client.get("/v1/reports/yearly").await.expect(200);
    report["data"].as_array().unwrap().iter().map(|row| fields(row, columns)).collect()
}

#[tokio::test]
#[ignore = "needs the outside data"]
async fn real_orders_give_the_expected_report_and_a_second_time_changes_nothing() {
    let stack = with_merchants("merchants.csv").await;
    let expected =
        ["2022 93 46918.17 473.98 72 1772.22", "2023 333 7463596.81 66936.40 325 7922.68"];
    for (counts, made) in [("39603 0 0", "426 397"), ("0 39603 0", "0 0")] {
        assert_eq!(import_orders(&stack.admin, shared("orders-39k.csv")).await, counts);
        let run = backfill(&stack.admin, "2023-11-14").await;
        assert_eq!(fields(&run, "disbursements monthly_fees"), made);
        assert_eq!(yearly_report(&stack.admin).await, expected);
    }
}

#[tokio::test]
#[ignore = "needs the outside data"]
async fn orders_without_ids_keep_their_twins_and_give_the_expected_report() {
    let stack = with_merchants("merchants-no-id.csv").await;
    for counts in ["8012 0 0", "0 8012 0"] {
        assert_eq!(import_orders(&stack.admin, shared("orders-no-id-8k.csv")).await, counts);
    }
    backfill(&stack.admin, "2023-03-07").await;
    let expected = ["2022 0 0.00 0.00 68 1485.00", "2023 34 138676.86 1401.06 62 1347.99"];
    assert_eq!(yearly_report(&stack.admin).await, expected);
}

#[tokio::test]
#[ignore = "needs the outside data"]
async fn the_full_size_orders_give_every_published_payout() {
    let folder = tempfile::tempdir().unwrap();
    let made = Command::new(shared_data().join("tools/make-data")).arg(folder.path()).status();
    assert!(made.unwrap().success());
    let stack = with_merchants("merchants.csv").await;
    let orders = fs::read(folder.path().join("orders.csv")).unwrap();
    assert_eq!(import_orders(&stack.admin, orders).await, "1309023 0 0");
    backfill(&stack.admin, "2023-11-14").await;
    let expected = [
        "2022 1509 36929320.27 333677.15 31 565.16",
        "2023 10391 188564599.51 1709260.98 105 1747.56",
    ];
    assert_eq!(yearly_report(&stack.admin).await, expected);

    let published = String::from_utf8(shared("payouts-full.csv")).unwrap();
    let payout = |row: &str| {
        let [merchant, _, _, date, count, gross, fees] = row.split(';').collect::<Vec<_>>()[..]
        else {
            panic!("not a payout: {row}")
        };
        let euros = |cents: &str| money::Currency::EUR.format(cents.parse::<i64>().unwrap());
        format!("{merchant} {date} {count} {} {}", euros(gross), euros(fees))
    };
    let published: BTreeSet<_> = published.lines().skip(1).map(payout).collect();
    let ours = stack.admin.list("/v1/disbursements").await;
    assert_eq!((ours.len(), published.len()), (11_900, 11_900));
    let columns = "merchant_reference date order_count gross fees";
    let ours: BTreeSet<_> = ours.iter().map(|row| fields(row, columns)).collect();
    assert_eq!(published.symmetric_difference(&ours).next(), None);
    assert_eq!(stack.admin.settled_verify().await["ok"], true);
}
