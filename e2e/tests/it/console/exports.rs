//! Importing as a conversation: see how the file was read, put that right, save it, confirm.

use serde_json::json;
use testkit::ADMIN_KEY;

use super::{
    MARKUP, Visitor, location,
    work::{finished, upload_with},
};
use crate::files::cases::{case_file, stack_with_shops};

#[tokio::test]
async fn an_export_is_known_by_its_columns_and_needs_only_its_merchant() {
    let stack = stack_with_shops().await;
    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let file = String::from_utf8(case_file("shopify.csv")).unwrap();
    let form = [("kind", "orders"), ("profile", "auto"), ("merchant", "")];
    let (page, path) = finished(&admin, &upload_with(&admin, &form, "a.csv", &file).await).await;
    assert!(
        page.contains("<strong>shopify</strong>") && page.contains("name the merchant"),
        "{page}"
    );

    let again = admin.post(&format!("{path}/check"), &[("merchant", "shop")]).await;
    let (page, path) = finished(&admin, &again).await;
    for shown in ["€245.90", "€100.00", "#1005", "3 skipped rows", "Lineitem name", "Import 3 rows"]
    {
        assert!(page.contains(shown), "{shown}: {page}");
    }
    assert!(admin.page(&format!("{path}/skipped.csv")).await.contains("not_kept"));
    let (_, path) = finished(&admin, &admin.post(&format!("{path}/confirm"), &[]).await).await;
    stack.admin.get("/v1/orders/shop:%231001").await.expect(200);

    stack.admin.import("orders", "profile=shopify&merchant=shop", file).await.expect(200);
    assert_eq!(admin.post(&format!("{path}/void"), &[]).await.status, 409);
    location(&admin.post(&format!("{path}/void"), &[("confirm", "true")]).await);
    stack.admin.get("/v1/orders/shop:%231001").await.expect(404);
}

#[tokio::test]
async fn an_unknown_file_is_mapped_by_hand_and_the_next_one_is_not() {
    let stack = stack_with_shops().await;
    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let file = format!(
        "Bon;Datum;Zeit;Betrag;Art;{MARKUP}\n\
         1;15.04.2026;00:30;12,-;Verkauf;x\n2;15.04.2026;09:00;7,50;Probe;x\n"
    );
    let form = [("kind", "orders"), ("profile", "auto"), ("merchant", "shop")];
    let (page, path) = finished(&admin, &upload_with(&admin, &form, "a.csv", &file).await).await;
    assert!(
        page.contains(r#"<option value="Betrag" selected>"#) && !page.contains(MARKUP),
        "{page}"
    );

    let mapping = [
        ("column.id", "Bon"),
        ("column.merchant_reference", ""),
        ("column.created_at", "Datum"),
        ("time_column", "Zeit"),
        ("column.amount", "Betrag"),
        ("column.refunded", ""),
        ("merchant", "shop"),
        ("ids", "global"),
        ("keep_column", "Art"),
        ("keep_values", "verkauf"),
        ("timezone", "Europe/Berlin"),
    ];
    let (page, path) =
        finished(&admin, &admin.post(&format!("{path}/check"), &mapping).await).await;
    assert!(page.contains("€12.00") && page.contains("2026-04-14"), "{page}");

    location(&admin.post(&format!("{path}/profile"), &[("name", "till")]).await);
    let saved = stack.admin.get("/v1/import-profiles/till").await.expect(200);
    let expected = json!({
        "column.id": "Bon", "column.created_at": "Datum,Zeit", "column.amount": "Betrag",
        "keep.Art": "verkauf", "timezone": "Europe/Berlin",
    });
    assert_eq!(saved["options"], expected);
    let (page, _) = finished(&admin, &upload_with(&admin, &form, "b.csv", &file).await).await;
    assert!(page.contains("<strong>till</strong>") && page.contains("Import 1 row<"), "{page}");

    assert!(admin.page("/console/imports").await.contains("keep.Art=verkauf"));
    location(&admin.post("/console/import-profiles/delete", &[("name", "till")]).await);
    stack.admin.get("/v1/import-profiles/till").await.expect(404);
}
