//! The documents as the stack hands them out, and who gets which.

use std::{
    fs,
    io::{Cursor, Read},
    path::Path,
    process::Command,
};

use serde_json::json;

use super::{Market, code, text};

/// The name and the content of each file.
fn unzip(zip: Vec<u8>) -> Vec<(String, Vec<u8>)> {
    let mut zip = zip::ZipArchive::new(Cursor::new(zip)).unwrap();
    let count = zip.len();
    let read = |index| {
        let (mut file, mut content) = (zip.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut content).unwrap();
        (file.name().unwrap().to_string(), content)
    };
    (0..count).map(read).collect()
}

/// The faults that `e2e/ubl/check.py` finds in the files of a folder.
fn ubl_faults(folder: &Path) -> String {
    let python = std::env::var_os("REMIT_UBL_PYTHON").expect("REMIT_UBL_PYTHON names a Python");
    let checked = Command::new(python)
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("ubl/check.py"))
        .args(folder.read_dir().unwrap().map(|file| file.unwrap().path()))
        .output()
        .unwrap();
    let faults = String::from_utf8(checked.stdout).unwrap();
    let errors = String::from_utf8_lossy(&checked.stderr);
    assert_eq!(checked.status.success(), faults.is_empty(), "{errors}");
    faults
}

#[tokio::test]
async fn every_kind_of_invoice_passes_en16931_and_one_cent_fails_it() {
    let greek = json!({
        "vat_category": "reverse_charge", "legal_name": "Γωνία <&> Α.Ε.", "country": "GR",
        "vat_id": "EL123456783",
    });
    let market = Market::with(&[
        ("reverse", greek),
        ("exempt", json!({"vat_category": "exempt"})),
        ("outside", json!({"vat_category": "out_of_scope", "country": "US", "vat_id": "12-345"})),
        ("refunded", json!({"vat_rate": "0.055", "fee": "10.00"})),
    ])
    .await;
    assert_eq!(market.issue().await["issued"], 5);
    market.step("INV-000001", "paid", json!({})).await.expect(200);
    for number in ["INV-000001", "INV-000005"] {
        market.step(number, "cancel", json!({"reason": "See ticket #123#"})).await.expect(200);
    }
    market.issue().await;

    let (right, wrong) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut all = String::new();
    let invoices = market.admin.list("/v1/invoices").await;
    for invoice in &invoices {
        let xml =
            market.admin.get(&format!("/v1/invoices/{}/xml", text(&invoice["id"]))).await.text();
        let name = format!("{}.xml", text(&invoice["number"]));
        // One cent more or less in the total with VAT.
        let last_digit = xml.find("</cbc:TaxInclusiveAmount>").unwrap() - 1;
        let mut changed = xml.clone().into_bytes();
        changed[last_digit] ^= 1;
        fs::write(right.path().join(&name), &xml).unwrap();
        fs::write(wrong.path().join(&name), changed).unwrap();
        all += &xml;
    }
    for kind in
        ["<cbc:ID>S<", "<cbc:ID>AE<", "<cbc:ID>E<", "<cbc:ID>O<", "<CreditNote ", "EL123456783"]
    {
        assert!(all.contains(kind), "no document has {kind}");
    }
    assert_eq!(ubl_faults(right.path()), "");
    let faults = ubl_faults(wrong.path());
    assert_eq!((invoices.len(), faults.matches("[BR-CO-15]").count()), (9, 9), "{faults}");
}

#[tokio::test]
async fn a_month_comes_as_one_zip_and_a_merchant_gets_only_its_own() {
    // More than are packed at once.
    let names: Vec<String> = (0..23).map(|n| format!("shop{n}")).collect();
    let shops: Vec<_> =
        names.iter().map(|name| (name.as_str(), json!({"vat_rate": "0.21"}))).collect();
    let market = Market::with(&shops).await;
    assert_eq!(code(&market.admin.get("/v1/invoice-archives/2024-03").await, 404), "no_invoices");
    market.issue().await;

    let files = unzip(market.admin.get("/v1/invoice-archives/2024-03").await.body);
    assert_eq!(files.len(), 48);
    for (name, content) in [&files[0], &files[47]] {
        let alone = market.admin.get(&format!("/v1/invoices/{}", name.replace('.', "/"))).await;
        assert_eq!((alone.status, &alone.body), (200, content), "{name}");
    }

    let ada = market.with_key(&market.new_key("merchant", "ada").await);
    let own = unzip(ada.get("/v1/invoice-archives/2024-03").await.body);
    assert_eq!(own, files[..2]);
    assert_eq!(ada.list("/v1/invoices").await, [market.invoice("INV-000001").await]);
    let payouts = market.admin.list("/v1/disbursements").await;
    let statement =
        |index: usize| format!("/v1/disbursements/{}/pdf", text(&payouts[index]["reference"]));
    assert!(ada.get(&statement(0)).await.body.starts_with(b"%PDF"));
    for path in ["", "/pdf", "/xml"].map(|end| format!("/v1/invoices/INV-000002{end}")) {
        ada.get(&path).await.expect(404);
    }
    ada.get(&statement(1)).await.expect(404);
    ada.get("/v1/invoices?merchant_reference=shop1").await.expect(404);
}

#[tokio::test]
async fn pdftotext_finds_every_order_in_a_long_statement_and_a_longer_one_is_refused() {
    let market = Market(crate::stack(&[]).await);
    let mut orders = "id,merchant_reference,amount,created_at\n".to_owned();
    for (shop, count) in [("long", 1100), ("longer", 25_000)] {
        market.add_shop(shop, json!({"legal_name": "Книжарница Ъгъл ЕООД"})).await;
        orders.extend((0..count).map(|n| format!("{shop}-{n},{shop},10.00,2024-03-04\n")));
    }
    market.admin.import("orders", "", orders).await.expect(200);
    market.admin.post("/v1/runs", json!({"through": "2024-03-05"})).await.expect(200);
    let payouts = market.admin.list("/v1/disbursements").await;
    let statement = async |index: usize| {
        market
            .admin
            .get(&format!("/v1/disbursements/{}/pdf", text(&payouts[index]["reference"])))
            .await
    };
    assert_eq!(code(&statement(1).await, 413), "statement_too_long");

    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, statement(0).await.body).unwrap();
    let read = Command::new("pdftotext").arg("-raw").arg(file.path()).arg("-").output().unwrap();
    let words = String::from_utf8(read.stdout).unwrap();
    assert_eq!(words.matches("Order long-").count(), 1100);
    assert!(words.contains("Книжарница Ъгъл ЕООД") && words.contains("10,989.05"), "{words}");
}
