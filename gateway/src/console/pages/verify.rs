//! Checks that the ledger and the disbursements agree.

use askama::Template;
use axum::{Router, routing::get};
use proto::{common::Empty, disbursement::Verification};

use crate::console::{Page, format, visit::Visit};

pub fn routes() -> Router {
    Router::new().route("/console/verify", get(offer).post(verify))
}

#[derive(Template)]
#[template(path = "verify.html")]
struct VerifyPage<'a> {
    visit: &'a Visit,
    verification: Option<Verification>,
}

/// Verifying reads every row, so opening the page does not start it.
async fn offer(visit: Visit) -> Page {
    visit.permit("verify").await?;
    visit.show(VerifyPage { visit: &visit, verification: None })
}

async fn verify(visit: Visit) -> Page {
    let mut client = visit.permit("verify").await?.books();
    let verification = visit.attempt(client.verify(Empty {}).await);
    visit.show(VerifyPage { visit: &visit, verification })
}
