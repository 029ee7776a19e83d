//! Links with which a merchant signs in to the console, once each. Only their hashes are stored.

mod grpc;
mod store;

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use platform::{
    Result,
    approvals::{Approvals, Kind},
    audit::Entry,
    error::Refusal,
    grpc::Upstream,
    identity::Caller,
    input,
    secret::Secret,
};
use proto::{
    auth::{MerchantSession, sessions_client::SessionsClient},
    disbursement::SignInLink,
};
use serde_json::json;
use sha2::{Digest, Sha256};
use sqlx::{PgConnection, PgPool};

use self::store::Link;
use crate::{
    merchants::{self, Merchant, email_setters},
    outbox::{self, Letter, one_line},
};

const PAGE: &str = "/console/sign-in/link";
/// A link from staff may come on a Friday evening. One that was asked for is waited for.
const FROM_STAFF_MINUTES: i32 = 3 * 24 * 60;
const ASKED_FOR_MINUTES: i32 = 15;
/// For one address, in the time that such a link lasts.
const MAX_REQUESTS: i32 = 3;
const MAX_MERCHANTS_OF_AN_ADDRESS: i64 = 20;
const TIDY_EVERY: Duration = Duration::from_secs(60);

/// Cheap to clone.
#[derive(Clone)]
pub struct SignIn {
    pub pool: PgPool,
    pub approvals: Approvals,
    /// It makes the sessions.
    pub auth: Option<Upstream>,
    /// With no slash at its end. Empty if it is not set.
    pub public_url: String,
    pub has_mail: bool,
}

impl SignIn {
    /// Whoever copies a link could use it, so its session counts as them too.
    async fn make_to_copy(&self, caller: &Caller, reference: &str) -> Result<SignInLink> {
        self.auth()?;
        let mut transaction = self.pool.begin().await?;
        let merchant = merchants::get(&mut *transaction, reference).await?;
        let also_counts_as = caller.person().names().to_vec();
        let link = Link { merchant_id: merchant.id, mailed_to: None, also_counts_as };
        let (secret, expires_at) = issue(&mut transaction, &link, FROM_STAFF_MINUTES).await?;
        let entry = Entry::new("sign_in_link.created", &merchant.terms.reference);
        let entry = entry.detail("to copy").after(&json!({"expires_at": expires_at}));
        entry.record(&mut transaction, caller).await?;
        transaction.commit().await?;
        Ok(SignInLink {
            merchant_reference: merchant.terms.reference,
            url: Some(self.url_of(&secret)),
            expires_at: Some(expires_at.to_string()),
            mailed_to: None,
        })
    }

    async fn mail_for_staff(&self, caller: &Caller, reference: &str) -> Result<SignInLink> {
        let mut transaction = self.pool.begin().await?;
        let merchant = merchants::get(&mut *transaction, reference).await?;
        self.require_mail()?;
        let (reference, email) = (&merchant.terms.reference, &merchant.terms.email);
        if email.is_empty() {
            let detail = format!("{reference} has no email address; give it one, or copy a link");
            return Err(Refusal::by_rule("no_email", detail).into());
        }
        let letter = letter(&merchant, FROM_STAFF_MINUTES, "3 days");
        outbox::queue(&mut transaction, &[letter]).await?;
        let entry = Entry::new("sign_in_link.mailed", reference).detail(format!("to {email}"));
        entry.after(&json!({"mailed_to": email})).record(&mut transaction, caller).await?;
        transaction.commit().await?;
        Ok(SignInLink {
            merchant_reference: reference.clone(),
            mailed_to: Some(email.clone()),
            ..SignInLink::default()
        })
    }

    /// An address that no merchant has gets the same answers and limit, after the same statements.
    async fn ask(&self, email: &str) -> Result<()> {
        self.require_mail()?;
        let email = input::email(input::id("email", email.trim(), 254)?)?;
        let mut transaction = self.pool.begin().await?;
        let address = hash(&email.to_lowercase());
        if store::count_request(&mut transaction, &address, ASKED_FOR_MINUTES).await? > MAX_REQUESTS
        {
            let detail = format!(
                "a link was asked for {MAX_REQUESTS} times for this address; look in your mail, \
                 or ask again in {ASKED_FOR_MINUTES} minutes"
            );
            return Err(Refusal::too_fast("too_many_requests", detail).into());
        }
        let ids =
            store::merchants_with(&mut transaction, email, MAX_MERCHANTS_OF_AN_ADDRESS).await?;
        let found = merchants::store::by_ids(&mut transaction, &ids).await?;
        let lasts = format!("{ASKED_FOR_MINUTES} minutes");
        let letters: Vec<Letter> =
            found.iter().map(|merchant| letter(merchant, ASKED_FOR_MINUTES, &lasts)).collect();
        outbox::queue(&mut transaction, &letters).await?;
        Ok(transaction.commit().await?)
    }

