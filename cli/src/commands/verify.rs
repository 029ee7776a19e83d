//! Verify, digests, and repairs by hand.

use proto::{common::Check, disbursement::Verification};
use serde::Serialize;
use serde_json::json;

use crate::{
    api::{get, post},
    output::{View, counted, note, progress},
    session::{CommandResult, Outcome, Session},
};

const CHECKS: View = View::of::<Check>("name ok detail", "Nothing was checked.");

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Recomputes the ledger and the payouts, and checks all records against their seals
    Verify {
        /// From `remit digest`: also fails if anything that it covers has changed
        #[arg(long)]
        digest: Option<String>,
    },
    /// Gives a short digest of everything so far, to keep elsewhere
    Digest,
    /// Accepts a record that was changed in a database on purpose, as it is now
    AcceptRepair(Repair),
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Repair {
    /// The database, which starts the name of the check that fails
    #[arg(value_parser = ["auth", "payment", "disbursement", "import"])]
    database: String,
    /// The table, as verify names it
    table: String,
    /// The record, as verify names it
    #[arg(required_unless_present = "whole_table")]
    record: Option<String>,
    /// Accepts all that verify finds in the table
    #[arg(long, conflicts_with = "record")]
    #[serde(skip)]
    whole_table: bool,
    /// Why it was changed by hand, for the audit log
    #[arg(long)]
    reason: String,
}

impl Command {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::Verify { digest } => return verify(session, digest).await,
            Self::Digest => {
                session.show(get(&["audit", "digest"])).await?;
                session.out.hint("Keep it where those who run Remit cannot change it.");
            }
            Self::AcceptRepair(repair) => {
                session.show(post(&["audit", "repairs"]).with(repair)).await?;
                session.out.hint("Earlier digests fail from now on. Verify, and keep a new one.");
            }
        }
        Ok(Outcome::Success)
    }
}

async fn verify(session: &mut Session, digest: Option<String>) -> CommandResult {
    let spinner = progress("Verifying", None);
    let request = get(&["audit", "verify"]).with(json!({"digest": digest}));
    let books: Verification = session.api.call(request).await?;
    drop(spinner);
    session.out.rows_of(&json!(books), "checks", &CHECKS)?;
    if !books.ok {
        let failed = books.checks.iter().filter(|check| !check.ok);
        let failed: Vec<_> = failed.map(|check| check.name.as_str()).collect();
        note(format!("error: the books do not agree: {}", failed.join(", ")));
        return Ok(Outcome::Failure);
    }
    session.out.hint(match books.pending_postings {
        0 => "The books agree.".to_owned(),
        n => format!("The books agree, with {} on the way to the ledger.", counted(n, "posting")),
    });
    Ok(Outcome::Success)
}
