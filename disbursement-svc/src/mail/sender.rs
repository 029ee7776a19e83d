//! Works through the outbox. A mail is removed only once the server has taken it, so after a crash
//! it may be sent again, under the same Message-ID.

use std::time::Duration;

use anyhow::Context;
use futures::future::join_all;
use lettre::{
    AsyncTransport, Message,
    message::{
        Mailbox,
        header::{ContentType, HeaderName, HeaderValue},
    },
    transport::smtp,
};
use platform::{Result, secret::Secret};
use sqlx::PgPool;
use tokio::time::{sleep, timeout};

use super::Setup;
use crate::{
    outbox::{
        one_line,
        store::{self, Claimed},
    },
    sign_in::SignIn,
};

const POLL_EVERY: Duration = Duration::from_millis(500);
const TIDY_EVERY: Duration = Duration::from_secs(60);
const AT_ONCE: i64 = 4;
const SEND_TIMEOUT: Duration = Duration::from_secs(30);
const LEASE: Duration = Duration::from_secs(45);
const LONGEST_WAIT: Duration = Duration::from_secs(10 * 60);
/// A refusal is seldom mended soon, but a wrong password is one too, so the mail is kept.
const WAIT_AFTER_REFUSAL: Duration = Duration::from_secs(6 * 60 * 60);
const GIVE_UP_AFTER: Duration = Duration::from_secs(3 * 24 * 60 * 60);

pub struct Sender {
    pub pool: PgPool,
    pub setup: Setup,
    pub sign_in: SignIn,
}

impl Sender {
    pub async fn send_forever(self) {
        // A restart may have brought better settings.
        if let Err(error) = store::bring_forward(&self.pool, LEASE).await {
            tracing::warn!(%error, "mail that was put off could not be brought forward");
        }
        tokio::join!(self.send_as_due(), self.give_up_on_old_mail());
    }

    async fn send_as_due(&self) {
        loop {
            match self.send_some().await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::warn!(%error, "the outbox for mail could not be worked on"),
            }
            sleep(POLL_EVERY).await;
        }
    }

    async fn give_up_on_old_mail(&self) {
        loop {
            match store::remove_older_than(&self.pool, GIVE_UP_AFTER).await {
                Ok(0) => {}
                Ok(count) => tracing::error!(count, "gave up on mail that could not be sent"),
                Err(error) => tracing::warn!(%error, "old mail could not be removed"),
            }
            sleep(TIDY_EVERY).await;
        }
    }

    /// Says whether any mail left the outbox.
    async fn send_some(&self) -> Result<bool> {
        let claimed = store::claim_due(&self.pool, AT_ONCE, LEASE).await?;
        let mut attempts = Vec::new();
        for mail in &claimed {
            attempts.push(self.attempt(mail));
        }
        let left: Vec<bool> = join_all(attempts).await.into_iter().collect::<Result<_>>()?;
        Ok(left.contains(&true))
    }

    /// Says whether the mail left the outbox.
    async fn attempt(&self, mail: &Claimed) -> Result<bool> {
        let Claimed { id, attempts, letter } = mail;
        let mut secret = None;
        if let Some((merchant_id, minutes)) = letter.link_merchant_id.zip(letter.link_minutes) {
            secret = self.sign_in.make_to_mail(merchant_id, &letter.recipient, minutes).await?;
            if secret.is_none() {
                tracing::info!(%id, "a sign-in link was not mailed, since the address has changed");
                store::remove(&self.pool, *id).await?;
                return Ok(true);
            }
        }
        let Err(error) = self.send(mail, secret.as_ref()).await else {
            tracing::info!(%id, "mail sent");
            store::remove(&self.pool, *id).await?;
            return Ok(true);
        };
        let is_refusal = error.downcast_ref::<smtp::Error>().is_some_and(smtp::Error::is_permanent);
        let backoff = Duration::from_secs(1 << (*attempts).clamp(0, 16)).min(LONGEST_WAIT);
        let mut error = error.to_string();
        // A spam filter may quote the link that it disliked.
        if let Some(secret) = &secret {
            error = error.replace(secret.expose(), "…");
        }
        tracing::warn!(%id, %error, "mail not sent");
        let wait = if is_refusal { WAIT_AFTER_REFUSAL } else { backoff };
        store::put_off(&self.pool, *id, wait).await?;
        Ok(false)
    }

    async fn send(&self, mail: &Claimed, secret: Option<&Secret>) -> anyhow::Result<()> {
        let message = self.message(mail, secret)?;
        let sending = timeout(SEND_TIMEOUT, self.setup.transport.send(message));
        sending.await.context("the SMTP server did not answer in time")??;
        Ok(())
    }

    fn message(&self, mail: &Claimed, secret: Option<&Secret>) -> anyhow::Result<Message> {
        let (letter, from) = (&mail.letter, &self.setup.from);
        let ending = match (secret, &letter.page) {
            (Some(secret), _) => format!("\n{}\n", self.sign_in.url_of(secret)),
            (None, Some(page)) => format!("\nSee it at {}{page}\n", self.sign_in.public_url),
            (None, None) => String::new(),
        };
        // RFC 3834: no out-of-office reply is wanted.
        let automatic = HeaderName::new_from_ascii_str("Auto-Submitted");
        Ok(Message::builder()
            .message_id(Some(format!("<{}@{}>", mail.id, from.email.domain())))
            .from(from.clone())
            .to(Mailbox::new(None, letter.recipient.parse()?))
            .subject(one_line(&letter.subject))
            .raw_header(HeaderValue::new(automatic, "auto-generated".to_owned()))
            .header(ContentType::TEXT_PLAIN)
            .body(format!("{}\n{ending}", letter.body))?)
    }
}
