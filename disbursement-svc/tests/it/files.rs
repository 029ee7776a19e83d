//! Files of orders that have ids, and of their refunds.

use proto::disbursement::{IntakeHeader, RefundRow, RefundRows, intake_request::Part};

use crate::harness::{Office, code, header, order_rows};

const SHOP: &str = "shop 2023-01-01 DAILY 0";

#[tokio::test]
async fn the_first_line_wins_and_a_dry_run_or_a_repeated_call_gives_the_same_answer() {
    let office = Office::with(&[SHOP]).await;
    office.order("known shop 5 2023-01-01").await.unwrap();
    let rows = order_rows(&[
        "000123 shop 10 2023-01-01",
        "123 shop 10.00 2023-01-01",
        "0123 shop 11 2023-01-01",
        "known shop 5 2023-01-01",
        "known shop 5 2023-01-02",
        "dollars shop 5 2023-01-01 USD",
        "euros shop 5 2023-01-01 EUR",
    ]);
    let dry = office.take(&IntakeHeader { dry_run: true, ..header("orders") }, rows.clone()).await;
    assert_eq!(code(office.get_order("123").await), "unknown_order");
    let file = header("orders");
    let (taken, twice) = tokio::join!(office.take(&file, rows.clone()), office.take(&file, rows));
    assert_eq!(taken.counts, (2, 2, 3));
    assert_eq!(taken.codes(), [(4, "conflict"), (6, "conflict"), (7, "currency_mismatch")]);
    assert_eq!([&dry, &twice], [&taken, &taken]);
    let order = office.get_order("123").await.unwrap();
    assert_eq!(
        (order.id.as_str(), order.line, order.import_id),
        ("000123", Some(2), Some(file.import_id))
    );
}

#[tokio::test]
async fn rows_that_stop_before_their_end_store_nothing() {
    let office = Office::with(&[SHOP]).await;
    let mut parts = order_rows(&["a shop 10 2023-01-01"]);
    parts.insert(0, Part::Header(header("orders")));
    assert_eq!(code(office.send(parts).await), "malformed_intake");
    assert_eq!(office.count("select count(*) from orders").await, 0);
}

#[tokio::test]
async fn large_files_find_known_ids_whether_they_lie_densely_or_thinly() {
    let office = Office::with(&[SHOP]).await;
    let file = |step: usize, amount: &str| -> Vec<String> {
        let row = |n| format!("{} shop {amount} 2023-01-01", n * 7919 % 63_000);
        (0..63_000).step_by(step).map(row).collect()
    };
    assert_eq!(office.import(&file(3, "1")).await.counts, (21_000, 0, 0));
    assert_eq!(office.import(&file(1, "1")).await.counts, (42_000, 21_000, 0));
    let changed = office.import(&file(3, "2")).await;
    assert_eq!(changed.counts, (0, 0, 21_000));
    assert!(changed.notes.iter().map(|note| note.line).eq(2..21_002));
    assert_eq!(office.run("2023-01-02").await.totals[0].gross, "63000.00");
}

#[tokio::test]
async fn a_refund_at_the_end_of_a_large_file_is_judged_by_those_at_its_start() {
    let office = Office::with(&[SHOP]).await;
    office.import(&["a shop 300 2023-01-01", "b shop 300 2023-01-01"]).await;
    let refund = |line: u32, id: u32, order: &str| RefundRow {
        line,
        id: id.to_string(),
        order_id: order.to_owned(),
        amount: "0.01".to_owned(),
        created_at: "2023-01-01".to_owned(),
        ..RefundRow::default()
    };
    let mut rows: Vec<_> = (2..30_003).map(|line| refund(line, line, "b")).collect();
    rows.extend([refund(30_003, 2, "b"), refund(30_004, 3, "a")]);
    let parts = rows.chunks(5000).map(|rows| Part::Refunds(RefundRows { rows: rows.to_vec() }));
    let taken = office.take(&header("refunds"), parts.collect()).await;
    assert_eq!(taken.counts, (30_000, 1, 2));
    assert_eq!(taken.codes(), [(30_002, "refund_exceeds_order"), (30_004, "conflict")]);
}

#[tokio::test]
async fn an_import_can_be_voided_until_an_order_is_paid_or_refunded() {
    let office = Office::with(&[SHOP]).await;
    let [wrong, paid, refunded] = [(); 3].map(|()| header("orders"));
    office.take(&wrong, order_rows(&["01 shop 999 2023-01-01", "- shop 9 2023-01-01"])).await;
    for _ in 0..2 {
        office.void(&wrong).await.unwrap();
    }
    let left = "select (select count(*) from orders) + (select count(*) from lot_lines)
                     + (select count(*) from lots) + (select count(*) from unpaid_lots)";
    assert_eq!(office.count(left).await, 0);

    office.take(&paid, order_rows(&["01 shop 10 2023-01-01", "b shop 10 2023-01-09"])).await;
    office.take(&refunded, order_rows(&["c shop 10 2023-01-09"])).await;
    office.refund("r c 1 2023-01-09").await.unwrap();
    assert_eq!(office.run("2023-01-02").await.totals[0].gross, "10.00");
    assert_eq!(code(office.void(&paid).await), "orders_paid");
    assert_eq!(code(office.void(&refunded).await), "orders_refunded");
    assert_eq!(code(office.void(&header("orders")).await), "unknown_import");
    assert_eq!(office.run("2023-01-10").await.totals[0].orders, 2);
}
