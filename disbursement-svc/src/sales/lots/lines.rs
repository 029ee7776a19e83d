//! The stored form of a lot's orders: for each, the id's length, the id, the amount and the fee.
//! Numbers are protobuf varints.

use platform::{Error, Result};
use prost::encoding::{decode_varint, encode_varint};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Line<'a> {
    /// As written.
    pub id: &'a str,
    pub amount: i64,
    /// Zero under a plan that charges on the whole payout.
    pub fee: i64,
}

impl Line<'_> {
    pub fn append_to(self, lines: &mut Vec<u8>) {
        encode_varint(self.id.len() as u64, lines);
        lines.extend_from_slice(self.id.as_bytes());
        encode_varint(self.amount.cast_unsigned(), lines);
        encode_varint(self.fee.cast_unsigned(), lines);
    }
}

pub fn decode(mut stored: &[u8]) -> Result<Vec<Line<'_>>> {
    let mut lines = Vec::new();
    while !stored.is_empty() {
        lines.push(next(&mut stored).ok_or_else(|| Error::internal("a lot's lines are damaged"))?);
    }
    Ok(lines)
}

fn next<'a>(stored: &mut &'a [u8]) -> Option<Line<'a>> {
    let length = usize::try_from(decode_varint(stored).ok()?).ok()?;
    let id = str::from_utf8(stored.split_off(..length)?).ok()?;
    let amount = decode_varint(stored).ok()?.cast_signed();
    Some(Line { id, amount, fee: decode_varint(stored).ok()?.cast_signed() })
}
