//! A file's header, and what it says about the rows below it.

use super::{Flaw, Mapping, Record, trim};
use crate::{
    cell::{
        amount,
        date::{self, DateStyle},
        is_digits,
    },
    kind::{Column, Holds, Kind, orders},
    options::Options,
    words::{self, Topic},
};

/// The columns that a file of rejected rows has before the original ones. They come first, so
/// that they stay in place beside a row with too many or too few cells.
pub const REJECTION_COLUMNS: [&str; 3] = ["line", "code", "detail"];
const MAX_NAME_CHARS: usize = 100;

#[derive(Debug, Clone)]
pub struct Header {
    pub line: u32,
    pub names: Vec<String>,
    pub mapping: Mapping,
    /// The columns that nothing reads, and that no option says to ignore.
    pub unread: Vec<usize>,
    /// The columns that no field reads, but whose names say that they bear on the money.
    pub topics: Vec<(usize, Topic)>,
    /// Whether one of those could tell of refunds that are taken from nowhere else.
    pub may_hide_refunds: bool,
    /// For each field, whether the name of its column says that its times are UTC.
    pub says_utc: Vec<bool>,
    /// The width without the nameless columns at the end.
    named_width: usize,
    ends_with_needed_column: bool,
    /// Where the dates and amounts are.
    typed: Vec<(usize, Holds)>,
}

impl Header {
    pub(super) fn new(line: u32, names: Vec<String>, mapping: Mapping, options: &Options) -> Self {
        let fields = options.kind.columns().iter().zip(&mapping.positions);
        let fields: Vec<(&Column, usize)> =
            fields.filter_map(|(column, position)| Some((column, (*position)?))).collect();
        let is_ignored = |at: &usize| options.ignores(&Column::key(&names[*at]));
        let unread: Vec<usize> = (stale_columns(&names)..names.len())
            .filter(|at| !is_ignored(at) && !mapping.read_positions().any(|read| read == *at))
            .collect();
        let topics: Vec<(usize, Topic)> = (unread.iter().chain(&mapping.filters))
            .filter(|at| options.kind.is_of_sales() && !is_ignored(at))
            .filter_map(|&at| Some((at, words::topic(&names[at])?)))
            .collect();
        let may_hide_refunds = options.kind == Kind::Orders
            && !options.negative_is_refund
            && mapping.positions[orders::REFUNDED].is_none()
            && !topics.is_empty();
        let says_utc =
            |at: &Option<usize>| at.is_some_and(|at| Column::key(&names[at]).contains("utc"));
        Self {
            line,
            unread,
            topics,
            may_hide_refunds,
            says_utc: mapping.positions.iter().map(says_utc).collect(),
            named_width: names.iter().rposition(|name| !name.is_empty()).map_or(0, |at| at + 1),
            ends_with_needed_column: (fields.iter())
                .any(|(column, at)| *at == names.len() - 1 && column.is_needed(options)),
            typed: (fields.iter().filter(|(column, _)| column.holds != Holds::Text))
                .map(|(column, at)| (*at, column.holds))
                .collect(),
            names,
            mapping,
        }
    }

    /// A column's name, fit for a message.
    pub fn name(&self, position: usize) -> String {
        tidy_name(&self.names[position])
    }

    /// How many columns are those of an earlier file of rejected rows.
    pub fn stale_columns(&self) -> usize {
        stale_columns(&self.names)
    }

    /// A stray separator shifts cells into the wrong columns, so the count must fit. Empty cells
    /// beyond the header are harmless only where a shift would have pushed a value there.
    pub(super) fn check_width(&self, record: &Record) -> Option<Flaw> {
        let (found, expected) = (record.width(), self.names.len());
        let only_padded = || {
            found > expected
                && self.ends_with_needed_column
                && record.cells().skip(expected).all(|cell| trim(cell).is_empty())
        };
        let fits = (self.named_width..=expected).contains(&found) || only_padded();
        (!fits).then_some(Flaw::ColumnCount { found, expected }).or(self.check_amounts(record))
    }

    /// A nameless column at the end may hold remarks. It also makes room for `12,50` without
    /// quotes, which would then pass for 12.
    pub(super) fn check_amounts(&self, record: &Record) -> Option<Flaw> {
        let is_split = |&(at, holds): &(usize, Holds)| {
            let ends_in_digit = record.cell(at).ends_with(|c: char| c.is_ascii_digit());
            let next = record.cell(at + 1).split(['.', ' ']).next().unwrap_or_default();
            holds == Holds::Amounts && ends_in_digit && is_digits(next) && next.len() <= 3
        };
        let overflows = !trim(record.cell(self.named_width)).is_empty();
        (overflows && self.typed.iter().any(is_split)).then_some(Flaw::SplitAmount)
    }

    /// Whether a line has its dates and amounts where a row would, whatever its quotes.
    pub(super) fn could_be_row(&self, line: &str, separator: char) -> bool {
        let cells: Vec<&str> = line.split(separator).map(|c| trim(c).trim_matches('"')).collect();
        let is_whole = cells.len() == self.names.len();
        let fits = |&(at, holds): &(usize, Holds)| match (cells.get(at).copied(), holds) {
            (None | Some(""), _) => is_whole,
            (Some(cell), Holds::Dates) => date::read(cell, &DateStyle::default()).is_some(),
            (Some(cell), _) => amount::read(cell).is_ok(),
        };
        if self.typed.is_empty() { is_whole } else { self.typed.iter().all(fits) }
    }
}

fn stale_columns(names: &[String]) -> usize {
    let count = REJECTION_COLUMNS.len();
    if names.iter().take(count).eq(REJECTION_COLUMNS) { count } else { 0 }
}

/// Short, and without the control characters that Postgres or a page could not take.
pub fn tidy_name(name: &str) -> String {
    name.chars().take(MAX_NAME_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
