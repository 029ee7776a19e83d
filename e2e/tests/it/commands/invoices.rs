use serde_json::json;

use super::Shell;
use crate::invoices::Market;

#[tokio::test]
async fn a_month_is_invoiced_paid_and_corrected() {
    let market = Market::with(&[("undecided", json!({}))]).await;
    let shell = Shell::beside(&market);
    shell.ok("remit company set --payment-days 30 --iban ''").await;
    let company = shell.json("remit company").await;
    assert_eq!(
        json!([company["city"], company["payment_days"], company["iban"]]),
        json!(["Barcelona", 30, null])
    );

    shell.ok("remit invoices").await.says("No invoices");
    shell.ok("remit invoices issue 2024-03").await.prints("undecided").says("Skipped 1 merchant");
    shell.ok("remit invoices list --status open --merchant ada").await.prints("INV-000001");
    shell.ok("remit invoices receivables").await.prints("36.30");
    shell.ok("remit invoices vat --year 2024").await.prints("6.50");
    shell.ok("remit invoices pdf latest | sed -n 1p").await.prints("%PDF");
    shell.ok("remit invoices xml INV-000001").await.prints("<cbc:ID>INV-000001</cbc:ID>");
    shell.ok("remit invoices zip 2024-03 -o all.zip && head -c 2 all.zip").await.prints("PK");
    shell.ok("remit statement latest --pdf -o one.pdf && head -c 4 one.pdf").await.prints("%PDF");
    assert_eq!(shell.field("remit invoices paid latest --on today", "status").await, "paid");
    assert_eq!(shell.field("remit invoices unpaid latest", "status").await, "open");
    assert_eq!(
        shell.field("remit invoices cancel latest --reason Wrong", "kind").await,
        "credit_note"
    );
    assert_eq!(shell.field("remit invoices show INV-000001", "status").await, "cancelled");
}
