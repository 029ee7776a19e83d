//! What became of a file's rows: the counts, and a note on each row that needs one.

use platform::{Result, error::Refusal};
use proto::disbursement::{IntakeTotals, RowNote};

use super::{
    sorter::{Sorted, Sorter},
    spool,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Accepted,
    Duplicate,
}

/// Its methods may block.
#[derive(Default)]
pub struct Tally {
    totals: IntakeTotals,
    rejections: Sorter,
    skipped_twins: Sorter,
}

#[derive(Clone, Default)]
pub struct Verdict {
    pub totals: IntakeTotals,
    /// `RowNote` messages.
    pub notes: Sorted,
}

impl Tally {
    pub fn count(&mut self, line: u32, outcome: Result<Outcome, Refusal>) -> Result<()> {
        match outcome {
            Ok(Outcome::Accepted) => self.totals.accepted += 1,
            Ok(Outcome::Duplicate) => self.totals.duplicates += 1,
            Err(Refusal { code, detail, .. }) => {
                self.totals.rejected += 1;
                let note = RowNote { line, rejected: true, code: code.into(), detail };
                spool::push(&mut self.rejections, line, &note)?;
            }
        }
        Ok(())
    }

    /// Notes an order without an id that was taken for one already stored.
    pub fn warn_of_skipped_twin(&mut self, line: u32) -> Result<()> {
        let detail = "skipped: an order with this merchant, date and amount is already stored. \
                      If this is another, send the skipped rows alone with append=true";
        let code = "skipped_as_known".to_owned();
        let note = RowNote { line, rejected: false, code, detail: detail.to_owned() };
        spool::push(&mut self.skipped_twins, line, &note)
    }

    pub fn finish(self) -> Result<Verdict> {
        let mut notes = self.rejections.finish()?;
        // A file that is known whole was just sent again. One known in part may be losing orders.
        if self.totals.accepted > 0 {
            notes = notes.and(self.skipped_twins.finish()?);
        }
        Ok(Verdict { totals: self.totals, notes })
    }
}

impl Verdict {
    /// Adds the verdict on other rows of the same file.
    pub fn and(self, other: Self) -> Self {
        let totals = IntakeTotals {
            accepted: self.totals.accepted + other.totals.accepted,
            duplicates: self.totals.duplicates + other.totals.duplicates,
            rejected: self.totals.rejected + other.totals.rejected,
        };
        Self { totals, notes: self.notes.and(other.notes) }
    }
}
