//! A request for a key, checked.

use jiff::{Timestamp, tz::TimeZone};
use platform::{error::Refusal, identity::Role, input};

const MAX_ACCOUNT_ID_CHARS: usize = 36;
pub const MAX_SUBJECT_CHARS: usize = 255;

pub struct NewKey<'a> {
    pub role: Role,
    pub subject: &'a str,
    pub expires_at: Option<Timestamp>,
}

impl<'a> NewKey<'a> {
    pub fn parse(
        role: &str,
        subject: &'a str,
        expires_at: Option<&str>,
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        let role: Role = role.parse()?;
        let subject = match role {
            // For staff the subject is only a name in the audit log.
            _ if role.is_staff() && subject.is_empty() => role.as_str(),
            Role::User => input::id("subject", subject, MAX_ACCOUNT_ID_CHARS)?,
            _ => input::id("subject", subject, MAX_SUBJECT_CHARS)?,
        };
        let expires_at = expires_at.map(|text| expiry(text, now)).transpose()?;
        Ok(Self { role, subject, expires_at })
    }

    pub(super) fn lasting(role: Role, subject: &'a str) -> Self {
        Self { role, subject, expires_at: None }
    }
}

/// A time, or a date through which the key works.
fn expiry(text: &str, now: Timestamp) -> Result<Timestamp, Refusal> {
    let invalid = |fault: &str| {
        Refusal::invalid("invalid_expiry", format!("expires_at {} {fault}", input::quoted(text)))
    };
    let end_of_day = || {
        let next_day = input::date("expires_at", text).ok()?.tomorrow().ok()?;
        TimeZone::UTC.to_timestamp(next_day.at(0, 0, 0, 0)).ok()
    };
    let Some(time) = text.parse::<Timestamp>().ok().or_else(end_of_day) else {
        return Err(invalid("is neither a date nor a time such as 2030-01-31T17:00:00Z"));
    };
    if time <= now {
        return Err(invalid("has passed"));
    }
    Ok(time)
}
