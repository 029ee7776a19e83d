//! Keys with which to see the console as others do.

use jiff::{SignedDuration, Timestamp};
use proto::{
    auth::{ApiKey, CreateKeyRequest},
    disbursement::SignInLink,
};
use serde_json::json;

use crate::{api::post, session::Session};

const MERCHANT: &str = "alder_cycles";
const HOLDERS: [(&str, &str); 3] =
    [("viewer", "auditor"), ("ingest", "webshop"), ("merchant", MERCHANT)];
/// A secret cannot be shown twice, so each start makes new keys, and these soon end.
const LIFETIME: SignedDuration = SignedDuration::from_hours(24);

pub async fn hand_out(session: &mut Session) -> anyhow::Result<()> {
    let expires_at = Timestamp::now().checked_add(LIFETIME)?;
    session.out.line("")?;
    session.out.line("For a day, these keys show the console as others see it:")?;
    for (role, subject) in HOLDERS {
        let request = CreateKeyRequest {
            role: role.to_owned(),
            subject: subject.to_owned(),
            expires_at: Some(expires_at.to_string()),
        };
        let made: ApiKey = session.api.call(post(&["api-keys"]).with(request)).await?;
        session.out.line(format!("  {role:<9}  {}", made.key()))?;
    }
    let request = post(&["merchants", MERCHANT, "sign-in-links"]).with(json!({"mail": false}));
    let link: SignInLink = session.api.call(request).await?;
    let url = session.api.whole_url(link.url())?;
    session.out.line("A merchant needs no key. This link signs one in, once:")?;
    session.out.line(format!("  {url}"))?;
    Ok(())
}
