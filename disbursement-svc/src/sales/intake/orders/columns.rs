//! Orders arrive column by column. This reads them row by row.

use platform::Result;
use proto::disbursement::OrderRows;

use crate::sales::intake::parts::malformed;

/// Worth digits / 10^scale.
#[derive(Debug, Clone, Copy)]
pub struct Written {
    pub digits: i64,
    pub scale: u32,
}

pub struct Row<'a> {
    pub line: u32,
    /// Empty for an order without one.
    pub id: &'a str,
    /// An index into the message's sources.
    pub source: usize,
    pub amount: Written,
    pub unix_day: i32,
    /// Zero where every column is read.
    pub unread_hash: u32,
    pub refunded: Option<Written>,
}

pub fn rows(columns: &OrderRows) -> impl Iterator<Item = Result<Row<'_>>> {
    let mut ids = columns.ids.as_str();
    (0..columns.lines.len()).map(move |index| {
        row(columns, index, &mut ids).ok_or_else(|| malformed("a column is too short"))
    })
}

fn row<'a>(columns: &'a OrderRows, index: usize, ids: &mut &'a str) -> Option<Row<'a>> {
    let (id, rest) = ids.split_at_checked(*columns.id_lengths.get(index)? as usize)?;
    *ids = rest;
    let source = *columns.source_indexes.get(index)? as usize;
    let written = |digits: &[i64], scales: &[u32]| {
        Some(Written { digits: *digits.get(index)?, scale: *scales.get(index)? })
    };
    let refunded = written(&columns.refunded_digits, &columns.refunded_scales);
    Some(Row {
        line: columns.lines[index],
        id,
        source: (source < columns.sources.len()).then_some(source)?,
        amount: written(&columns.amount_digits, &columns.amount_scales)?,
        unix_day: *columns.days.get(index)?,
        unread_hash: columns.unread_hashes.get(index).copied().unwrap_or(0),
        refunded: refunded.filter(|refunded| refunded.digits >= 0),
    })
}

/// `ids` has one for each row.
pub fn replace_ids(columns: &mut OrderRows, ids: &[String]) {
    columns.id_lengths = ids.iter().map(|id| id.len() as u32).collect();
    columns.ids = ids.concat();
}
