//! The journal as the plain text that hledger reads.

use std::fmt::Write;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proto::payment::JournalLine;

/// Without the directive, `1.000 KWD` could be read as a thousand.
const HEADER: &str = "; Remit's journal. A credit is above zero, as in its trial balance.\n\
                      decimal-mark .\n";

/// Takes the lines in their order, in pieces of any size.
#[derive(Default)]
pub struct Writer {
    has_header: bool,
    /// The day and the id of the transaction that is being written. In a summary, a day is one.
    current: Option<(String, Option<String>)>,
}

impl Writer {
    pub fn write(&mut self, lines: &[JournalLine]) -> String {
        let mut text = String::new();
        if !std::mem::replace(&mut self.has_header, true) {
            text += HEADER;
        }
        for line in lines {
            let same = |(day, id): &(String, _)| *day == line.date && *id == line.transaction_id;
            if !self.current.as_ref().is_some_and(same) {
                self.current = Some((line.date.clone(), line.transaction_id.clone()));
                text += &heading(line);
            }
            let account = account_name(line.code.as_deref().unwrap_or(&line.account));
            let category = tag("category", line.category.as_deref());
            for (sign, amount) in [("-", &line.debit), ("", &line.credit)] {
                if amount.contains(|digit: char| ('1'..='9').contains(&digit)) {
                    // Writing to a string cannot fail.
                    let _ =
                        writeln!(text, "    {account}  {sign}{amount} {}{category}", line.currency);
                }
            }
        }
        text
    }
}

/// The kind comes first, so that no message is read as a status or a code.
fn heading(line: &JournalLine) -> String {
    let id = line.transaction_id.as_ref().map(|id| format!(" ({id})")).unwrap_or_default();
    let mut description = line.kind.clone();
    if !line.message.is_empty() {
        description = format!("{description} | {}", line.message);
    }
    // A semicolon would start a comment.
    let description = description.replace(is_blank, " ").replace(';', ",");
    let actor = tag("actor", line.actor.as_deref());
    format!("\n{}{id} {}{actor}\n", line.date, description.trim_end())
}

/// What hledger would read as something else is percent-encoded, so two names never become one.
fn account_name(name: &str) -> String {
    let last = name.chars().count().saturating_sub(1);
    let mut before = ' ';
    escaped(name, |place, letter| {
        let is_single_space = letter == ' ' && before != ' ' && place != last;
        before = letter;
        (is_blank(letter) && !is_single_space)
            || letter == ';'
            || (place == 0 && "*!#([:".contains(letter))
    })
}

/// A colon or a bracket in a comment could give the leg another date.
fn tag(name: &str, value: Option<&str>) -> String {
    let Some(value) = value else { return String::new() };
    let value = escaped(value, |_, it| (is_blank(it) && it != ' ') || ":,[]".contains(it));
    format!("  ; {name}:{value}")
}

fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || letter.is_control()
}

fn escaped(text: &str, mut is_special: impl FnMut(usize, char) -> bool) -> String {
    let mut written = String::with_capacity(text.len());
    for (place, letter) in text.chars().enumerate() {
        if is_special(place, letter) || letter == '%' {
            written.extend(utf8_percent_encode(letter.encode_utf8(&mut [0; 4]), NON_ALPHANUMERIC));
        } else {
            written.push(letter);
        }
    }
    written
}