    /// The secret for a mail that is about to go. None if the merchant has since left that address.
    pub async fn make_to_mail(&self, id: i32, to: &str, minutes: i32) -> Result<Option<Secret>> {
        let mut connection = self.pool.acquire().await?;
        let found = merchants::store::by_ids(&mut connection, &[id]).await?.pop();
        let Some(merchant) = found.filter(|merchant| merchant.terms.email == to) else {
            return Ok(None);
        };
        // Where bank details need no second person, the admin who added the merchants may well be
        // the only one, and could change those details alone anyway.
        let is_strict = self.approvals.requires(Kind::BankDetails);
        let setter = email_setters::store::find(&mut *connection, &merchant.key).await?;
        let setter = setter.filter(|setter| setter.is_change || is_strict);
        let also_counts_as = setter.map(|setter| setter.counts_as).unwrap_or_default();
        let link = Link { merchant_id: id, mailed_to: Some(to.to_owned()), also_counts_as };
        Ok(Some(issue(&mut connection, &link, minutes).await?.0))
    }

    /// The secret is in the query, which no log holds.
    pub fn url_of(&self, secret: &Secret) -> String {
        format!("{}{PAGE}?token={}", self.public_url, secret.expose())
    }

    /// Gives the reference of the merchant that it is for.
    async fn check(&self, secret: &str) -> Result<String> {
        let mut connection = self.pool.acquire().await?;
        let link = store::find(&mut connection, &hash(secret)).await?.ok_or_else(spent)?;
        owner(&mut connection, &link).await
    }

    /// Gives the session's token. If none can be made just now, the link stays good.
    async fn redeem(&self, secret: &str) -> Result<String> {
        let mut transaction = self.pool.begin().await?;
        let link = store::take(&mut transaction, &hash(secret)).await?.ok_or_else(spent)?;
        let merchant_reference = owner(&mut transaction, &link).await?;
        let session = MerchantSession { merchant_reference, also_counts_as: link.also_counts_as };
        let mut sessions = SessionsClient::new(self.auth()?.clone());
        let token = sessions.start_merchant_session(session).await?.into_inner();
        transaction.commit().await?;
        Ok(token.access_token)
    }

    pub async fn tidy_forever(self) {
        loop {
            tokio::time::sleep(TIDY_EVERY).await;
            if let Err(error) = store::delete_expired(&self.pool, ASKED_FOR_MINUTES).await {
                tracing::warn!(%error, "expired sign-in links could not be deleted");
            }
        }
    }

    fn auth(&self) -> Result<&Upstream, Refusal> {
        let detail = "sign-in links need REMIT_AUTH_ADDRESS to be set for disbursement-svc";
        self.auth.as_ref().ok_or_else(|| Refusal::by_rule("links_not_set_up", detail))
    }

    fn require_mail(&self) -> Result<(), Refusal> {
        let detail = "mail is not set up here, so staff must copy a link and send it";
        self.has_mail.then_some(()).ok_or_else(|| Refusal::by_rule("mail_not_set_up", detail))
    }
}

async fn issue(
    connection: &mut PgConnection,
    link: &Link,
    minutes: i32,
) -> Result<(Secret, Timestamp)> {
    let secret = Secret::generate();
    let expires_at = Timestamp::now() + SignedDuration::from_mins(minutes.into());
    store::insert(connection, &hash(secret.expose()), link, expires_at).await?;
    Ok((secret, expires_at))
}

async fn owner(connection: &mut PgConnection, link: &Link) -> Result<String> {
    let found = merchants::store::by_ids(connection, &[link.merchant_id]).await?.pop();
    let terms = found.ok_or_else(spent)?.terms;
    if link.mailed_to.as_ref().is_some_and(|address| *address != terms.email) {
        return Err(spent().into());
    }
    Ok(terms.reference)
}

fn letter(merchant: &Merchant, minutes: i32, lasts: &str) -> Letter {
    let terms = &merchant.terms;
    let name = one_line(terms.bank.name.as_deref().unwrap_or(&terms.reference));
    let body = format!(
        "The link below signs you in as {}, to see your payouts, statements and invoices. It works \
         once, for {lasts}. Do not pass it on.\n\nIf you did not expect it, you need do nothing.",
        terms.reference
    );
    Letter::new(&terms.email, format!("Your sign-in link for {name}"), body)
        .with_sign_in_link(merchant.id, minutes)
}

fn hash(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}

fn spent() -> Refusal {
    let detail = "this link has been used or has expired; ask for a new one";
    Refusal::unauthenticated("invalid_link", detail)
}
