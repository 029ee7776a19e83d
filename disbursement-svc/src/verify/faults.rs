//! The records that fail a check: all are counted, and the first few are named.

use futures::TryStreamExt;
use platform::Result;
use proto::common::Check;
use sqlx::PgConnection;

const MAX_NAMED: usize = 20;

#[derive(Default)]
pub struct Faults {
    named: Vec<String>,
    unnamed: u64,
}

impl Faults {
    /// `query` gives one line of text for each fault.
    pub async fn selected_by(db: &mut PgConnection, query: &'static str) -> Result<Self> {
        let mut faults = Self::default();
        // Not kept as a prepared statement, whose plan may date from when the tables were small.
        let mut rows = sqlx::query_scalar(query).persistent(false).fetch(db);
        while let Some(fault) = rows.try_next().await? {
            faults.add(fault);
        }
        Ok(faults)
    }

    pub fn add(&mut self, fault: String) {
        match self.named.len() < MAX_NAMED {
            true => self.named.push(fault),
            false => self.unnamed += 1,
        }
    }

    /// `holds` is the detail where there is no fault.
    pub fn into_check(mut self, name: &str, holds: &str) -> Check {
        let ok = self.named.is_empty();
        if self.unnamed > 0 {
            self.named.push(format!("and {} more", self.unnamed));
        }
        let detail = if ok { holds.to_owned() } else { self.named.join("; ") };
        Check { name: name.to_owned(), ok, detail }
    }
}
