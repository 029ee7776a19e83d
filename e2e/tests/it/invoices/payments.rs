//! An invoice is paid once, whether a person or the bank says so.

use serde_json::{Value, json};

use super::{IBAN, Market, code, fields, text};
use crate::bank::simple_bank::Bank;

/// `ada` and `bo` each owe 36.30, on INV-000001 and INV-000002.
async fn two_open_invoices() -> (Market, Bank) {
    let bo = json!({"vat_rate": "0.21", "minimum_monthly_fee": "30", "live_on": "2024-02-01"});
    let market = Market::with(&[("bo", bo)]).await;
    let account = json!({"name": "Harbour", "currency": "EUR", "scheme": "sepa", "iban": IBAN});
    market.admin.post("/v1/paying-accounts", account).await.expect(201);
    market.issue().await;
    (market, Bank::new(IBAN, "EUR"))
}

impl Market {
    /// Imports a booking, and gives its entry.
    async fn hear(&self, bank: &mut Bank, amount: i64, text: &str) -> Value {
        let import = self.admin.import("bank-statements", "", bank.book_other(amount, text)).await;
        assert_eq!(import.expect(200)["status"], "completed");
        self.admin.list("/v1/bank-entries").await.pop().unwrap()
    }

    async fn explain(&self, entry: &Value, invoice: &str) -> testkit::Reply {
        let path = format!("/v1/bank-entries/{}/explain", text(&entry["id"]));
        self.admin.post(&path, json!({"kind": "invoice", "invoice": invoice})).await
    }

    async fn unexplain(&self, entry: &Value) {
        let path = format!("/v1/bank-entries/{}/unexplain", text(&entry["id"]));
        self.admin.post(&path, json!({})).await.expect(200);
    }

    async fn standing(&self, number: &str) -> String {
        fields(&self.invoice(number).await, "status outstanding")
    }
}

#[tokio::test]
async fn the_banks_entry_takes_the_place_of_a_persons_word() {
    let (market, mut bank) = two_open_invoices().await;
    let tomorrow = json!({"paid_on": platform::input::today().tomorrow().unwrap()});
    market.step("INV-000001", "paid", tomorrow).await.expect(422);
    for _ in 0..2 {
        let paid = market.step("INV-000001", "paid", json!({"paid_on": "2024-04-05"})).await;
        assert_eq!(fields(&paid.expect(200), "status paid_on due"), "paid 2024-04-05 36.30");
    }
    assert_eq!(market.receivable().await, 3630);
    assert_eq!(market.admin.list("/v1/reports/receivables?as_of=2024-04-04").await.len(), 2);
    market.step("INV-000001", "unpaid", json!({})).await.expect(200);
    assert_eq!(market.receivable().await, 7260);
    market.step("INV-000001", "paid", json!({})).await.expect(200);

    let entry = market.hear(&mut bank, 3630, "your inv 000001, thanks").await;
    assert_eq!(fields(&entry["explanation"], "kind invoice"), "invoice INV-000001");
    assert_eq!((market.receivable().await, market.balance("system:bank").await), (3630, -3630));
    assert_eq!(
        code(&market.step("INV-000001", "unpaid", json!({})).await, 409),
        "paid_by_bank_entry"
    );
    let paid_twice = market.hear(&mut bank, 3630, "INV-000001 again").await;
    assert_eq!(paid_twice["status"], "unmatched");
    market.explain(&paid_twice, "INV-000001").await.expect(422);

    market.unexplain(&entry).await;
    assert_eq!(market.standing("INV-000001").await, "open 36.30");
    assert_eq!((market.receivable().await, market.balance("system:bank").await), (7260, 0));
}

#[tokio::test]
async fn an_entry_pays_part_of_one_invoice_or_all_of_several() {
    let (market, mut bank) = two_open_invoices().await;
    let part = market.hear(&mut bank, 1000, "INV-000001").await;
    let money_out = market.hear(&mut bank, -3630, "INV-000002").await;
    assert_eq!([&part["status"], &money_out["status"]], ["unmatched"; 2]);
    market.explain(&money_out, "INV-000002").await.expect(422);
    market.explain(&part, "INV-000001, INV-000002").await.expect(422);
    assert_eq!(code(&market.explain(&part, "INV-000009").await, 404), "unknown_invoice");
    for name in ["inv-000001", text(&market.invoice("INV-000001").await["id"])] {
        market.explain(&part, name).await.expect(200);
    }
    assert_eq!(market.standing("INV-000001").await, "open 26.30");

    let rest = market.hear(&mut bank, 6260, "INV-000001 and INV-000002").await;
    assert_eq!(rest["explanation"]["invoice"], "INV-000001, INV-000002");
    assert_eq!(market.standing("INV-000002").await, "paid 0.00");
    assert_eq!(market.receivable().await, 0);

    market.step("INV-000002", "cancel", json!({"reason": "Wrong street"})).await.expect(200);
    market.issue().await;
    market.unexplain(&rest).await;
    assert_eq!(market.standing("INV-000004").await, "open 36.30");
    assert_eq!(market.receivable().await, 6260);
}
