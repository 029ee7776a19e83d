//! Where staff get a merchant a link to sign in with.

use proto::{
    common::Empty,
    disbursement::{Merchant, NewSignInLink, SignInLink},
    rpc::{merchant_sign_in, merchants, sign_in_links},
};

use super::prelude::*;

const PAGE: &str = "/console/merchants/{reference}/sign-in-link";

pub fn routes() -> Vec<Route> {
    vec![get(PAGE, open), post(PAGE, make)]
}

#[derive(Template)]
#[template(path = "sign_in_link.html")]
struct LinkPage<'a> {
    context: &'a Context,
    merchant: Merchant,
    has_mail: bool,
    made: Option<SignInLink>,
}

impl LinkPage<'_> {
    /// With no public URL set, a link to copy is at the address that this person uses.
    fn whole(&self, url: &str) -> String {
        let origin = if url.starts_with('/') { self.context.origin.as_str() } else { "" };
        format!("{origin}{url}")
    }
}

async fn open(context: Context) -> Page {
    show(context, None).await
}

async fn make(context: Context) -> Page {
    let asked =
        NewSignInLink { reference: context.id(), mail: Some(context.typed("mail") == "true") };
    let made = context.attempt(context.call(sign_in_links::CREATE_SIGN_IN_LINK, asked).await);
    show(context, made).await
}

async fn show(context: Context, made: Option<SignInLink>) -> Page {
    let merchant = context.call(merchants::GET_MERCHANT, context.record_id()).await?;
    let session = context.permit("get_merchant").await?;
    let has_mail = session.call(merchant_sign_in::GET_MAIL_SETUP, Empty {}).await?.is_set;
    context.show(LinkPage { context: &context, merchant, has_mail, made })
}
