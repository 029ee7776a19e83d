//! Keyset paging. A cursor is the sort key of the last row, so others' writes cannot shift a page.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Serialize, de::DeserializeOwned};

use crate::error::Refusal;

pub const DEFAULT_LIMIT: u32 = 100;
pub const MAX_LIMIT: u32 = 1000;

/// A request for the rows that follow the key `after`.
#[derive(Debug)]
pub struct Page<Key> {
    pub after: Option<Key>,
    pub limit: usize,
}

impl<Key: Serialize + DeserializeOwned> Page<Key> {
    pub fn new(limit: Option<u32>, cursor: Option<&str>) -> Result<Self, Refusal> {
        let limit = limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=MAX_LIMIT).contains(&limit) {
            let detail = format!("limit must be from 1 to {MAX_LIMIT}, and is {limit}");
            return Err(Refusal::invalid("invalid_limit", detail));
        }
        let after = cursor.filter(|cursor| !cursor.is_empty()).map(decode).transpose()?;
        Ok(Self { after, limit: limit as usize })
    }

    /// The SQL `limit`: one more than the page, to learn whether another follows.
    pub fn fetch(&self) -> i64 {
        self.limit as i64 + 1
    }

    /// Drops the extra row, and gives `next_cursor`.
    pub fn finish<Row>(&self, rows: &mut Vec<Row>, key: impl Fn(&Row) -> Key) -> Option<String> {
        if rows.len() <= self.limit {
            return None;
        }
        rows.truncate(self.limit);
        cursor(&key(rows.last()?))
    }
}

/// The cursor that asks for the rows after `key`.
pub fn cursor(key: &impl Serialize) -> Option<String> {
    Some(URL_SAFE_NO_PAD.encode(serde_json::to_vec(key).ok()?))
}

fn decode<Key: DeserializeOwned>(cursor: &str) -> Result<Key, Refusal> {
    let json = URL_SAFE_NO_PAD.decode(cursor).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    // Postgres cannot take NUL, and no stored key holds one.
    json.filter(|json| !json.replace(r"\\", "").contains(r"\u0000"))
        .and_then(|json| serde_json::from_str(&json).ok())
        .ok_or_else(|| {
            Refusal::invalid("invalid_cursor", "cursor is not a next_cursor of this list")
        })
}
