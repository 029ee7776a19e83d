//! What became of a file's rows: the counts, the totals, and a note on each row that needs one.

use platform::{Result, error::Refusal};
use proto::disbursement::{IntakeTotals, RowNote};

use super::{
    sorter::{Sorted, Sorter},
    spool,
    totals::Totals,
};
use crate::sales::Outcome;

/// Its methods may block.
#[derive(Default)]
pub struct Tally {
    pub totals: Totals,
    pub refunds_from_totals: u64,
    counts: IntakeTotals,
    earlier_notes: Sorted,
    notes: Sorter,
    skipped_twins: Sorter,
}

#[derive(Clone, Default)]
pub struct Verdict {
    pub counts: IntakeTotals,
    pub totals: Totals,
    pub refunds_from_totals: u64,
    /// `RowNote` messages.
    pub notes: Sorted,
}

impl Tally {
    /// Goes on from the verdict on other rows of the same file.
    pub fn after(earlier: Verdict) -> Self {
        let Verdict { counts, totals, refunds_from_totals, notes } = earlier;
        Self { counts, totals, refunds_from_totals, earlier_notes: notes, ..Self::default() }
    }

    pub fn count(&mut self, line: u32, outcome: Result<Outcome, Refusal>) -> Result<()> {
        match outcome {
            Ok(Outcome::Accepted) => self.counts.accepted += 1,
            Ok(Outcome::Duplicate) => self.counts.duplicates += 1,
            Err(Refusal { code, detail, .. }) => {
                self.counts.rejected += 1;
                let note = RowNote { line, rejected: true, code: code.into(), detail };
                spool::push(&mut self.notes, line, &note)?;
            }
        }
        Ok(())
    }

    pub fn warn(&mut self, line: u32, code: &str, detail: String) -> Result<()> {
        let note = RowNote { line, rejected: false, code: code.to_owned(), detail };
        spool::push(&mut self.notes, line, &note)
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
        let Self { totals, refunds_from_totals, counts, .. } = self;
        let mut notes = self.earlier_notes.and(self.notes.finish()?);
        // A file that is known whole was just sent again. One known in part may be losing orders.
        if counts.accepted > 0 {
            notes = notes.and(self.skipped_twins.finish()?);
        }
        Ok(Verdict { counts, totals, refunds_from_totals, notes })
    }
}
