//! What a check has found: all of it is counted, and the first few are named.

use std::fmt;

use proto::common::Check;

pub(super) const MAX_NAMED: usize = 20;

#[derive(Debug, Default)]
pub struct Findings {
    named: Vec<String>,
    count: u64,
}

impl Findings {
    /// From the first rows of a query that gives each finding with the number of them all.
    pub(super) fn of(rows: Vec<(String, i64)>) -> Self {
        let count = rows.first().map_or(0, |(_, count)| count.unsigned_abs());
        Self { named: rows.into_iter().map(|(finding, _)| finding).collect(), count }
    }

    pub(super) fn one(finding: String) -> Self {
        Self { named: vec![finding], count: 1 }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn extend(&mut self, more: Self) {
        self.count += more.count;
        self.named.extend(more.named);
        self.named.truncate(MAX_NAMED);
    }

    /// `holds` is the detail where nothing was found.
    pub(super) fn into_check(self, name: String, holds: String) -> Check {
        let ok = self.count == 0;
        Check { name, ok, detail: if ok { holds } else { self.to_string() } }
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.named.join("; "))?;
        match self.count.saturating_sub(self.named.len() as u64) {
            0 => Ok(()),
            unnamed => write!(f, "; and {unnamed} more"),
        }
    }
}
