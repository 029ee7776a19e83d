use std::fmt;

use serde::Deserialize;

const UNITS: [(&str, u64); 3] = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];

/// Written as a number of bytes, or as text such as `"64 KiB"`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct ByteSize(pub u64);

impl TryFrom<toml::Value> for ByteSize {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let bytes = match value {
            toml::Value::Integer(bytes) => bytes.try_into().ok(),
            toml::Value::String(text) => UNITS.iter().find_map(|(unit, bytes)| {
                text.strip_suffix(unit)?.trim().parse::<u64>().ok()?.checked_mul(*bytes)
            }),
            _ => None,
        };
        bytes
            .map(Self)
            .ok_or("a size is a number of bytes, or text such as \"64 KiB\" or \"2 GiB\"")
    }
}

impl fmt::Display for ByteSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match UNITS.iter().find(|(_, bytes)| self.0 >= *bytes && self.0.is_multiple_of(*bytes)) {
            Some((unit, bytes)) => write!(f, "{} {unit}", self.0 / bytes),
            None => write!(f, "{} bytes", self.0),
        }
    }
}
