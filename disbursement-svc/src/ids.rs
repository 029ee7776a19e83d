//! The ids that users give their records.

use platform::{error::Refusal, input};

use crate::rejection::Rejection;

pub const MAX_ID_CHARS: usize = 255;

/// The id of an order, a refund or an adjustment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Id<'a> {
    pub written: &'a str,
    /// Its identity. Spreadsheets drop the leading zeros of an id of digits alone, so this does.
    pub key: &'a str,
}

impl<'a> Id<'a> {
    pub fn parse(field: &'static str, text: &'a str) -> Result<Self, Refusal> {
        let written = input::id(field, text.trim(), MAX_ID_CHARS)?;
        if is_scientific(written) {
            return Err(Rejection::DamagedId { field, id: written.to_owned() }.into());
        }
        Ok(Self::stored(written))
    }

    /// An id that has passed `parse` before.
    pub fn stored(written: &'a str) -> Self {
        let zeros = match written.starts_with('0') && is_digits(written) {
            true => written.bytes().take(written.len() - 1).take_while(|&b| b == b'0').count(),
            false => 0,
        };
        Self { written, key: &written[zeros..] }
    }

    /// What the `written_id` column of orders holds.
    pub fn unless_key(self) -> Option<&'a str> {
        (self.written.len() != self.key.len()).then_some(self.written)
    }
}

/// The keys of those texts that are ids. They are sorted, which spares Postgres a slower sort.
pub fn keys<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut keys: Vec<&str> =
        texts.filter_map(|text| Id::parse("id", text).ok()).map(|id| id.key).collect();
    keys.sort_unstable();
    keys
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `1.23E+11`, but not `464366128e55`: a spreadsheet always writes the exponent's sign.
fn is_scientific(id: &str) -> bool {
    id.split_once('+').is_some_and(|(front, exponent)| {
        is_digits(exponent)
            && front
                .strip_suffix(['E', 'e'])
                .is_some_and(|mantissa| mantissa.splitn(2, ['.', ',']).all(is_digits))
    })
}
