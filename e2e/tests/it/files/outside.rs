//! Public data sets, against the totals that were worked out for them elsewhere.

use std::{fs, path::Path, process::Command};

use testkit::{Stack, shared_data};

use super::{counts, fields, import, path, run_through};
use crate::stack;

fn outside(name: &str) -> String {
    fs::read_to_string(shared_data().join("data").join(name)).unwrap()
}

async fn assert_forecast(stack: &Stack, expected: &Path) {
    let forecast = stack.admin.get("/v1/forecast").await.expect(200);
    let found = fields(forecast["data"].as_array().unwrap(), &["day", "merchant", "amount"]);
    let expected = fs::read_to_string(expected).unwrap().replace(',', " ");
    assert_eq!(found, expected.lines().skip(1).collect::<Vec<_>>());
}

#[tokio::test]
#[ignore = "needs the outside data"]
async fn outside_data_collections_give_their_forecast() {
    let stack = stack(&[]).await;
    let saved = outside("collections/spreadsheet-25.csv");
    let saved = stack.admin.import("collections", "dry_run=true", saved).await.expect(200);
    assert_eq!(counts(&saved), [25, 25, 0, 0]);
    let real = import(&stack, "collections", outside("collections/real-44.csv")).await;
    assert_eq!(counts(&real), [44, 44, 0, 0]);
    assert_forecast(&stack, &shared_data().join("data/collections/real-44.forecast.csv")).await;
}

#[tokio::test]
#[ignore = "needs the outside data"]
async fn outside_data_of_130_000_collections_has_three_damaged_rows() {
    let (stack, folder) = (stack(&[]).await, tempfile::tempdir().unwrap());
    let made = Command::new(shared_data().join("tools/make-data")).arg(folder.path()).output();
    assert!(made.unwrap().status.success());
    let file = fs::read(folder.path().join("collections.csv")).unwrap();
    let import = import(&stack, "collections", file).await;
    assert_eq!(counts(&import), [130_000, 129_997, 0, 3]);
    assert_eq!(
        fields(&stack.admin.list(&path(&import, "/errors")).await, &["line", "code"]),
        ["32502 wrong_column_count", "65002 wrong_column_count", "97502 invalid_date"]
    );
    assert_forecast(&stack, &folder.path().join("collections.forecast.csv")).await;
}

#[tokio::test]
#[ignore = "needs the outside data"]
async fn outside_data_saved_again_adds_nothing() {
    let stack = stack(&[]).await;
    import(&stack, "merchants", outside("sequra/merchants.csv")).await;
    let us_dates = import(&stack, "merchants", outside("sequra/merchants-us-dates.csv")).await;
    assert_eq!(counts(&us_dates), [50, 0, 50, 0]);

    let orders = outside("sequra/orders-39k.csv");
    assert_eq!(counts(&import(&stack, "orders", orders.clone()).await), [39_603, 39_603, 0, 0]);
    let without_zeros: String = (orders.split_inclusive('\n'))
        .map(|line| match line.split(';').next().unwrap().parse::<u64>() {
            Ok(_) => line.trim_start_matches('0'),
            Err(_) => line,
        })
        .collect();
    assert!(without_zeros.len() < orders.len());
    assert_eq!(counts(&import(&stack, "orders", without_zeros).await), [39_603, 0, 39_603, 0]);
}

#[tokio::test]
#[ignore = "needs the outside data"]
async fn outside_data_without_ids_keeps_its_twins_once() {
    let stack = stack(&[]).await;
    import(&stack, "merchants", outside("sequra/merchants-no-id.csv")).await;
    let orders = outside("sequra/orders-no-id-8k.csv");
    assert_eq!(counts(&import(&stack, "orders", orders.clone()).await), [8012, 8012, 0, 0]);
    let saved_again = format!("\u{feff}{orders}").replace(';', "\t").replace('.', ",");
    for again in [orders, saved_again] {
        let again = import(&stack, "orders", again).await;
        assert_eq!(counts(&again), [8012, 0, 8012, 0]);
        assert!(stack.admin.list(&path(&again, "/warnings")).await.is_empty());
    }
    run_through(&stack, "2023-03-07").await;
    let report = stack.admin.get("/v1/reports/yearly").await.expect(200);
    #[rustfmt::skip]
    let columns =
        ["year", "disbursements", "amount_disbursed", "order_fees", "monthly_fees", "monthly_fees_amount"];
    assert_eq!(
        fields(report["data"].as_array().unwrap(), &columns),
        ["2022 0 0.00 0.00 68 1485.00", "2023 34 138676.86 1401.06 62 1347.99"]
    );
}
