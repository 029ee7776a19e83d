//! The demo's company, who its shops are, and the invoices of the closed months.

use proto::disbursement::{IssuedInvoices, MerchantList, PeriodList};
use reqwest::{Method, StatusCode};
use serde_json::json;

use crate::{
    api::{Api, Request, get, post},
    output::counted,
    samples,
    session::Session,
};

/// It is in another country, so it accounts for the VAT itself.
const GREEK_SHOP: &str = "marigold_market";

/// Before the run, so that payouts take VAT. What the user has entered since stays.
pub async fn describe_the_parties(api: &Api) -> anyhow::Result<()> {
    if api.unless(&[StatusCode::NOT_FOUND], get(&["company"])).await?.is_some() {
        return Ok(());
    }
    let merchants: MerchantList = api.call(get(&["merchants"])).await?;
    for (number, merchant) in (1..).zip(&merchants.data) {
        let details = if merchant.reference == GREEK_SHOP {
            json!({
                "legal_name": "Κατιφές Εμπορική Α.Ε.", "street": "Οδός Παραδείγματος 12",
                "postcode": "10563", "city": "Αθήνα", "country": "GR", "vat_id": "EL000000001",
                "vat_category": "reverse_charge",
            })
        } else {
            json!({
                "legal_name": format!("{} S.L.", merchant.name()),
                "street": format!("Calle del Ejemplo {number}"), "postcode": "28004",
                "city": "Madrid", "country": "ES", "vat_id": format!("ESB{number:08}"),
                "vat_rate": "0.21",
            })
        };
        api.send(Request::new(Method::PATCH, &["merchants", &merchant.reference]).with(details))
            .await?;
    }
    let company = json!({
        "name": "Remit Demo S.L.", "street": "Carrer de l'Exemple 1", "postcode": "08005",
        "city": "Barcelona", "country": "ES", "vat_id": "ESB00000000",
        "email": "billing@example.com", "iban": samples::iban(9_999),
    });
    api.send(Request::new(Method::PUT, &["company"]).with(company)).await?;
    Ok(())
}

pub async fn issue(session: &mut Session) -> anyhow::Result<()> {
    let api = &session.api;
    let mut issued = 0;
    for period in api.call::<PeriodList>(get(&["periods"])).await?.data {
        let request = post(&["invoices"]).with(json!({"month": period.month}));
        // Refused where the user has reopened the month, or has restored a backup.
        if let Some(answer) = api.unless(&[StatusCode::CONFLICT], request).await? {
            issued += answer.json::<IssuedInvoices>().await?.issued;
        }
    }
    Ok(session
        .out
        .line(format!("Issued {} for the closed months", counted(issued, "new invoice")))?)
}
