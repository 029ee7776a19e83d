//! Options that pick rows by one of their cells, such as `keep.status=paid,refunded`.

use std::fmt;

use crate::kind::Column;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Effect {
    /// Rows that do not match are skipped.
    Keep,
    /// A row that matches is a chargeback of the order that it names.
    Chargeback,
    /// A row that matches moves money in a way that a file cannot book, and is rejected.
    Review,
}

#[derive(Debug, Clone)]
pub struct Filter {
    pub effect: Effect,
    pub header: String,
    values: Vec<String>,
    /// The values as `Column::key`s.
    keys: Vec<String>,
}

impl Filter {
    pub fn new(effect: Effect, header: &str, values: &str) -> Self {
        let values: Vec<String> = values.split(',').map(|value| value.trim().to_owned()).collect();
        let keys = values.iter().map(|value| Column::key(value)).collect();
        Self { effect, header: header.trim().to_owned(), values, keys }
    }

    pub fn matches(&self, cell: &str) -> bool {
        let is_as_written = self.values.iter().any(|value| value.eq_ignore_ascii_case(cell));
        is_as_written || self.keys.contains(&Column::key(cell))
    }

    pub fn replaces(&self, other: &Self) -> bool {
        self.effect == other.effect && Column::key(&self.header) == Column::key(&other.header)
    }

    pub fn name(&self) -> String {
        format!("{}.{}", self.effect, self.header)
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name(), self.values.join(","))
    }
}
