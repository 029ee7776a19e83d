//! Orders that passed the checks that need no other order, on their way through the sorter.

use std::{fmt::Write, ops::Range};

use bytes::{Buf, BufMut};
use platform::{Error, Result};

use crate::sales::{checks::Content, intake::sorter::Merge};

/// Enough that round trips do not count, and few enough that Postgres soon has work.
const BATCH_ROWS: usize = 20_000;
/// The NUL after the key, the line, the content and the form.
const TAIL_BYTES: usize = 1 + 4 + 16 + 1;
/// In place of a refunded amount.
const NOT_SAID: i64 = -1;
/// In place of a count of zeros. An id is too short to have as many.
const WITHOUT_ID: u8 = u8::MAX;

/// How an order is known.
#[derive(Debug, Clone, Copy)]
pub enum Identity<'a> {
    /// Its key, and how many zeros were written before that.
    Id { key: &'a str, zeros: u8 },
    /// What it shares with its twins. Its id will be this and then its number among them.
    Prefix(&'a str),
}

/// What only some files have. The records of the others are spared these bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Extras {
    /// Of the cells that are not read.
    pub unread_hash: u32,
    /// How much of the order has been refunded so far.
    pub refunded: Option<i64>,
}

impl Extras {
    fn decode(mut bytes: &[u8]) -> Self {
        if bytes.is_empty() {
            return Self::default();
        }
        let (unread_hash, refunded) = (bytes.get_u32(), bytes.get_i64());
        Self { unread_hash, refunded: (refunded != NOT_SAID).then_some(refunded) }
    }
}

/// Records sort by key and then by line, since no key holds a NUL.
pub fn encode(
    record: &mut Vec<u8>,
    identity: Identity,
    line: u32,
    content: Content,
    extras: Extras,
) {
    let (key, form) = match identity {
        Identity::Id { key, zeros } => (key, zeros),
        Identity::Prefix(prefix) => (prefix, WITHOUT_ID),
    };
    let mut tail = [0; TAIL_BYTES];
    let mut rest = &mut tail[1..];
    rest.put_u32(line);
    rest.put_i32(content.merchant_id);
    rest.put_i32(content.unix_day);
    rest.put_i64(content.amount);
    rest.put_u8(form);
    record.extend_from_slice(key.as_bytes());
    record.extend_from_slice(&tail);
    if extras != Extras::default() {
        record.put_u32(extras.unread_hash);
        record.put_i64(extras.refunded.unwrap_or(NOT_SAID));
    }
}

pub struct Candidate {
    /// The id as written, within `Batch::ids`.
    id: Range<usize>,
    zeros: u8,
    /// Which of the file's twins it is, from 1. Zero for an order that has an id.
    pub repeat: u32,
    pub line: u32,
    pub content: Content,
    pub extras: Extras,
}

/// Candidates in key order. One without an id has that of its place among the file's twins.
#[derive(Default)]
pub struct Batch {
    ids: String,
    pub rows: Vec<Candidate>,
}

impl Batch {
    pub fn written(&self, row: &Candidate) -> &str {
        &self.ids[row.id.clone()]
    }

    pub fn key(&self, row: &Candidate) -> &str {
        &self.written(row)[row.zeros.into()..]
    }

    /// Of an order without an id.
    pub fn prefix(&self, row: &Candidate) -> &str {
        self.key(row).trim_end_matches(|c: char| c.is_ascii_digit())
    }

    pub fn is_full(&self) -> bool {
        self.rows.len() == BATCH_ROWS
    }
}

pub struct Batches {
    merge: Merge,
    /// The latest order without an id, and how often it has come.
    twins: Option<(Content, u32)>,
}

impl Batches {
    pub fn new(merge: Merge) -> Self {
        Self { merge, twins: None }
    }

    /// Empty after the last. It blocks.
    pub fn read(&mut self) -> Result<Batch> {
        let mut batch = Batch::default();
        while !batch.is_full() {
            let Some(record) = self.merge.next_record()? else { break };
            let key_bytes = record.iter().take_while(|byte| **byte != 0).count();
            let (key, mut tail) = record.split_at(key_bytes);
            tail.advance(1);
            let line = tail.get_u32();
            let (merchant_id, unix_day, amount) = (tail.get_i32(), tail.get_i32(), tail.get_i64());
            let content = Content { merchant_id, unix_day, amount };
            let (zeros, repeat) = match (tail.get_u8(), self.twins) {
                (WITHOUT_ID, Some((twin, count))) if twin == content => (0, count + 1),
                (WITHOUT_ID, _) => (0, 1),
                (zeros, _) => (zeros, 0),
            };
            let start = batch.ids.len();
            batch.ids.extend(std::iter::repeat_n('0', zeros.into()));
            batch.ids.push_str(str::from_utf8(key).map_err(Error::internal)?);
            if repeat > 0 {
                self.twins = Some((content, repeat));
                write!(batch.ids, "{repeat}").map_err(Error::internal)?;
            }
            let id = start..batch.ids.len();
            let extras = Extras::decode(tail);
            batch.rows.push(Candidate { id, zeros, repeat, line, content, extras });
        }
        Ok(batch)
    }
}
