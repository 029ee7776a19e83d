//! The cells of one sheet, in the order in which it gives them.

use platform::Result;
use quick_xml::events::{BytesStart, Event};

use super::{
    Archive, FORMAT,
    part::{Part, attribute, cut_off, is_true, push_unescaped},
    strings::Lookup,
    styles::{Shows, Style},
    values,
};
use crate::file::{CellFacts, Stored, damaged};

pub struct Cell {
    /// Both count from 0.
    pub row: u32,
    pub column: u32,
    pub is_in_hidden_row: bool,
    /// None for a cell that has only a style.
    pub content: Option<(String, CellFacts)>,
}

pub struct Cells<'a> {
    part: Part<'a>,
    archive: &'a Archive,
    strings: Lookup,
    /// Where the next cell is, unless it says otherwise.
    row: u32,
    column: u32,
    is_row_hidden: bool,
}

/// The attributes of a cell.
#[derive(Default)]
struct Opening {
    position: Option<(u32, u32)>,
    style: usize,
    kind: Kind,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Kind {
    /// A number, or else text.
    #[default]
    Unsaid,
    Number,
    SharedString,
    InlineString,
    FormulaText,
    Boolean,
    IsoDate,
    Error,
}

impl<'a> Cells<'a> {
    pub fn new(archive: &'a Archive, part: Part<'a>) -> Self {
        let strings = archive.strings.lookup();
        Self { part, archive, strings, row: 0, column: 0, is_row_hidden: false }
    }

    pub fn percent_read(&self) -> u32 {
        self.part.percent_read()
    }

    pub fn next(&mut self) -> Result<Option<Cell>> {
        loop {
            match self.part.next()? {
                Event::Start(tag) if tag.local_name().as_ref() == "c" => {
                    let opening = Opening::read(&tag)?;
                    return self.read_cell(opening).map(Some);
                }
                Event::Start(tag) if tag.local_name().as_ref() == "row" => {
                    if let Some(number) = attribute(&tag, "r") {
                        self.row = row_index(&number).ok_or_else(out_of_range)?;
                    }
                    self.is_row_hidden = is_true(attribute(&tag, "hidden"));
                }
                Event::End(tag) if tag.local_name().as_ref() == "row" => {
                    (self.row, self.column) = (self.row.saturating_add(1), 0);
                }
                Event::End(tag) if tag.local_name().as_ref() == "sheetData" => return Ok(None),
                Event::Eof => return Ok(None),
                _ => {}
            }
        }
    }

    fn read_cell(&mut self, opening: Opening) -> Result<Cell> {
        let (row, column) = opening.position.unwrap_or((self.row, self.column));
        self.column = column.saturating_add(1);
        let style = self.archive.styles.get(opening.style).copied().unwrap_or_default();
        let (mut value, mut is_formula) = (None, false);
        loop {
            let tag = match self.part.next()? {
                Event::Start(tag) => tag,
                Event::End(_) => break,
                Event::Eof => return Err(cut_off()),
                _ => continue,
            };
            if tag.local_name().as_ref() == "is" {
                value = Some((self.part.read_string()?, Stored::Text));
                continue;
            }
            is_formula |= tag.local_name().as_ref() == "f";
            let is_value = tag.local_name().as_ref() == "v" && opening.kind != Kind::InlineString;
            let mut written = String::new();
            self.part.read_text(&mut written)?;
            if is_value {
                value = self.value(written, opening.kind, style)?;
            }
        }
        let value = value.or(is_formula.then(|| (String::new(), Stored::NoResult)));
        let content = value.map(|(text, stored)| {
            let currencies =
                if stored == Stored::Number { style.currencies } else { Default::default() };
            (text, CellFacts { stored, is_formula, currencies })
        });
        Ok(Cell { row, column, is_in_hidden_row: self.is_row_hidden, content })
    }

    fn value(
        &mut self,
        written: String,
        kind: Kind,
        style: Style,
    ) -> Result<Option<(String, Stored)>> {
        let bare = written.trim_ascii();
        Ok(Some(match kind {
            Kind::FormulaText | Kind::InlineString => {
                let mut text = String::new();
                push_unescaped(&mut text, &written);
                (text, Stored::Text)
            }
            Kind::Error => (written, Stored::Error),
            _ if bare.is_empty() => return Ok(None),
            Kind::IsoDate => (written, Stored::Date),
            Kind::SharedString => (self.strings.get(bare)?, Stored::Text),
            Kind::Boolean => {
                let text = if matches!(bare, "0" | "false") { "FALSE" } else { "TRUE" };
                (text.to_owned(), Stored::Text)
            }
            Kind::Number | Kind::Unsaid => match (bare.parse::<f64>(), style.shows) {
                (Ok(number), Shows::Number) => (values::number_text(number), Stored::Number),
                (Ok(number), Shows::Duration) => (values::number_text(number), Stored::Date),
                (Ok(days), Shows::Date) => {
                    (values::date_text(days, self.archive.counts_days_from_1904), Stored::Date)
                }
                (Err(_), _) if kind == Kind::Unsaid => (written, Stored::Text),
                (Err(_), _) => return Err(damaged(FORMAT, "a number cell holds no number")),
            },
        }))
    }
}

impl Opening {
    fn read(tag: &BytesStart) -> Result<Self> {
        let mut opening = Self::default();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|cause| damaged(FORMAT, cause))?;
            let value: &str = &attribute.value;
            match attribute.key.local_name().as_ref() {
                "r" => opening.position = Some(position(value).ok_or_else(out_of_range)?),
                "s" => opening.style = value.parse().unwrap_or(0),
                "t" => opening.kind = Kind::named(value)?,
                _ => {}
            }
        }
        Ok(opening)
    }
}

impl Kind {
    fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "n" => Self::Number,
            "s" => Self::SharedString,
            "inlineStr" | "is" => Self::InlineString,
            "str" => Self::FormulaText,
            "b" => Self::Boolean,
            "d" => Self::IsoDate,
            "e" => Self::Error,
            _ => return Err(damaged(FORMAT, format!("a cell has the unknown type {name}"))),
        })
    }
}

/// The row and the column of a name such as `AB12`.
fn position(name: &str) -> Option<(u32, u32)> {
    let (letters, digits) = name.split_at(name.find(|c: char| !c.is_ascii_alphabetic())?);
    let column = letters.bytes().try_fold(0_u32, |column, letter| {
        column.checked_mul(26)?.checked_add(u32::from(letter.to_ascii_uppercase() - b'A') + 1)
    });
    Some((row_index(digits)?, column?.checked_sub(1)?))
}

fn row_index(number: &str) -> Option<u32> {
    number.parse::<u32>().ok()?.checked_sub(1)
}

fn out_of_range() -> platform::Error {
    damaged(FORMAT, "a cell's position is out of range")
}
