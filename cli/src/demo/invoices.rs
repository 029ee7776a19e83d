//! The demo's company, who its shops are, and the invoices of the latest closed month.

use jiff::{ToSpan, civil::Date};
use proto::disbursement::{IssuedInvoices, MerchantList};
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

pub async fn issue(session: &mut Session, today: Date) -> anyhow::Result<()> {
    let month = today.saturating_sub(1.month()).strftime("%Y-%m").to_string();
    let request = post(&["invoices"]).with(json!({"month": month}));
    // Refused where the user's own changes have kept the month from closing.
    let Some(answer) = session.api.unless(&[StatusCode::CONFLICT], request).await? else {
        return Ok(());
    };
    let issued = counted(answer.json::<IssuedInvoices>().await?.issued, "new invoice");
    Ok(session.out.line(format!("Issued {issued} for {month}"))?)
}
