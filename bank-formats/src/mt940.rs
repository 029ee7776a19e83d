//! Reads MT940: tagged fields of one or more lines, with a statement for each `:20:`.

mod entry;
mod information;

use std::io::{BufRead, Read};

use jiff::civil::Date;

use self::entry::EntryLine;
use crate::{Balance, Contents, Format, Statement, Unreadable, fields, read::MAX_VALUE_BYTES};

/// Any other line goes on the field before it, even one that starts with a colon.
const TAGS: [&str; 20] = [
    "13", "13D", "20", "21", "25", "25P", "28", "28C", "34F", "60F", "60M", "61", "62F", "62M",
    "64", "65", "86", "90C", "90D", "NS",
];

struct Field {
    tag: &'static str,
    /// Its lines, with a line feed between them.
    value: String,
    line: usize,
}

pub fn read(mut input: impl BufRead, contents: &mut Contents) -> Result<(), Unreadable> {
    let too_long = || Unreadable::TooLarge { limit: MAX_VALUE_BYTES, what: "bytes in a value" };
    let mut statements = Statements { contents, open: None, entry: None };
    let mut field: Option<Field> = None;
    let mut buffer = String::new();
    for number in 1.. {
        buffer.clear();
        match input.by_ref().take(MAX_VALUE_BYTES as u64).read_line(&mut buffer)? {
            0 => break,
            MAX_VALUE_BYTES => return Err(too_long()),
            _ => {}
        }
        let line = without_envelope(&buffer);
        if let Some((tag, value)) = tagged(line) {
            statements.take(field.replace(Field { tag, value: value.to_owned(), line: number }))?;
        } else if line.trim_end() == "-" || line.starts_with("-}") {
            statements.take(field.take())?;
        } else if let Some(field) = &mut field {
            field.value.push('\n');
            field.value.push_str(line);
            if field.value.len() > MAX_VALUE_BYTES {
                return Err(too_long());
            }
        }
    }
    statements.take(field)?;
    statements.end_statement()
}

/// Drops control characters at either end, and the SWIFT blocks before a message's text.
fn without_envelope(line: &str) -> &str {
    let line = line.trim_matches(char::is_control);
    match line.split_once("{4:") {
        Some((_, text)) if line.starts_with(['{', '-']) => text,
        _ => line,
    }
}

fn tagged(line: &str) -> Option<(&'static str, &str)> {
    let (tag, value) = line.strip_prefix(':')?.split_once(':')?;
    Some((TAGS.into_iter().find(|known| *known == tag)?, value))
}

struct Statements<'a> {
    contents: &'a mut Contents,
    open: Option<Statement>,
    /// The latest `:61:`, and the `:86:` fields that have followed it.
    entry: Option<(EntryLine, String)>,
}

impl Statements<'_> {
    fn take(&mut self, field: Option<Field>) -> Result<(), Unreadable> {
        let Some(Field { tag, value, line }) = field else { return Ok(()) };
        self.take_value(tag, &value).map_err(|fault| fault.at(|| format!("line {line}")))
    }

    fn take_value(&mut self, tag: &str, value: &str) -> Result<(), Unreadable> {
        if let ("86" | "NS", Some((_, information))) = (tag, &mut self.entry) {
            if information.len() < MAX_VALUE_BYTES {
                information.push_str(value);
                information.push('\n');
            }
            return Ok(());
        }
        self.end_entry()?;
        let first_line = value.lines().next().unwrap_or_default().trim();
        if tag == "20" {
            self.end_statement()?;
            let id = fields::id(first_line);
            self.open = Some(Statement { id, ..Statement::new(Format::Mt940) });
        }
        let Some(statement) = &mut self.open else {
            return Err(Unreadable::CutOff(format!("a :{tag}: field comes before any :20:")));
        };
        match tag {
            "25" | "25P" => statement.account = fields::id(first_line),
            "28" | "28C" => statement.id = fields::id(&format!("{} #{first_line}", statement.id)),
            "60F" | "60M" => statement.opening = Some(balance(first_line, statement)?),
            "62F" | "62M" => statement.closing = Some(balance(first_line, statement)?),
            "61" if statement.opening.is_none() => {
                return Err(Unreadable::Malformed(
                    "an entry comes before the opening balance".into(),
                ));
            }
            "61" => {
                self.contents.count_record()?;
                self.entry = Some((EntryLine::parse(value, &statement.currency)?, String::new()));
            }
            _ => {}
        }
        Ok(())
    }

    fn end_entry(&mut self) -> Result<(), Unreadable> {
        match (self.entry.take(), &mut self.open) {
            (Some((line, information)), Some(statement)) => {
                self.contents.count_record()?;
                let entry = line.into_entry(&information);
                self.contents.count_text(entry.details.iter().map(|it| it.text_bytes()).sum())?;
                statement.add(entry)
            }
            _ => Ok(()),
        }
    }

    fn end_statement(&mut self) -> Result<(), Unreadable> {
        let Some(statement) = self.open.take() else { return Ok(()) };
        if statement.closing.is_none() {
            let fault = format!("statement {:?} has no closing balance", statement.id);
            return Err(Unreadable::CutOff(fault));
        }
        self.contents.add_statement(statement)
    }
}

/// As in `C270305EUR1200,00`. The first gives the statement its currency.
fn balance(text: &str, statement: &mut Statement) -> Result<Balance, Unreadable> {
    let malformed = || Unreadable::Malformed(format!("{:?} is not a balance", fields::id(text)));
    let sign = match text.get(..1) {
        Some("C") => 1,
        Some("D") => -1,
        _ => return Err(malformed()),
    };
    let date = text.get(1..7).and_then(short_date).ok_or_else(malformed)?;
    let currency = fields::currency(text.get(7..10).ok_or_else(malformed)?)?;
    if statement.currency.is_empty() {
        statement.currency = currency;
    } else if statement.currency != currency {
        let fault = format!("it opens in {} and closes in {currency}", statement.currency);
        return Err(Unreadable::Malformed(fault));
    }
    Ok(Balance { amount: sign * fields::amount(&text[10..], &statement.currency)?, date })
}

/// `YYMMDD`.
fn short_date(text: &str) -> Option<Date> {
    let year = i16::from(two_digits(text.get(..2)?)?);
    day_in(if year < 80 { 2000 + year } else { 1900 + year }, text.get(2..)?)
}

/// `MMDD`. Banks that count 30 days to every month write 30 February for its last day.
fn day_in(year: i16, text: &str) -> Option<Date> {
    let month = Date::new(year, two_digits(text.get(..2)?)?, 1).ok()?;
    let day = two_digits(text.get(2..)?).filter(|day| *day <= 31)?;
    Date::new(year, month.month(), day.min(month.days_in_month())).ok()
}

fn two_digits(text: &str) -> Option<i8> {
    text.parse().ok().filter(|_| text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_digit()))
}
