//! The ways in which people and spreadsheets write a value. Each module here is one cleaning step.

pub mod amount;
pub mod date;
pub mod email;
pub mod id;
pub mod sign;
pub mod survey;
mod time;

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A number of one or two digits.
fn small(word: &str) -> Option<u16> {
    word.parse().ok().filter(|_| word.len() <= 2 && is_digits(word))
}
