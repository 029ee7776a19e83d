//! One row of a file, cut into cells. It is used again for the next, so reading allocates nothing.

use std::{borrow::Cow, ops::Range};

use platform::{error::Refusal, spreadsheet::unguard_inside};

use super::MAX_ROW_BYTES;
use crate::cell::sign::Currencies;

#[derive(Debug, Default)]
pub struct Record {
    /// The line or sheet row that it starts on, counted from 1.
    pub line: u32,
    pub flaw: Option<Flaw>,
    /// A workbook hides the row, or a filter does.
    pub is_hidden: bool,
    /// The row as it stands in the file, then those cells that are not a plain part of it.
    text: String,
    raw_length: usize,
    cells: Vec<Range<usize>>,
    /// Empty for a row of text.
    facts: Vec<CellFacts>,
}

/// What a workbook knows of a cell beyond its text.
#[derive(Debug, Clone, Copy, Default)]
pub struct CellFacts {
    pub stored: Stored,
    pub is_formula: bool,
    /// Those that a number's format allows.
    pub currencies: Currencies,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Stored {
    #[default]
    Text,
    Number,
    Date,
    /// Such as `#REF!`.
    Error,
    /// A formula that was never worked out.
    NoResult,
}

/// Why the cells of a row cannot be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error(
        "wrong column count: the row has {found} columns, and the header has {expected}. Look \
         for a separator that is missing, or one in a cell without quotes"
    )]
    ColumnCount { found: usize, expected: usize },
    #[error(
        "the amount seems to go on in the next cell, and the row ends under a column without a \
         name. Put the amount in one cell, or give that column a name"
    )]
    SplitAmount,
    #[error("a quote opens a cell, and no quote closes it at the cell's end")]
    UnclosedQuote,
    #[error("the row is longer than the limit of {MAX_ROW_BYTES} bytes; only its start is kept")]
    TooLong,
}

impl From<Flaw> for Refusal {
    fn from(flaw: Flaw) -> Self {
        let code = match flaw {
            Flaw::ColumnCount { .. } | Flaw::SplitAmount => "wrong_column_count",
            Flaw::UnclosedQuote => "unclosed_quote",
            Flaw::TooLong => "row_too_long",
        };
        Self::invalid(code, flaw.to_string())
    }
}

impl Record {
    pub fn raw(&self) -> &str {
        &self.text[..self.raw_length]
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// Empty beyond the last cell.
    pub fn cell(&self, position: usize) -> &str {
        self.cells.get(position).map_or("", |range| &self.text[range.clone()])
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|range| &self.text[range.clone()])
    }

    pub fn facts(&self, position: usize) -> CellFacts {
        self.facts.get(position).copied().unwrap_or_default()
    }

    pub fn is_from_workbook(&self) -> bool {
        !self.facts.is_empty()
    }

    /// Unlike `clone`, it keeps the memory that this record has.
    pub fn copy_from(&mut self, other: &Self) {
        let Self { line, flaw, is_hidden, text, raw_length, cells, facts } = other;
        (self.line, self.flaw) = (*line, *flaw);
        (self.is_hidden, self.raw_length) = (*is_hidden, *raw_length);
        self.text.clone_from(text);
        self.cells.clone_from(cells);
        self.facts.clone_from(facts);
    }

    pub(super) fn is_blank(&self) -> bool {
        self.flaw.is_none()
            && self.cells().all(|cell| trim(cell).is_empty())
            && self.facts.iter().all(|facts| facts.stored != Stored::NoResult)
    }

    pub(super) fn start(&mut self, raw: &str) {
        self.text.clear();
        self.text.push_str(raw);
        self.raw_length = raw.len();
        self.cells.clear();
        self.facts.clear();
        self.flaw = None;
    }

    /// Cuts at every separator, with no regard for quotes.
    pub(super) fn cut(&mut self, separator: u8) {
        let mut start = 0;
        for end in memchr::memchr_iter(separator, self.text.as_bytes()) {
            self.cells.push(start..end);
            start = end + 1;
        }
        self.cells.push(start..self.raw_length);
    }

    pub(super) fn push(&mut self, cell: &str) {
        let start = self.text.len();
        self.text.push_str(cell);
        self.cells.push(start..self.text.len());
    }

    /// Takes out the apostrophes that Remit's own files put within a cell.
    pub(super) fn unguard_cells(&mut self) {
        if memchr::memchr(b'\'', self.raw().as_bytes()).is_none() {
            return;
        }
        for position in 0..self.cells.len() {
            if let Cow::Owned(unguarded) = unguard_inside(self.cell(position)) {
                let start = self.text.len();
                self.text.push_str(&unguarded);
                self.cells[position] = start..self.text.len();
            }
        }
    }

    pub(super) fn push_with_facts(&mut self, cell: &str, facts: CellFacts) {
        self.push(cell);
        self.facts.push(facts);
    }
}

/// Takes off padding, also the invisible kinds: a stray byte order mark, a zero-width space and
/// the end-of-file mark of DOS.
pub fn trim(cell: &str) -> &str {
    match cell.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => cell,
        _ => cell.trim_matches(|c: char| {
            c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
        }),
    }
}
