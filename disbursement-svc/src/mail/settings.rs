//! The settings for mail, and for the addresses in it.

use anyhow::{Context, anyhow, ensure};
use lettre::{Address, AsyncSmtpTransport, Tokio1Executor, message::Mailbox};
use platform::secret::Secret;
use url::Url;

type Transport = AsyncSmtpTransport<Tokio1Executor>;

#[derive(Debug, clap::Args)]
pub struct MailSettings {
    /// The SMTP server, as smtps://user:password@host or smtp://user:password@host?tls=required.
    /// Without it, no mail is sent
    #[arg(long, env = "REMIT_SMTP_URL", hide_env_values = true)]
    pub smtp_url: Option<Secret>,
    /// Who mail is from, as in "Harbour Market <payouts@example.com>"
    #[arg(long, env = "REMIT_MAIL_FROM")]
    pub mail_from: Option<String>,
    /// Where people reach the console, for links. Mail needs it
    #[arg(long, env = "REMIT_PUBLIC_URL")]
    pub public_url: Option<String>,
    /// Who is told of a request that waits for a second person, separated by commas
    #[arg(long, env = "REMIT_APPROVALS_MAIL_TO")]
    pub approvals_mail_to: Option<String>,
}

pub struct Setup {
    pub transport: Transport,
    pub from: Mailbox,
    pub approvals_to: Vec<String>,
}

impl MailSettings {
    /// With no slash at its end. Empty if it is not set.
    pub fn public_url(&self) -> anyhow::Result<String> {
        let Some(text) = given(&self.public_url) else { return Ok(String::new()) };
        let is_origin = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.as_str().strip_suffix('/') == Some(&*url.origin().ascii_serialization())
        };
        let url = Url::parse(text).ok().filter(is_origin).context(
            "REMIT_PUBLIC_URL must be an address with no path, such as https://payouts.example.com",
        )?;
        Ok(url.origin().ascii_serialization())
    }

    /// None where mail is off.
    pub fn setup(&self) -> anyhow::Result<Option<Setup>> {
        let Some(url) = self.smtp_url.as_ref().map(Secret::expose).filter(|url| !url.is_empty())
        else {
            return Ok(None);
        };
        ensure!(given(&self.public_url).is_some(), "REMIT_SMTP_URL needs REMIT_PUBLIC_URL");
        let from = given(&self.mail_from).context("REMIT_SMTP_URL needs REMIT_MAIL_FROM")?;
        let from = from.parse::<Mailbox>().context("REMIT_MAIL_FROM is not an email address")?;
        let transport = Transport::from_url(url)
            .map_err(|error| anyhow!("REMIT_SMTP_URL cannot be used: {error}"))?
            .build();

        let mut approvals_to = Vec::new();
        for address in given(&self.approvals_mail_to).into_iter().flat_map(|all| all.split(',')) {
            let parsed = address.trim().parse::<Address>().with_context(|| {
                format!("{address:?} in REMIT_APPROVALS_MAIL_TO is not an email address")
            })?;
            approvals_to.push(parsed.to_string());
        }
        Ok(Some(Setup { transport, from, approvals_to }))
    }
}

/// Compose passes a setting that is unset as an empty string.
fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
