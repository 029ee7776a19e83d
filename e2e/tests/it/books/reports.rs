//! Cover, the sellers' figures, and an opening balance in the reconciliation.

use serde_json::json;

use super::{Books, IBAN, fields, statement_with_a_fee};

#[tokio::test]
async fn cover_sets_claims_without_debts_against_the_last_statement() {
    let books = Books::new().await;
    books.paying_account().await;
    books.shop("ada", "2024-03-01", json!({"reserve_rate": "0.1", "reserve_days": 90})).await;
    books.shop("bo", "2024-03-01", json!({})).await;
    books.order("ada", "400.00", "2024-03-04").await;
    books.order("ada", "200.00", "2024-03-06").await;
    books.adjust("bo", "fee", "-30.00", "2024-03-04").await;
    books.run("2024-03-31").await;
    books.admin.import("bank-statements", "", statement_with_a_fee("2024-03-06")).await.expect(200);

    let cover = books.rows("/v1/reports/cover?as_of=2024-03-06").await.remove(0);
    assert_eq!(
        fields(&cover, "unsent reserves debts upcoming owed needed bank_balance surplus"),
        ["356.60", "40.00", "30.00", "198.10", "564.70", "594.70", "498.00", "-96.70"]
    );
    assert!(books.rows("/v1/reports/cover?as_of=2024-03-05").await[0]["surplus"].is_null());

    // Sending a file makes the bank's old balance cover no more than it did.
    let before = books.rows("/v1/reports/cover").await.remove(0);
    let file =
        json!({"from": "2024-03-01", "to": "2024-03-31", "debtor_name": "R", "debtor_iban": IBAN});
    books.admin.post_once("/v1/bank-files", "file", file).await.expect(201);
    let after = books.rows("/v1/reports/cover").await.remove(0);
    assert_eq!((&after["in_transit"], &after["surplus"]), (&before["unsent"], &before["surplus"]));

    let legs = json!([
        {"account": "system:bank", "category": IBAN, "debit": "500.00"},
        {"account": "system:opening", "credit": "500.00"},
    ]);
    let entry = json!({"date": "2024-03-01", "currency": "EUR", "reason": "Opening", "legs": legs});
    books.admin.post_once("/v1/journal", "opening", entry).await.expect(201);
    let report = books.admin.get("/v1/reports/reconciliation?as_of=2024-03-06").await.expect(200);
    assert_eq!(fields(&report, "book_balance difference unexplained"), ["500.00", "-2.00", "0.00"]);
}

#[tokio::test]
async fn sellers_have_their_quarters_and_what_they_lack() {
    let books = Books::new().await;
    let identity = json!({
        "legal_name": "Ada BV", "street": "Dam 1", "postcode": "1012", "city": "Amsterdam",
        "country": "NL", "tax_country": "NL", "registration_number": "123", "vat_rate": "0.21",
    });
    books.shop("ada", "2024-03-01", identity).await;
    books.shop("idle", "2024-03-01", json!({})).await;
    for day in ["2024-03-04", "2024-03-31", "2024-05-01", "2024-12-31"] {
        books.order("ada", "100.00", day).await;
    }
    let refund =
        json!({"id": "r", "order_id": "ada-2024-03-04", "amount": 30, "created_at": "2024-04-02"});
    books.admin.post("/v1/refunds", refund).await.expect(201);
    books.adjust("ada", "fee", "-5.00", "2024-05-01").await;
    books.adjust("ada", "goodwill", "7.00", "2024-05-01").await;
    books.run("2025-01-01").await;

    let sellers = books.rows("/v1/reports/sellers?year=2024").await;
    let [ada] = sellers.as_slice() else { panic!("{sellers:?}") };
    assert_eq!(["q1_orders", "q2_orders", "q4_orders", "orders"].map(|it| &ada[it]), [1, 2, 0, 3]);
    assert_eq!(
        fields(ada, "q1_fees q1_credited q2_fees q2_credited q3_credited credited legal_name"),
        ["0.95", "99.05", "6.90", "163.10", "0.00", "262.15", "Ada BV"]
    );
    assert_eq!(ada["missing"], json!(["tax_id"]));
    assert_eq!(books.rows("/v1/reports/sellers?year=2025").await[0]["q1_orders"], 1);
    books.admin.get("/v1/reports/sellers?year=1").await.expect(400);
}
