//! Whether two callers are one person.

use serde::{Deserialize, Serialize};

/// Every name that a caller counts as: its subject, and whoever made its key, and whoever made
/// theirs. Whoever makes a key sees its secret, so the key may be that person under another name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Person(Vec<String>);

impl Person {
    /// Case and spaces around a name do not make another person: a provider may write
    /// `Ada@example.com` where a key says `ada@example.com`.
    pub fn from_names(names: Vec<String>) -> Self {
        let mut names: Vec<String> = names.iter().map(|name| name.trim().to_lowercase()).collect();
        names.sort();
        names.dedup();
        Self(names)
    }

    /// To store as `text[]`.
    pub fn names(&self) -> &[String] {
        &self.0
    }

    /// Whether one person may be behind both.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.0.iter().any(|name| other.0.contains(name))
    }
}

impl From<Vec<String>> for Person {
    fn from(names: Vec<String>) -> Self {
        Self::from_names(names)
    }
}
