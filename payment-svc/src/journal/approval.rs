//! A journal entry that needs a second person.

use jiff::civil::Date;
use platform::{
    Result,
    approvals::{Applier, Change, Gate, Kind, Proposal, change},
    identity::Role,
};
use proto::payment::JournalEntryRequest;
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use super::entry;
use crate::ledger::{
    Instruction, PostingLeg, Receipt,
    alone::{self, Uncommitted},
};

const RECORD: &str = "journal entry";

/// A request as it is stored while it waits.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Asked {
    JournalEntry(JournalEntryRequest),
}

pub struct Approved {
    pub pool: PgPool,
}

#[tonic::async_trait]
impl Applier for Approved {
    async fn apply(&self, gate: &Gate) -> Result<()> {
        let Asked::JournalEntry(request) = gate.request::<Asked>()?;
        post(&self.pool, gate, &entry::instruction(gate.caller(), request)?).await.map(drop)
    }
}

/// The writer commits many instructions at once, so an entry that has an approval to commit with
/// it is booked alone.
pub async fn post(pool: &PgPool, gate: &Gate, instruction: &Instruction) -> Result<Receipt> {
    let Uncommitted { transaction, receipt, effective_date } =
        alone::book(pool, instruction).await?;
    if !receipt.replayed {
        gate.commit(transaction, Some(proposal(instruction, effective_date))).await?;
    }
    Ok(receipt)
}

fn proposal(instruction: &Instruction, effective_date: Option<Date>) -> Proposal {
    let movement = &instruction.movement;
    let money = |amount: i64| format!("{} {}", movement.currency.format(amount), movement.currency);
    let leg = |leg: &PostingLeg| -> Change {
        let account = match leg.category.as_str() {
            "" => leg.account.to_string(),
            category => format!("{} ({category})", leg.account),
        };
        change(&account, if leg.change < 0 { "debit" } else { "credit" }, money(leg.change.abs()))
    };
    let proposal = Proposal::new("journal.post", Kind::Journal, Role::Admin, instruction.id);
    let day = effective_date.unwrap_or(proposal.day);
    let mut changes =
        vec![change(RECORD, "date", day), change(RECORD, "reason", &movement.message)];
    changes.extend(instruction.posting.iter().flat_map(|posting| posting.legs()).map(leg));
    Proposal {
        summary: format!("Post a journal entry of {} on {day}", money(movement.amount)),
        changes,
        day,
        request_key: Some(movement.request_id.clone()),
        ..proposal
    }
}
