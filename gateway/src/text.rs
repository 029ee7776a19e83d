//! Numbers as people read them, in the console and in the `remit` command.

use std::fmt::Display;

/// `-1234567.80` as `-1,234,567.80`.
pub fn grouped(number: impl Display) -> String {
    let mut text = number.to_string();
    let start = usize::from(text.starts_with('-'));
    let digits = text[start..].bytes().take_while(u8::is_ascii_digit).count();
    for place in (3..digits).step_by(3) {
        text.insert(start + digits - place, ',');
    }
    text
}

/// `1 order`, `1,200 orders`
pub fn counted(number: impl Display, noun: &str) -> String {
    let number = grouped(number);
    let plural = if number == "1" { "" } else { "s" };
    format!("{number} {noun}{plural}")
}
