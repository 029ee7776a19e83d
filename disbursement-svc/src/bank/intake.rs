//! Takes a file from the bank, in one commit.

mod reports;
mod store;

use bank_formats::Contents;
use platform::{Result, identity::Caller};
use proto::disbursement::{BankIntakeResponse, RowNote};

use super::{
    Bank, Change, entries::unmatched::Unmatched, explanations, matching, saved_rules, statements,
};

const MAX_WARNINGS: usize = 1000;

pub struct Import {
    pub id: String,
    pub actor: Caller,
    pub dry_run: bool,
}

/// What has come of a file so far.
#[derive(Default)]
pub struct Tally {
    answer: BankIntakeResponse,
    /// Counts the file's reports and statements.
    line: u32,
}

impl Tally {
    pub fn count(&mut self, new: usize, repeated: usize) {
        self.line += 1;
        self.answer.accepted += new as u64;
        self.answer.duplicates += repeated as u64;
    }

    /// About the report or statement that was counted last.
    pub fn warn(&mut self, code: &str, detail: String) {
        self.warn_of_line(self.line, code, detail);
    }

    fn warn_of_line(&mut self, line: u32, code: &str, detail: String) {
        if self.answer.warnings.len() < MAX_WARNINGS {
            self.answer.warnings.push(RowNote {
                line,
                rejected: false,
                code: code.to_owned(),
                detail,
            });
        }
    }
}

pub async fn take(bank: &Bank, import: &Import, contents: Contents) -> Result<BankIntakeResponse> {
    let mut change = Change::begin(bank, &import.actor).await?;
    if let Some(first) = store::answer(&mut change.db, &import.id).await? {
        return Ok(first);
    }
    let unmatched = Unmatched::so_far(&mut change.db).await?;
    let mut tally = Tally::default();
    // Reports first, since the debit of a file may be less what they reject.
    for report in &contents.reports {
        reports::take(&mut change, report, &mut tally).await?;
    }
    let mut stored = Vec::new();
    for statement in contents.statements {
        let id = statements::take(&mut change.db, &import.id, statement, &mut tally).await?;
        stored.push((tally.line, id));
    }
    // Only now, since a later statement of the file may fill what looked like a gap.
    for (line, id) in stored {
        for (code, detail) in statements::store::get(&mut change.db, id).await?.doubts() {
            tally.warn_of_line(line, code, detail);
        }
    }
    matching::match_open_entries(&mut change).await?;
    explanations::invoice::match_entries(&mut change).await?;
    saved_rules::apply_all(&mut change).await?;
    for alert in std::mem::take(&mut change.raised) {
        tally.warn(&alert.code, alert.detail);
    }

    let answer = tally.answer;
    if !import.dry_run {
        store::save_answer(&mut change.db, &import.id, &answer).await?;
        unmatched.announce_new(&mut change.db).await?;
        change.commit().await?;
    }
    Ok(answer)
}
