//! `remit books entry`: a journal entry of your own.

use serde::Serialize;
use serde_json::json;

use crate::{
    api::post,
    session::{CommandResult, RequestId, Session, day},
};

#[derive(Debug, clap::Args)]
pub struct Entry {
    /// An ISO 4217 code, such as EUR
    currency: String,
    /// A system: account, with a category if it has one, and an amount. It may be repeated
    #[arg(long, value_name = "ACCOUNT[/CATEGORY]=AMOUNT", required = true, value_parser = debit)]
    debit: Vec<Leg>,
    /// As --debit. The two sides must be equal
    #[arg(long, value_name = "ACCOUNT[/CATEGORY]=AMOUNT", required = true, value_parser = credit)]
    credit: Vec<Leg>,
    /// Why. The journal shows it
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// The day that it counts for
    #[arg(long, value_name = "DATE", default_value = "today", value_parser = day)]
    date: String,
    #[command(flatten)]
    request_id: RequestId,
}

#[derive(Debug, Clone, Serialize)]
struct Leg {
    account: String,
    category: Option<String>,
    debit: Option<String>,
    credit: Option<String>,
}

fn debit(text: &str) -> Result<Leg, &'static str> {
    let (place, amount) = text.rsplit_once('=').ok_or("write it as system:bank=12.50")?;
    let (account, category) = match place.split_once('/') {
        Some((account, category)) => (account, Some(category.to_owned())),
        None => (place, None),
    };
    Ok(Leg { account: account.to_owned(), category, debit: Some(amount.to_owned()), credit: None })
}

fn credit(text: &str) -> Result<Leg, &'static str> {
    let leg = debit(text)?;
    Ok(Leg { credit: leg.debit, debit: None, ..leg })
}

impl Entry {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let Self { currency, debit, credit, reason, date, request_id } = self;
        let legs = [debit, credit].concat();
        let entry = json!({"date": date, "currency": currency, "reason": reason, "legs": legs});
        session.once(post(&["journal"]).with(entry), request_id).await
    }
}
