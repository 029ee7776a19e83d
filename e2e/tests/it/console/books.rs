//! Closing a month in the console, and reading its books.

use serde_json::json;
use testkit::ADMIN_KEY;

use super::{MARKUP, Visitor, location};

#[tokio::test]
async fn an_admin_previews_closes_reads_and_reopens_a_month() {
    let stack = crate::stack(&[]).await;
    let shop = json!({
        "reference": "ada", "live_on": "2024-03-01", "disbursement_frequency": "DAILY",
        "minimum_monthly_fee": "10", "legal_name": MARKUP,
    });
    stack.admin.post("/v1/merchants", shop).await.expect(201);
    let order =
        json!({"id": "1", "merchant_reference": "ada", "amount": 100, "created_at": "2024-03-04"});
    stack.admin.post("/v1/orders", order).await.expect(201);
    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let close = async |preview| {
        admin.post("/console/books/close", &[("month", "2024-03"), ("preview", preview)]).await
    };
    assert!(close("true").await.text().contains("Merchants not run: run the payouts"));
    close("").await.expect(409);
    stack
        .admin
        .post("/v1/runs", json!({"through": "2024-03-31", "backfill": true}))
        .await
        .expect(200);

    let entry = [
        ("request_id", "opening"),
        ("date", "2024-03-01"),
        ("currency", "EUR"),
        ("amount", "1.234,50"),
        ("debit", "system:bank"),
        ("credit", "system:opening"),
        ("reason", MARKUP),
    ];
    location(&admin.post("/console/books/journal", &entry).await);
    location(
        &admin.post("/console/books/codes", &[("account", "merchant:*"), ("code", "K-1600")]).await,
    );
    let preview = close("true").await.text();
    assert!(preview.contains("would close 1 month") && preview.contains("€9.05"), "{preview}");
    assert!(admin.page(&location(&close("").await)).await.contains("March 2024"));

    for (page, shows) in [
        ("journal", "K-1600"),
        ("journal?summary=true", "€1,234.50"),
        ("journal.txt", "K-1600  99.05 EUR"),
        ("trial-balance?as_of=2024-03-31", "€9.05"),
        ("balances?merchant=ada", "€99.05"),
        ("cover", "€99.05"),
        ("revenue?year=2024", "€0.95"),
        ("sellers?year=2024", "€99.05"),
        ("sellers.csv?year=2024", "q1_credited"),
    ] {
        let text = admin.page(&format!("/console/books/{page}")).await;
        assert!(text.contains(shows), "{page}: {text}");
        assert!(page.contains('.') || !text.contains(MARKUP), "{page}");
    }

    let operator = Visitor::sign_in(&stack, &stack.new_key("operator", "otto").await).await;
    assert!(!operator.page("/console/books").await.contains("Reopen"));
    let month = [("month", "2024-03")];
    operator.post("/console/books/reopen", &month).await.expect(403);
    let reopened = admin.page(&location(&admin.post("/console/books/reopen", &month).await)).await;
    assert!(reopened.contains("No month is closed yet"));
}
