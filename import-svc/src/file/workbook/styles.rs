//! What a cell's style says of its number: whether it is a date, and in which currency it is.

use foldhash::HashMap;
use platform::Result;
use quick_xml::events::Event;

use super::part::{Part, attribute};
use crate::{cell::sign::Currencies, file::Unreadable};

/// Twice what a spreadsheet allows.
const MAX_STYLES: usize = 1 << 17;
/// Lower ids are those of formats that are built into every spreadsheet.
const FIRST_CUSTOM_FORMAT: u32 = 164;

#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    pub shows: Shows,
    pub currencies: Currencies,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Shows {
    #[default]
    Number,
    Date,
    Duration,
}

/// In the order by which cells name them.
pub fn read(mut part: Part) -> Result<Vec<Style>> {
    let (mut formats, mut styles) = (HashMap::default(), Vec::new());
    // Other lists have elements of the same names.
    let mut list = String::new();
    loop {
        let tag = match part.next()? {
            Event::Start(tag) => tag,
            Event::End(tag) if tag.local_name().as_ref() == list => {
                list.clear();
                continue;
            }
            Event::Eof => return Ok(styles),
            _ => continue,
        };
        let id = || attribute(&tag, "numFmtId").and_then(|id| id.parse().ok()).unwrap_or(0_u32);
        match (list.as_str(), tag.local_name().as_ref()) {
            (_, name @ ("numFmts" | "cellXfs")) => list = name.to_owned(),
            ("numFmts", "numFmt") => {
                let code = attribute(&tag, "formatCode").unwrap_or_default();
                formats.insert(
                    id(),
                    Style { shows: shows(&code), currencies: currencies(id(), &code) },
                );
            }
            ("cellXfs", "xf") => styles.push(formats.get(&id()).copied().unwrap_or(built_in(id()))),
            _ => {}
        }
        if formats.len().max(styles.len()) > MAX_STYLES {
            return Err(Unreadable::TooMany { what: "styles", limit: MAX_STYLES as u64 }.into());
        }
    }
}

/// The ids are those of ECMA-376, section 18.8.30.
fn built_in(id: u32) -> Style {
    let shows = match id {
        14..=22 | 27..=36 | 45 | 47 | 50..=58 => Shows::Date,
        46 => Shows::Duration,
        _ => Shows::Number,
    };
    Style { shows, ..Style::default() }
}

/// Goes by the format for numbers above zero, without its literal text.
fn shows(code: &str) -> Shows {
    let mut symbols = String::new();
    let mut characters = code.chars().map(|c| c.to_ascii_lowercase());
    while let Some(character) = characters.next() {
        match character {
            ';' => break,
            '"' => drop(characters.find(|&c| c == '"')),
            '\\' | '_' | '*' => drop(characters.next()),
            '[' => {
                // A colour, a condition, a locale, or elapsed time such as `[hh]`.
                let tag: String = characters.by_ref().take_while(|&c| c != ']').collect();
                let is_all = |unit| !tag.is_empty() && tag.chars().all(|c| c == unit);
                if ['h', 'm', 's'].into_iter().any(is_all) {
                    return Shows::Duration;
                }
            }
            symbol => symbols.push(symbol),
        }
    }
    let symbols = symbols.replace("general", "").replace("e+", "").replace("e-", "");
    // `b`, `e` and `g` are years and eras of other calendars, and `aaa` is the day of the week.
    let is_date = symbols.contains(['d', 'm', 'y', 'h', 's', 'b', 'e', 'g'])
        || symbols.contains("aaa")
        || symbols.contains("a/p");
    if is_date { Shows::Date } else { Shows::Number }
}

/// The currencies that the sign in a format such as `[$£-809]#,##0.00` or `0.00 "€"` could mean.
fn currencies(id: u32, code: &str) -> Currencies {
    if let Some((_, tagged)) = code.split_once("[$") {
        let sign = tagged.split(['-', ']']).next().unwrap_or_default();
        if let Some(currencies) = Currencies::of(sign.trim()) {
            return currencies;
        }
    }
    // The bare `$` of a built-in format is shown as the reader's own currency.
    if id < FIRST_CUSTOM_FORMAT && code.contains('$') && !code.contains("\"$\"") {
        return Currencies::default();
    }
    let outside_tags: String = code.split(['[', ']']).step_by(2).collect();
    let literal = outside_tags.replace('\\', "");
    let mut words = literal.split(|c: char| c.is_whitespace() || "\"#0?,.;_*()-+@".contains(c));
    words.find_map(Currencies::of).unwrap_or_default()
}
