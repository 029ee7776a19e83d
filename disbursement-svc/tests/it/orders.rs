use futures::future::join_all;
use platform::input::today;
use proto::disbursement::{IntakeHeader, RefundRow, RefundRows, intake_request::Part};
use rules::calendar::add_days;

use crate::harness::{Office, code, header};

const SHOP: &str = "shop 2023-01-01 DAILY 0";

#[tokio::test]
async fn an_order_sent_again_is_a_repeat_and_a_changed_one_a_conflict() {
    let office = Office::with(&[SHOP, "other 2023-01-01 DAILY 0"]).await;
    assert!(!office.order("007 shop 10.00 2023-01-01T23:30:00-02:00").await.unwrap().repeated);
    let again = office.order("7 SHOP 10 2023-01-02").await.unwrap();
    assert_eq!((again.repeated, again.order.unwrap().id.as_str()), (true, "007"));
    for changed in ["7 shop 11 2023-01-02", "7 shop 10 2023-01-03", "7 other 10 2023-01-02"] {
        assert_eq!(code(office.order(changed).await), "conflict", "{changed}");
    }
    office.run("2023-01-03").await;
    let reference = office.get_order("07").await.unwrap().disbursement_reference.unwrap();
    assert_eq!(reference, office.disbursements(None).await[0].reference);
    assert!(
        reference.len() <= 20 && reference.bytes().all(|b| matches!(b, b'0'..=b'9' | b'A'..=b'Z'))
    );
}

#[tokio::test]
async fn a_bad_order_is_refused_alike_by_api_and_in_a_file() {
    let office = Office::with(&[SHOP]).await;
    let too_far = format!("f shop 1 {}", add_days(today(), 9));
    let cases = [
        ("a nobody 1 2023-01-01", "unknown_merchant"),
        ("b shop 0 2023-01-01", "invalid_amount"),
        ("c shop -5 2023-01-01", "invalid_amount"),
        ("d shop 1.005 2023-01-01", "invalid_amount"),
        ("e shop 10000000000000.01 2023-01-01", "invalid_amount"),
        (&too_far, "future_date"),
        ("g shop 1 1899-12-31", "invalid_date"),
        ("1.23E+11 shop 1 2023-01-01", "damaged_id"),
        ("nul\0 shop 1 2023-01-01", "invalid_text"),
    ];
    for (row, expected) in cases {
        assert_eq!(code(office.order(row).await), expected, "{row}");
    }
    let taken = office.import(&cases.map(|(row, _)| row)).await;
    assert_eq!(taken.codes(), (2..).zip(cases.map(|(_, code)| code)).collect::<Vec<_>>());
    office.order(&format!("464366128e55 shop 1 {}", add_days(today(), 7))).await.unwrap();
    assert_eq!(code(office.get_order("nul\0").await), "unknown_order");
}

#[tokio::test]
async fn twenty_refunds_at_once_never_pass_their_order() {
    let office = Office::with(&[SHOP]).await;
    office.order("a shop 100.00 2023-01-05").await.unwrap();
    assert_eq!(code(office.refund("r a 100.01 2023-01-05").await), "refund_exceeds_order");
    assert_eq!(code(office.refund("r a 1 2023-01-04").await), "refund_before_order");
    let rows: Vec<_> = (0..20).map(|n| format!("r{n} a 30.00 2023-01-06")).collect();
    let answers = join_all(rows.iter().map(|row| office.refund(row))).await;
    let refusals: Vec<_> = answers.into_iter().filter(Result::is_err).map(code).collect();
    assert_eq!(refusals, ["refund_exceeds_order"; 17]);
    assert_eq!(office.get_order("a").await.unwrap().refunded, "90.00");
}

#[tokio::test]
async fn a_file_of_refunds_is_decided_line_by_line() {
    let office = Office::with(&[SHOP]).await;
    office.import(&["a shop 100 2023-01-01", "b shop 100 2023-01-01"]).await;
    let row = |(line, (id, order_id, amount)): (u32, (&str, &str, &str))| RefundRow {
        line,
        id: id.into(),
        merchant_reference: String::new(),
        order_id: order_id.into(),
        amount: amount.into(),
        created_at: "2023-01-02".into(),
        currencies: String::new(),
    };
    let rows = [
        ("r1", "a", "60"),
        ("r1", "a", "60.00"),
        ("r1", "b", "60"),
        ("r2", "a", "41"),
        ("r3", "a", "40"),
        ("r4", "z", "1"),
    ];
    let parts = || vec![Part::Refunds(RefundRows { rows: (2..).zip(rows).map(row).collect() })];
    let dry = office.take(&IntakeHeader { dry_run: true, ..header("refunds") }, parts()).await;
    let taken = office.take(&header("refunds"), parts()).await;
    assert_eq!(taken.counts, (2, 1, 3));
    assert_eq!(taken.codes(), [(4, "conflict"), (5, "refund_exceeds_order"), (7, "unknown_order")]);
    assert_eq!(dry, taken);
    let again = office.refund("r3 a 40 2023-01-02").await.unwrap();
    assert_eq!((again.repeated, again.refund.unwrap().line), (true, Some(6)));
}

#[tokio::test]
async fn an_order_that_would_take_its_payout_past_the_limit_is_refused_when_it_arrives() {
    let office = Office::with(&["shop 2023-01-01 WEEKLY 0", "other 2023-01-01 DAILY 0"]).await;
    office.order("large shop 9999999999999.99 2023-01-02").await.unwrap();
    let cents = ["a", "b", "c", "d"].map(|id| format!("{id} shop 0.01 2023-01-03"));
    let answers = futures::future::join_all(cents.iter().map(|row| office.order(row))).await;
    let refused: Vec<_> = answers.into_iter().filter(Result::is_err).map(code).collect();
    assert_eq!(refused, ["amount_too_large"; 3]);
    assert!(office.order("large shop 9999999999999.99 2023-01-02").await.unwrap().repeated);

    let file = [
        "e shop 0.01 2023-01-07",
        "next_week shop 0.01 2023-01-08",
        "f other 0.01 2023-01-02",
        "g other 10000000000000 2023-01-02",
        "h other 10000000000000 2023-01-03",
    ];
    let taken = office.import(&file).await;
    assert_eq!(taken.codes(), [(2, "amount_too_large"), (5, "amount_too_large")]);
    assert!(taken.notes[0].detail.contains("2023-01-08"), "{taken:?}");

    office.cancel("large", "2023-01-07").await.unwrap();
    office.order("e shop 0.01 2023-01-07").await.unwrap();
    assert_eq!(office.run("2023-01-15").await.disbursements, 4);
}
