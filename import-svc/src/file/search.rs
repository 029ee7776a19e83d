//! Finds the header below any title rows, and says what is wrong where there is none.

use platform::input::quoted;

use super::{Header, Mapping, Record, Unreadable, trim};
use crate::{
    kind::{Column, Kind},
    options::Options,
    words,
};

/// How many rows that are not blank may stand above the header.
pub const MAX_TITLE_ROWS: usize = 100;
/// How many of a file's column names a message repeats.
const MAX_NAMES_SHOWN: usize = 15;

/// A file in which no row fits as the header.
#[derive(Debug)]
pub struct Misfit {
    pub cause: Unreadable,
    /// The cells of the row that came closest.
    pub names: Vec<String>,
}

/// Remembers the row that came closest to being the header.
pub struct Search<'a> {
    options: &'a Options,
    closest: Option<Candidate>,
}

struct Candidate {
    line: u32,
    names: Vec<String>,
    likeness: Likeness,
}

/// How much a row looks like a header. Earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    /// Cells that name a field of the wanted kind, or look as if they might.
    wanted: usize,
    /// Cells that name a field of any kind.
    known: usize,
    /// Cells with words in them.
    worded: usize,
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
        let (line, mapping) = (record.line, Mapping::new(self.options, &names));
        if mapping.fits() {
            return match mapping.repeated {
                Some(column) => Err(Unreadable::RepeatedColumn { line, column }),
                None => Ok(Some(Header::new(line, names, mapping, self.options))),
            };
        }
        let likeness = self.likeness(&names, &mapping);
        if self.closest.as_ref().is_none_or(|closest| likeness > closest.likeness) {
            self.closest = Some(Candidate { line, names, likeness });
        }
        Ok(None)
    }

    fn likeness(&self, names: &[String], mapping: &Mapping) -> Likeness {
        let lookalikes = mapping.missing.iter().filter_map(|field| words::lookalike(field, names));
        let is_field = |name: &&String| {
            let key = Column::key(name);
            let mut columns = Kind::TABLES.iter().flat_map(|kind| kind.columns());
            columns.any(|column| column.is_named(&key))
        };
        let worded = names.iter().filter(|name| name.starts_with(char::is_alphabetic)).count();
        // A row of data can spell a field's name too, as the status "Refunded" does.
        let figures = names.iter().filter(|name| name.starts_with(|c: char| c.is_ascii_digit()));
        let wanted = mapping.read_positions().count() + lookalikes.count();
        if figures.count() > wanted {
            return Likeness { wanted: 0, known: 0, worded };
        }
        Likeness { wanted, known: names.iter().filter(is_field).count(), worded }
    }

    pub fn give_up(self) -> Misfit {
        let options = self.options;
        let needed = options.kind.columns().iter().filter(|column| column.is_needed(options));
        let expected = needed.map(|column| column.name).collect::<Vec<_>>().join(", ");
        match self.closest {
            Some(closest) => {
                Misfit { cause: closest.fault(options, expected), names: closest.names }
            }
            None => Misfit { cause: Unreadable::Empty { expected }, names: Vec::new() },
        }
    }
}

impl Candidate {
    fn fault(&self, options: &Options, expected: String) -> Unreadable {
        let (kind, line, found) = (options.kind, self.line, listed(&self.names));
        let mapping = Mapping::new(options, &self.names);
        if !mapping.unmet.is_empty() {
            let named_by = match &options.profile {
                Some(profile) => format!("the profile {} or an option beside it", quoted(profile)),
                None => "an option".to_owned(),
            };
            return Unreadable::UnmetOptions { named_by, unmet: mapping.unmet.join(", "), found };
        }
        let fits = |other: &&Kind| {
            let mut plain = Options::plain(**other);
            plain.currency = options.currency;
            **other != kind && Mapping::new(&plain, &self.names).fits()
        };
        if let Some(&other) = Kind::TABLES.iter().find(fits) {
            return Unreadable::WrongKind { kind, other, expected, found };
        }
        if self.likeness.wanted == 0 {
            return Unreadable::NoHeader { kind, expected, found };
        }
        let missing = mapping.missing.join(", ");
        Unreadable::MissingColumns { kind, line, missing, expected, found }
    }
}

fn listed(names: &[String]) -> String {
    let mut shown: Vec<String> = names.iter().take(MAX_NAMES_SHOWN).map(|n| short(n)).collect();
    shown.extend((names.len() > MAX_NAMES_SHOWN).then(|| "…".to_owned()));
    shown.join(", ")
}

/// Short enough that the whole message fits in a gRPC trailer.
fn short(name: &str) -> String {
    let name: String = name.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    match name.floor_char_boundary(60) {
        end if end < name.len() => quoted(&name[..end]) + "…",
        _ => quoted(&name),
    }
}
