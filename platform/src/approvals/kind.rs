//! The words of `REMIT_APPROVALS`.

use std::str::FromStr;

use strum::{Display, EnumString, VariantNames};

use crate::input::quoted;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    BankFiles,
    /// Those of merchants, and paying accounts.
    BankDetails,
    Adjustments,
    ExternalPayments,
    Plans,
    /// Of holds and reserves.
    Releases,
    Journal,
    /// Those of staff.
    Keys,
}

/// A set of kinds, one bit for each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Kinds(u32);

impl Kinds {
    pub fn contains(self, kind: Kind) -> bool {
        self.0 & bit(kind) != 0
    }
}

fn bit(kind: Kind) -> u32 {
    1 << kind as u32
}

/// Words separated by commas or spaces. A misspelt one must not leave a control off unnoticed.
impl FromStr for Kinds {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut kinds = Self::default();
        for word in list.split(',').flat_map(str::split_whitespace) {
            let kind = word.parse().map_err(|_| {
                let (word, known) = (quoted(word), Kind::VARIANTS.join(", "));
                format!("REMIT_APPROVALS has the unknown word {word}; it takes any of {known}")
            })?;
            kinds.0 |= bit(kind);
        }
        Ok(kinds)
    }
}
