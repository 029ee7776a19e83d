//! `remit books close` and `remit books reopen`.

use proto::disbursement::PeriodChange;
use serde::Serialize;

use crate::{
    api::post,
    output::{note, progress},
    session::{CommandResult, Outcome, Session},
};

#[derive(Debug, clap::Args, Serialize)]
pub struct Close {
    /// The first close takes all earlier months with it
    #[arg(value_name = "YYYY-MM")]
    #[serde(skip)]
    month: String,
    /// Lists what is open, or else what would be booked, and changes nothing
    #[arg(long)]
    dry_run: bool,
    /// Closes in spite of unmatched bank entries and waiting approvals
    #[arg(long)]
    confirm: bool,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Reopen {
    /// The latest closed month
    #[arg(value_name = "YYYY-MM")]
    #[serde(skip)]
    month: String,
    /// Shows what would be undone, and changes nothing
    #[arg(long)]
    dry_run: bool,
}

impl Close {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let spinner = progress("Checking the books", None);
        let request = post(&["periods", &self.month, "close"]).with(&self);
        let change: PeriodChange = session.api.call(request).await?;
        drop(spinner);
        session.out.record(&change)?;
        if change.open.is_empty() {
            return Ok(Outcome::Success);
        }
        note(format!("{} cannot be closed as it is.", change.month));
        Ok(Outcome::Failure)
    }
}

impl Reopen {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        session.show(post(&["periods", &self.month, "reopen"]).with(&self)).await
    }
}
