//! Checks that the ledger and the disbursements agree.

use proto::{common::Empty, disbursement::Verification, rpc::books};

use super::prelude::*;

pub fn routes() -> Vec<Route> {
    vec![get("/console/verify", offer), post("/console/verify", verify)]
}

#[derive(Template)]
#[template(path = "verify.html")]
struct VerifyPage<'a> {
    context: &'a Context,
    verification: Option<Verification>,
}

/// Verifying reads every row, so opening the page does not start it.
async fn offer(context: Context) -> Page {
    context.permit("verify").await?;
    context.show(VerifyPage { context: &context, verification: None })
}

async fn verify(context: Context) -> Page {
    context.permit("verify").await?;
    let verification = context.attempt(context.call(books::VERIFY, Empty {}).await);
    context.show(VerifyPage { context: &context, verification })
}
