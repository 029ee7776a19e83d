//! Finds the header below any title rows, and says what is wrong where there is none.

use platform::input::quoted;

use super::{Flaw, Record, Unreadable, trim};
use crate::{
    cell::{amount, date, is_digits},
    kind::{Column, Holds, Kind},
    options::Options,
};

/// How many rows that are not blank may stand above the header.
pub const MAX_TITLE_ROWS: usize = 100;
/// How many of a file's column names a message repeats.
const MAX_NAMES_SHOWN: usize = 15;

#[derive(Debug, Clone)]
pub struct Header {
    pub line: u32,
    pub names: Vec<String>,
    /// Where each of the kind's columns is, if the file has it.
    pub positions: Vec<Option<usize>>,
    /// The width without the nameless columns at the end.
    named_width: usize,
    ends_with_needed_column: bool,
    /// Where the dates and amounts are.
    typed: Vec<(usize, Holds)>,
}

impl Header {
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
            (Some(cell), Holds::Dates) => date::read(cell, None).is_some(),
            (Some(cell), _) => amount::read(cell).is_ok(),
        };
        if self.typed.is_empty() { is_whole } else { self.typed.iter().all(fits) }
    }
}

/// Remembers the row that came closest to being the header.
pub struct Search<'a> {
    options: &'a Options,
    closest: Option<Candidate>,
}

struct Candidate {
    line: u32,
    names: Vec<String>,
    /// How many of its cells name a column of the wanted kind, and how many of any kind.
    score: (usize, usize),
}

impl<'a> Search<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, closest: None }
    }

    pub fn consider(&mut self, record: &Record) -> Result<Option<Header>, Unreadable> {
        if record.is_blank() {
            return Ok(None);
        }
        let names: Vec<String> = record.cells().map(|cell| trim(cell).to_owned()).collect();
        let keys = keys(&names);
        let (line, kind) = (record.line, self.options.kind);
        if missing(kind, self.options, &keys).is_empty() {
            return self.header(line, names, &keys).map(Some);
        }
        let known = |kind: Kind| {
            kind.columns().iter().filter(|column| column.positions(&keys).next().is_some()).count()
        };
        let score = (known(kind), Kind::ALL.into_iter().map(known).sum());
        if self.closest.as_ref().is_none_or(|closest| score > closest.score) {
            self.closest = Some(Candidate { line, names, score });
        }
        Ok(None)
    }

    fn header(&self, line: u32, names: Vec<String>, keys: &[String]) -> Result<Header, Unreadable> {
        let (mut positions, mut typed) = (Vec::new(), Vec::new());
        let mut ends_with_needed_column = false;
        for column in self.options.kind.columns() {
            let found: Vec<usize> = column.positions(keys).collect();
            if found.len() > 1 {
                return Err(Unreadable::RepeatedColumn { line, column: column.name });
            }
            ends_with_needed_column |= found == [names.len() - 1] && column.is_needed(self.options);
            positions.push(found.first().copied());
            if column.holds != Holds::Text {
                typed.extend(found.first().map(|&at| (at, column.holds)));
            }
        }
        let named_width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |at| at + 1);
        Ok(Header { line, names, positions, named_width, ends_with_needed_column, typed })
    }

    pub fn give_up(self) -> Unreadable {
        let kind = self.options.kind;
        let expected = missing(kind, self.options, &[]).join(", ");
        let Some(Candidate { line, names, score }) = self.closest else {
            return Unreadable::Empty { expected };
        };
        let keys = keys(&names);
        let mut shown: Vec<String> = names.iter().take(MAX_NAMES_SHOWN).map(|n| short(n)).collect();
        shown.extend((names.len() > MAX_NAMES_SHOWN).then(|| "…".to_owned()));
        let found = shown.join(", ");
        let fits = |other: &Kind| missing(*other, self.options, &keys).is_empty();
        if let Some(other) = Kind::ALL.into_iter().find(fits) {
            return Unreadable::WrongKind { kind, other, expected, found };
        }
        if score.0 == 0 {
            return Unreadable::NoHeader { kind, expected, found };
        }
        let missing = missing(kind, self.options, &keys).join(", ");
        Unreadable::MissingColumns { kind, line, missing, expected, found }
    }
}

fn missing(kind: Kind, options: &Options, keys: &[String]) -> Vec<&'static str> {
    let lacking = |c: &&Column| c.is_needed(options) && c.positions(keys).next().is_none();
    let mut missing: Vec<_> = kind.columns().iter().filter(lacking).map(|c| c.name).collect();
    // One name alone is a title, or stands beside one that is misspelt.
    let others = || kind.columns().iter().filter(|column| !column.is_needed(options));
    let is_update = kind == Kind::Merchants && options.update;
    if is_update && others().all(|column| column.positions(keys).next().is_none()) {
        missing.push("one to change");
    }
    missing
}

fn keys(names: &[String]) -> Vec<String> {
    names.iter().map(|name| Column::key(name)).collect()
}

/// Short enough that the whole message fits in a gRPC trailer.
fn short(name: &str) -> String {
    let name: String = name.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    match name.floor_char_boundary(60) {
        end if end < name.len() => quoted(&name[..end]) + "…",
        _ => quoted(&name),
    }
}
