//! What a person would see in a row beside the cells that are read. None of it passes in silence.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use platform::{error::Refusal, input::quoted};

use super::Row;
use crate::{
    cell::{amount, survey::DateCell},
    file::Stored,
    kind::{Holds, Kind, Warning},
    words::{self, Topic},
};

impl Row<'_> {
    /// Refuses a row whose status says that its money never came.
    pub(super) fn check_paid(self) -> Result<(), Refusal> {
        for &(position, topic) in &self.header.topics {
            // A filter on the column says which of its values count.
            if self.header.mapping.filters.contains(&position) {
                continue;
            }
            let cell = self.text_at(position);
            let is_unpaid = match topic {
                Topic::Status => words::says_unpaid(cell) && !self.is_refunded_order(cell),
                Topic::Paid => cell == "0" || words::says_no(cell),
                Topic::Refunded | Topic::Currency => false,
            };
            if is_unpaid {
                let header = self.header.name(position);
                let detail = format!(
                    "{header} is {}, so the money does not seem to have moved. Skip such rows \
                     with keep.{header}=<the values that count>, or take them with ignore={header}",
                    quoted(cell)
                );
                return Err(Refusal::by_rule("not_paid", detail));
            }
        }
        Ok(())
    }

    /// An order whose refund is pending, or has failed, was paid.
    fn is_refunded_order(self, status: &str) -> bool {
        self.options().kind == Kind::Orders && words::says_refunded(status)
    }

    /// Warnings about a row that was read.
    pub fn doubts(self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        if self.header.may_hide_refunds {
            warnings.extend(self.unread_refund());
        }
        if self.record.is_from_workbook() {
            warnings.extend(self.formulas_at_zero());
            warnings.extend(self.swapped_dates());
        }
        warnings
    }

    fn unread_refund(self) -> Option<Warning> {
        let says_refunded = |&&(position, topic): &&(usize, Topic)| {
            let cell = self.text_at(position);
            match topic {
                Topic::Status => words::says_refunded(cell),
                Topic::Refunded => match amount::read(cell) {
                    Ok(amount) => !amount.value.is_zero(),
                    Err(_) => words::says_yes(cell) || words::says_refunded(cell),
                },
                Topic::Paid | Topic::Currency => false,
            }
        };
        let &(position, _) = self.header.topics.iter().find(says_refunded)?;
        let header = self.header.name(position);
        let detail = format!(
            "{header} is {}, but the order is taken in full. Name the column of refunded amounts \
             with column.refunded=<header>, or send the refunds as a file of their own and this \
             one with ignore={header}",
            quoted(self.text_at(position))
        );
        Some(Warning { code: "refund_not_read", detail })
    }

    /// Programs that write formulas without working them out store 0 as their result.
    fn formulas_at_zero(self) -> impl Iterator<Item = Warning> {
        let is_at_zero = move |position: &usize| {
            let facts = self.record.facts(*position);
            facts.is_formula && facts.stored != Stored::Text && self.text_at(*position) == "0"
        };
        self.header.mapping.read_positions().filter(is_at_zero).map(move |position| {
            let detail = format!(
                "{} is a formula whose stored result is 0, and was read as that. If it was never \
                 worked out, open the workbook in a spreadsheet and save it",
                self.header.name(position)
            );
            Warning { code: "formula_at_zero", detail }
        })
    }

    fn swapped_dates(self) -> impl Iterator<Item = Warning> {
        let swapped = self.cells_holding(Holds::Dates);
        swapped.filter(move |cell| self.date_cell(*cell) == DateCell::Swapped).map(|cell| {
            let detail = format!(
                "{} is stored as {}. The rest of its column shows that a spreadsheet swapped its \
                 day and month, so they were swapped back",
                cell.name, cell.text
            );
            Warning { code: "date_swapped_back", detail }
        })
    }

    /// Tells apart rows that differ only in cells that are not read.
    pub fn unread_hash(self) -> u32 {
        let mut hasher = FixedState::default().build_hasher();
        for &position in &self.header.unread {
            self.record.cell(position).trim_ascii().hash(&mut hasher);
        }
        hasher.finish() as u32
    }
}
