//! The demo's accountant, who sets account codes and closes the months that have ended.

use jiff::{ToSpan, civil::Date};
use proto::{disbursement::PeriodList, payment::AccountCodes};
use reqwest::{Method, StatusCode};
use serde_json::json;

use crate::{
    api::{Api, Request, get, post},
    output::progress,
    session::Session,
};

const CODES: [(&str, Option<&str>, &str); 8] = [
    ("system:bank", None, "1000"),
    ("system:clearing", None, "1100"),
    ("system:receivable", None, "1300"),
    ("merchant:*", None, "1600"),
    ("system:vat", None, "1700"),
    ("system:revenue", None, "4900"),
    ("system:revenue", Some("commission"), "4000"),
    ("system:revenue", Some("minimum_fee"), "4100"),
];

pub async fn close(session: &mut Session, today: Date) -> anyhow::Result<()> {
    let api = &session.api;
    set_codes(api).await?;
    let last = today.first_of_month().saturating_sub(1.month());
    let newest = get(&["periods"]).with(json!({"limit": 1, "newest_first": true}));
    let mut month = match api.call::<PeriodList>(newest).await?.data.first() {
        Some(closed) => format!("{}-01", closed.month).parse::<Date>()?.saturating_add(1.month()),
        None => last,
    };
    let spinner = progress("Closing the months", None);
    let mut closed_through = None;
    while month <= last {
        let name = month.strftime("%Y-%m").to_string();
        // Refused where the user has left something open, which is theirs to settle.
        let close = post(&["periods", &name, "close"]);
        if api.unless(&[StatusCode::CONFLICT], close).await?.is_none() {
            break;
        }
        closed_through = Some(name);
        month = month.saturating_add(1.month());
    }
    drop(spinner);
    if let Some(name) = closed_through {
        session.out.line(format!("Closed the books through {name}"))?;
    }
    Ok(())
}

/// Unless the user has set some.
async fn set_codes(api: &Api) -> anyhow::Result<()> {
    if api.call::<AccountCodes>(get(&["account-codes"])).await?.codes.is_empty() {
        let code = |(account, category, code)| json!({"account": account, "category": category, "code": code});
        let codes = json!({"codes": CODES.map(code)});
        api.send(Request::new(Method::PUT, &["account-codes"]).with(codes)).await?;
    }
    Ok(())
}
