use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::error::Refusal;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Admin,
    Operator,
    /// Reads what an admin can, but for bank files, and changes nothing.
    Viewer,
    /// Sends orders and refunds, and reads its own imports.
    Ingest,
    User,
    Merchant,
    /// Background work between services. No key has this role.
    Service,
}

impl Role {
    /// The roles that a key can have.
    pub const OF_KEYS: [Self; 6] =
        [Self::Admin, Self::Operator, Self::Viewer, Self::Ingest, Self::User, Self::Merchant];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Operator => "operator",
            Self::Viewer => "viewer",
            Self::Ingest => "ingest",
            Self::User => "user",
            Self::Merchant => "merchant",
            Self::Service => "service",
        }
    }

    /// Whether its subject is only a name, where that of another role also says what it owns.
    pub fn is_staff(self) -> bool {
        match self {
            Self::Admin | Self::Operator | Self::Viewer | Self::Ingest => true,
            Self::User | Self::Merchant | Self::Service => false,
        }
    }

    /// Whether it is shown every record, whoever owns it.
    pub fn reads_everything(self) -> bool {
        matches!(self, Self::Admin | Self::Viewer)
    }
}

/// Takes the roles of keys only.
impl FromStr for Role {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        Self::OF_KEYS.into_iter().find(|role| role.as_str() == text).ok_or_else(|| {
            let detail = "role must be admin, operator, viewer, ingest, user or merchant";
            Refusal::invalid("invalid_role", detail)
        })
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
