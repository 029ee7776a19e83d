//! The audit log.

use proto::common::AuditEntry;
use serde::Serialize;

use super::Period;
use crate::{
    api::get,
    output::View,
    session::{CommandResult, Paging, Session},
};

const VIEW: View = View::of::<AuditEntry>("at actor action subject detail", "No entries.");

#[derive(Debug, clap::Args, Serialize)]
pub struct Listing {
    /// All that this person did, with their transfers, orders and refunds
    #[arg(long, value_name = "SUBJECT")]
    actor: Option<String>,
    /// Such as bank_file.downloaded, or bank_file for all that start with it
    #[arg(long)]
    action: Option<String>,
    /// The record that it was done to, such as a merchant's reference
    #[arg(long, value_name = "ID")]
    subject: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    period: Period,
    #[command(flatten)]
    #[serde(skip)]
    paging: Paging,
}

impl Listing {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let request = get(&["audit", "log"]).with(&self);
        // Scripts rely on a limit keeping the first entries. A table without one shows the latest.
        if self.paging.limit.is_some() {
            return session.list(request, &VIEW, self.paging).await;
        }
        session.recent(request, &VIEW, self.paging).await
    }
}
