//! One row of a file, cut into cells. It is used again for the next, so reading allocates nothing.

use std::ops::Range;

use platform::error::Refusal;

use super::MAX_ROW_BYTES;

#[derive(Debug, Default)]
pub struct Record {
    /// The line or sheet row that it starts on, counted from 1.
    pub line: u32,
    pub flaw: Option<Flaw>,
    /// The row as it stands in the file, then those cells that are not a plain part of it.
    text: String,
    raw_length: usize,
    cells: Vec<Range<usize>>,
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

    pub(super) fn is_blank(&self) -> bool {
        self.flaw.is_none() && self.cells().all(|cell| trim(cell).is_empty())
    }

    pub(super) fn start(&mut self, raw: &str) {
        self.text.clear();
        self.text.push_str(raw);
        self.raw_length = raw.len();
        self.cells.clear();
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
