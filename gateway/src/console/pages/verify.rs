//! Checks the books and their seals, gives digests, and accepts repairs by hand.

use proto::{common::AuditDigest, disbursement::Verification};

use super::prelude::*;
use crate::seals;

const PATH: &str = "/console/verify";
const REPAIRS: &str = "/console/verify/repairs";
const DATABASES: &[(&str, &str)] =
    &[("disbursement", "Payout"), ("payment", "Payment"), ("auth", "Auth"), ("import", "Import")];

pub fn routes() -> Vec<Route> {
    vec![
        get(PATH, offer),
        post(PATH, verify),
        get("/console/verify/digest", digest),
        post(REPAIRS, accept_repair),
    ]
}

#[derive(Template)]
#[template(path = "verify.html")]
struct VerifyPage<'a> {
    context: &'a Context,
    verification: Option<Verification>,
    digest: Option<AuditDigest>,
    repair: Option<Form>,
}

impl<'a> VerifyPage<'a> {
    fn new(context: &'a Context) -> Self {
        let repair = Form::new("Accept a repair by hand", REPAIRS.to_owned(), "Accept the record")
            .explained(
                "Only for a record that was changed in the database on purpose. Verify then takes \
                 it as it is now, the audit log shows it, and every earlier digest fails.",
            )
            .with(Input::choice("Database", "database", DATABASES))
            .with(Input::text("Table", "table").required().hint("As verify names it"))
            .with(Input::text("Record", "record").required().hint("As verify names it"))
            .with(Input::text("Reason", "reason").required().wide())
            .dangerous();
        let repair = context.offer("accept_repair", repair);
        Self { context, verification: None, digest: None, repair }
    }
}

/// Verifying reads every row, so opening the page does not start it.
async fn offer(context: Context) -> Page {
    context.permit("verify").await?;
    context.show(VerifyPage::new(&context))
}

async fn verify(context: Context) -> Page {
    let session = context.permit("verify").await?;
    let digest = given(&context.typed("digest"));
    let verification = context.attempt(seals::verify(&session, digest.as_deref()).await);
    context.show(VerifyPage { verification, ..VerifyPage::new(&context) })
}

async fn digest(context: Context) -> Page {
    let session = context.permit("get_digest").await?;
    let digest = context.attempt(seals::digest(&session).await);
    context.show(VerifyPage { digest, ..VerifyPage::new(&context) })
}

async fn accept_repair(context: Context) -> Page {
    let session = context.permit("accept_repair").await?;
    let accepted = async { seals::accept_repair(&session, context.request(&[])?).await };
    match context.attempt(accepted.await) {
        Some(_) => go_to(&Notice::RepairAccepted.at(PATH)),
        None => context.show(VerifyPage::new(&context)),
    }
}
