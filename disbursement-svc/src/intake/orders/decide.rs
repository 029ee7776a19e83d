//! Decides each order of a sorted file: new, a duplicate, or in conflict with one that is known.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use money::Currency;
use platform::{Result, copy::Rows, error::Refusal};

use super::{
    candidate::{Batch, Candidate},
    known::{Known, Twins},
};
use crate::{
    intake::tally::{Outcome, Tally},
    lot::Packer,
    order::rules::{Content, Id},
};

/// How orders without ids get the number that ends their id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Numbering {
    /// By their place among the file's twins, so that a file sent again names the same orders.
    ByPlace,
    /// After the stored twins: the file holds only new orders.
    AfterStored,
    /// Only twins beyond the stored count are new: for such a file that has been seen, and where a
    /// void may have left gaps among the places.
    BeyondStored,
}

/// The ids most lately given to twins. A row that spells one of them out sorts right after them.
struct Given {
    stem: String,
    numbers: RangeInclusive<i64>,
    content: Content,
}

pub struct Decider {
    pub packer: Packer,
    pub tally: Tally,
    numbering: Numbering,
    currencies: HashMap<i32, Currency>,
    /// The key and content of the order accepted last. Its repeats follow it at once.
    last_key: String,
    last_content: Option<Content>,
    given: Option<Given>,
    /// What is stored under the stem that is being read.
    stored_twins: Twins,
}

impl Decider {
    pub fn new(packer: Packer, numbering: Numbering, currencies: HashMap<i32, Currency>) -> Self {
        Self {
            packer,
            tally: Tally::default(),
            numbering,
            currencies,
            last_key: String::new(),
            last_content: None,
            given: None,
            stored_twins: Twins::default(),
        }
    }

    /// Gives the orders to insert. It blocks.
    pub fn decide(&mut self, batch: &Batch, known: &Known) -> Result<Rows> {
        let stored = known.orders()?;
        let mut rows = Rows::new(
            "copy orders (amount, fee, lot_id, merchant_id, day, line, key, written_id)
             from stdin binary",
        );
        for row in &batch.rows {
            let id = Id { written: batch.written(row), key: batch.key(row) };
            let outcome = if row.repeat == 0 {
                let earlier = stored.get(id.key).copied().or_else(|| self.earlier_in_file(id.key));
                self.take(&mut rows, id, row, earlier)
            } else {
                let stem = batch.stem(row);
                if row.repeat == 1 {
                    self.stored_twins = known.twins.get(stem).copied().unwrap_or_default();
                }
                let outcome = self.take_twin(&mut rows, stem, row, stored.get(id.key).copied());
                if outcome == Ok(Outcome::Duplicate) {
                    self.tally.warn_of_skipped_twin(row.line)?;
                }
                outcome
            };
            self.tally.count(row.line, outcome)?;
        }
        Ok(rows)
    }

    fn earlier_in_file(&self, key: &str) -> Option<Content> {
        if key == self.last_key {
            return self.last_content;
        }
        let given = self.given.as_ref()?;
        let digits = key.strip_prefix(&given.stem).filter(|rest| !rest.starts_with(['0', '+']))?;
        given.numbers.contains(&digits.parse().ok()?).then_some(given.content)
    }

    /// `at_place` is what is stored under the id that the twin has by its place in the file.
    fn take_twin(
        &mut self,
        rows: &mut Rows,
        stem: &str,
        row: &Candidate,
        at_place: Option<Content>,
    ) -> Result<Outcome, Refusal> {
        let (repeat, Twins { count, highest }) = (i64::from(row.repeat), self.stored_twins);
        let (number, earlier) = match self.numbering {
            Numbering::ByPlace => (repeat, at_place),
            Numbering::AfterStored => (highest + repeat, None),
            Numbering::BeyondStored if repeat <= count => return Ok(Outcome::Duplicate),
            Numbering::BeyondStored => (highest + repeat - count, None),
        };
        let outcome = self.take(rows, Id::stored(&format!("{stem}{number}")), row, earlier)?;
        if outcome == Outcome::Accepted {
            let before = self.given.take().filter(|given| given.stem == stem);
            let numbers = before.map_or(number, |given| *given.numbers.start())..=number;
            self.given = Some(Given { stem: stem.to_owned(), numbers, content: row.content });
        }
        Ok(outcome)
    }

    fn take(
        &mut self,
        rows: &mut Rows,
        id: Id,
        row: &Candidate,
        earlier: Option<Content>,
    ) -> Result<Outcome, Refusal> {
        let Candidate { content, line, .. } = *row;
        let currency = self.currencies[&content.merchant_id];
        if let Some(earlier) = earlier {
            content.check_same(earlier, id.written, currency)?;
            return Ok(Outcome::Duplicate);
        }
        let placed = self.packer.add(id, content, currency)?;
        rows.row().add(content.amount).add(placed.fee).add(placed.lot_id).add(content.merchant_id);
        rows.add(placed.day).add(line.cast_signed()).add(id.key).add(id.unless_key());
        id.key.clone_into(&mut self.last_key);
        self.last_content = Some(content);
        Ok(Outcome::Accepted)
    }
}
