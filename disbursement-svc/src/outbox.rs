//! Mail that waits to be sent. It is queued in the commit of the work that it tells of, and
//! `mail` sends it.

pub mod store;

pub use store::queue;

/// One mail, in plain text.
#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Letter {
    /// A letter to an empty address is not queued.
    pub recipient: String,
    pub subject: String,
    pub body: String,
    /// A path in the console, whose address ends the mail.
    pub page: Option<String>,
    /// With `link_minutes`, asks for a sign-in link to end the mail.
    pub link_merchant_id: Option<i32>,
    pub link_minutes: Option<i32>,
}

impl Letter {
    pub fn new(recipient: &str, subject: String, body: String) -> Self {
        let recipient = recipient.to_owned();
        Self { recipient, subject, body, page: None, link_merchant_id: None, link_minutes: None }
    }

    pub fn leading_to(self, page: impl Into<String>) -> Self {
        Self { page: Some(page.into()), ..self }
    }

    pub fn with_sign_in_link(self, merchant_id: i32, minutes: i32) -> Self {
        Self { link_merchant_id: Some(merchant_id), link_minutes: Some(minutes), ..self }
    }
}

/// Someone's text as part of one line, so that it cannot pass for a header or a paragraph of ours.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    // This starts an encoded word (RFC 2047), which a mail program would turn into any text.
    line.replace("=?", "= ?")
}
