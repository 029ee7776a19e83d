//! A record seen through its header: cells by field, read as ids, dates and amounts.

mod amounts;
mod cell;
mod dates;
mod doubts;
mod mend;
mod preview;

pub use amounts::add;
pub use cell::Cell;
use platform::{error::Refusal, input::quoted, spreadsheet::unguard};

use self::cell::BadCell;
use crate::{
    cell::survey::Survey,
    file::{CellFacts, Header, Record, Stored, trim},
    kind::orders::Figures,
    options::{Effect, Filter, Options},
};

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub record: &'a Record,
    pub header: &'a Header,
    pub survey: &'a Survey,
    /// With `lines=sum`, what the order that starts with this row adds up to.
    pub sum: Option<&'a Result<Figures, Refusal>>,
}

impl<'a> Row<'a> {
    pub fn new(record: &'a Record, header: &'a Header, survey: &'a Survey) -> Self {
        Self { record, header, survey, sum: None }
    }

    pub fn options(self) -> &'a Options {
        &self.survey.options
    }

    /// The kind's fields in their order, once the row as a whole is found sound.
    pub fn cells<const N: usize>(self) -> Result<[Cell<'a>; N], Refusal> {
        self.check_sound()?;
        if !self.header.mapping.filters.is_empty() || !self.header.topics.is_empty() {
            self.check_reviews()?;
            self.check_paid()?;
        }
        Ok(std::array::from_fn(|field| self.cell(field)))
    }

    /// `field` counts the kind's columns. The cell may belong to a row that is not sound.
    #[inline]
    pub fn cell(self, field: usize) -> Cell<'a> {
        let name = self.options().kind.columns()[field].name;
        match self.header.mapping.positions[field] {
            Some(position) => {
                let written = self.record.cell(position);
                Cell { name, text: unpadded(written), written: Some(written), field }
            }
            None => Cell { name, text: "", written: None, field },
        }
    }

    /// The row's own merchant, or else the upload's. Empty where neither names one.
    pub fn merchant(self, cell: Cell<'a>) -> Result<&'a str, Refusal> {
        match &self.options().merchant {
            Some(merchant) if cell.text.is_empty() => Ok(merchant),
            _ => cell.id(),
        }
    }

    pub fn needed_merchant(self, cell: Cell<'a>) -> Result<&'a str, Refusal> {
        match self.merchant(cell)? {
            "" => Err(cell.bad(BadCell::NoMerchant)),
            merchant => Ok(merchant),
        }
    }

    /// The options' filters with this effect, each with the cell that it looks at.
    pub fn filters(self, effect: Effect) -> impl Iterator<Item = (&'a Filter, &'a str)> {
        let filters = self.options().filters.iter().zip(&self.header.mapping.filters);
        let wanted = filters.filter(move |(filter, _)| filter.effect == effect);
        wanted.map(move |(filter, position)| (filter, self.text_at(*position)))
    }

    /// Refuses a row in which a cell that is read cannot be trusted.
    pub fn check_sound(self) -> Result<(), Refusal> {
        if let Some(flaw) = self.record.flaw {
            return Err(flaw.into());
        }
        // 0xEF is the first byte of U+FFFD.
        let has_odd_bytes = memchr::memchr2(0, 0xef, self.record.raw().as_bytes()).is_some();
        if !has_odd_bytes && !self.record.is_from_workbook() {
            return Ok(());
        }
        for position in self.header.mapping.read_positions() {
            let text = self.text_at(position);
            let cause = match self.record.facts(position).stored {
                Stored::NoResult => BadCell::NoResult,
                Stored::Error => BadCell::FormulaError,
                _ if text.contains(char::REPLACEMENT_CHARACTER) => {
                    BadCell::Encoding(self.options().encoding.name())
                }
                _ if text.contains('\0') => BadCell::Nul,
                _ => continue,
            };
            return Err(cause.refusal(&self.header.name(position), text));
        }
        Ok(())
    }

    fn check_reviews(self) -> Result<(), Refusal> {
        match self.filters(Effect::Review).find(|(filter, cell)| filter.matches(cell)) {
            None => Ok(()),
            Some((filter, cell)) => {
                let detail = format!(
                    "{} is {}, which moves money in a way that a file cannot book ({}). Book it \
                     by hand, for example by reversing the refund or chargeback that it undoes",
                    filter.header,
                    quoted(cell),
                    filter.name()
                );
                Err(Refusal::by_rule("needs_review", detail))
            }
        }
    }

    fn text_at(self, position: usize) -> &'a str {
        unpadded(self.record.cell(position))
    }

    fn facts(self, cell: Cell) -> CellFacts {
        let position = self.header.mapping.positions[cell.field];
        position.map(|position| self.record.facts(position)).unwrap_or_default()
    }
}

#[inline]
fn unpadded(written: &str) -> &str {
    let text = trim(written);
    if text.starts_with('\'') { trim(unguard(text)) } else { text }
}
