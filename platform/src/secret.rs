use std::{convert::Infallible, fmt, str::FromStr};

use rand::distr::{Alphanumeric, SampleString};
use serde::{Deserialize, Serialize};

/// Text that must stay out of logs: it has no `Display`, and `Debug` hides it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Secret(String);

impl Secret {
    /// 40 letters and digits, which is 238 bits.
    pub fn generate() -> Self {
        Self(Alphanumeric.sample_string(&mut rand::rng(), 40))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl FromStr for Secret {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}
