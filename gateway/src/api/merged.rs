//! Lists whose rows are in several services. The cursor holds a position in each source.

use std::collections::VecDeque;

use jiff::Timestamp;
use platform::page::{self, Page};
use serde_json::Value;

use crate::Problem;

/// The position of the last row that was listed from each source, or null before its first.
type Positions = Vec<Value>;

/// One source's next rows.
pub(super) struct Source<Row> {
    pub rows: VecDeque<Placed<Row>>,
    pub has_more: bool,
}

pub(super) struct Placed<Row> {
    pub row: Row,
    pub at: Option<Timestamp>,
    pub position: Value,
}

pub(super) struct Merged<Row> {
    pub rows: Vec<Row>,
    pub next_cursor: Option<String>,
    pub resume_cursor: String,
}

pub(super) struct Merge {
    positions: Positions,
    limit: usize,
    newest_first: bool,
}

impl Merge {
    pub fn new(
        limit: Option<u32>,
        cursor: Option<&str>,
        newest_first: bool,
    ) -> Result<Self, Problem> {
        let Page { after, limit } = Page::<Positions>::new(limit, cursor)?;
        Ok(Self { positions: after.unwrap_or_default(), limit, newest_first })
    }

    /// The cursor to ask one source with.
    pub fn cursor_of(&self, source: usize) -> Option<String> {
        page::cursor(self.positions.get(source).filter(|position| !position.is_null())?)
    }

    /// Merges by time. Only a source's first row is ever taken, so that none is skipped where its
    /// times are out of order.
    pub fn finish<Row>(mut self, mut sources: Vec<Source<Row>>) -> Merged<Row> {
        self.positions.resize(sources.len(), Value::Null);
        let mut rows = Vec::new();
        // What a source has yet to send may come before the others' rows.
        let is_drained = |source: &Source<Row>| source.has_more && source.rows.is_empty();
        while rows.len() < self.limit && !sources.iter().any(is_drained) {
            let Some(index) = self.next_source(&sources) else { break };
            if let Some(placed) = sources[index].rows.pop_front() {
                self.positions[index] = placed.position;
                rows.push(placed.row);
            }
        }
        let has_more = sources.iter().any(|source| source.has_more || !source.rows.is_empty());
        let resume_cursor = page::cursor(&self.positions).unwrap_or_default();
        Merged { rows, next_cursor: has_more.then(|| resume_cursor.clone()), resume_cursor }
    }

    fn next_source<Row>(&self, sources: &[Source<Row>]) -> Option<usize> {
        let heads = sources.iter().enumerate();
        let heads = heads.filter_map(|(index, source)| Some((source.rows.front()?.at, index)));
        let next = if self.newest_first { heads.max() } else { heads.min() };
        next.map(|(_, index)| index)
    }
}
