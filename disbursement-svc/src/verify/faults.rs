//! The records that fail a check: all are counted, and the first few are named.

use futures::TryStreamExt;
use platform::Result;
use proto::common::Check;

use super::store::Rows;

const MAX_NAMED: usize = 20;

#[derive(Default)]
pub struct Faults {
    named: Vec<String>,
    unnamed: u64,
}

impl Faults {
    pub async fn read(mut rows: Rows<'_, String>) -> Result<Self> {
        let mut faults = Self::default();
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
