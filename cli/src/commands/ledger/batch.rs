//! `remit pay-batch`: the transfers of a CSV file, in one request.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use gateway::api::input::MAX_ITEMS;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    api::post,
    output::{View, counted, note},
    session::{CommandResult, Outcome, Session},
};

const RESULTS: View = View::plain("request_id status replayed transaction_id code detail");

#[derive(Debug, clap::Args)]
pub struct Batch {
    /// A CSV file with the columns request_id, sender_id, recipient_id, amount and currency, and
    /// optionally message, pending and expires_in
    file: PathBuf,
    /// Books all of them or none [default: each succeeds or fails alone]
    #[arg(long)]
    atomic: bool,
}

/// A misspelt `pending` column must not pay at once, so no other column is allowed.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Transfer {
    request_id: String,
    sender_id: String,
    recipient_id: String,
    amount: String,
    currency: String,
    message: Option<String>,
    pending: Option<bool>,
    expires_in: Option<u32>,
}

impl Batch {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let transfers =
            read(&self.file).with_context(|| format!("cannot use {}", self.file.display()))?;
        let batch = json!({"transfers": transfers, "atomic": self.atomic});
        let mut answer: Value = session.api.call(post(&["transfers", "batch"]).with(batch)).await?;

        let results = answer["results"].as_array_mut().context("the answer has no results")?;
        let mut refused = 0_u64;
        for (result, transfer) in results.iter_mut().zip(&transfers) {
            // A refusal does not say which transfer it is for.
            result["request_id"] = transfer.request_id.as_str().into();
            refused += u64::from(result.get("code").is_some());
        }
        session.out.rows_of(&answer, "results", &RESULTS)?;
        if refused == 0 {
            return Ok(Outcome::Success);
        }
        note(format!(
            "The ledger refused {}, and booked any others.",
            counted(refused, "transfer")
        ));
        Ok(Outcome::RejectedRows)
    }
}

fn read(file: &Path) -> anyhow::Result<Vec<Transfer>> {
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_path(file)?;
    let transfers: Vec<_> = reader.deserialize().take(MAX_ITEMS + 1).collect::<Result<_, _>>()?;
    ensure!(!transfers.is_empty(), "it holds no transfers");
    ensure!(transfers.len() <= MAX_ITEMS, "a batch holds at most {MAX_ITEMS} transfers");
    Ok(transfers)
}
