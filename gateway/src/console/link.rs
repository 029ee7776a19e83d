//! The addresses of records' pages.

use askama::filters::urlencode_strict;
use serde::Serialize;

macro_rules! records {
    ($($name:ident => $folder:literal,)*) => {
        $(pub fn $name(id: &str) -> String {
            let Ok(segment) = urlencode_strict(id);
            format!("/console/{}/{segment}", $folder)
        })*
    };
}

records! {
    account => "accounts",
    adjustment => "adjustments",
    approval => "approvals",
    bank_entry => "bank-statements/entries",
    bank_file => "bank-files",
    disbursement => "disbursements",
    import => "imports",
    invoice => "invoices",
    merchant => "merchants",
    order => "orders",
    pending_transfer => "pending-transfers",
    refund => "refunds",
    run => "runs",
    webhook_endpoint => "events/endpoints",
}

pub fn prices(merchant_reference: &str) -> String {
    merchant(merchant_reference) + "/plans"
}

/// `query` is a flat struct or a list of pairs, both of which can always be encoded.
pub fn with_query(path: &str, query: &impl Serialize) -> String {
    match serde_urlencoded::to_string(query).unwrap_or_default().as_str() {
        "" => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}
