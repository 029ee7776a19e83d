//! The filters above the lists of disbursements, orders, refunds and adjustments.

use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    pub merchant: String,
    pub from: String,
    pub to: String,
    pub status: String,
    /// For disbursements alone.
    pub run: String,
}

impl Filter {
    pub fn is_set(&self) -> bool {
        [&self.merchant, &self.from, &self.to, &self.status, &self.run]
            .iter()
            .any(|field| !field.is_empty())
    }
}
