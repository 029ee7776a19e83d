//! The kinds of file. Each is a module with its columns and a `Batch` that rows are read into.

pub mod adjustments;
pub mod collections;
pub mod merchants;
pub mod orders;
pub mod refunds;

use std::str::FromStr;

use platform::{error::Refusal, input::quoted};
use strum::VariantArray;
use unicode_normalization::UnicodeNormalization;

use crate::{file::Header, options::Options, row::Row};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Merchants,
    Orders,
    Refunds,
    Adjustments,
    Collections,
    BankStatements,
}

impl Kind {
    /// Those whose files are a header and rows.
    pub const TABLES: [Self; 5] =
        [Self::Merchants, Self::Orders, Self::Refunds, Self::Adjustments, Self::Collections];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether its rows change what a merchant is paid. Only such an import can be voided.
    pub fn is_of_sales(self) -> bool {
        match self {
            Self::Orders | Self::Refunds | Self::Adjustments => true,
            Self::Merchants | Self::Collections | Self::BankStatements => false,
        }
    }

    pub fn columns(self) -> &'static [Column] {
        match self {
            Self::Merchants => merchants::COLUMNS,
            Self::Orders => orders::COLUMNS,
            Self::Refunds => refunds::COLUMNS,
            Self::Adjustments => adjustments::COLUMNS,
            Self::Collections => collections::COLUMNS,
            Self::BankStatements => &[],
        }
    }
}

impl FromStr for Kind {
    type Err = Refusal;

    fn from_str(name: &str) -> Result<Self, Refusal> {
        Self::VARIANTS.iter().copied().find(|kind| kind.name() == name).ok_or_else(|| {
            let kinds: Vec<&str> = Self::VARIANTS.iter().map(|kind| kind.name()).collect();
            let kinds = kinds.join(", ");
            let detail = format!("kind must be one of {kinds}, and is {}", quoted(name));
            Refusal::invalid("unknown_kind", detail)
        })
    }
}

/// Rows on their way to where they are stored.
pub trait Batch: Default + Send + 'static {
    /// About how much of a file one batch may hold. This much stays well within a gRPC message.
    const MAX_BYTES: usize = 512 << 10;

    /// A warning about the file as a whole.
    fn check_header(_: &Header) -> Option<Warning> {
        None
    }

    /// Adds the row and gives any warnings, or leaves the batch as it was.
    fn push(&mut self, row: Row) -> Result<Vec<Warning>, Refusal>;
}

#[derive(Debug)]
pub struct Warning {
    pub code: &'static str,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Text,
    Dates,
    Amounts,
}

#[derive(Debug, Clone, Copy)]
pub struct Column {
    pub name: &'static str,
    pub holds: Holds,
    alias: Option<&'static str>,
    needed: fn(&Options) -> bool,
    /// Whether a column of this name means anything under these options.
    read: fn(&Options) -> bool,
}

impl Column {
    const fn new(name: &'static str, holds: Holds) -> Self {
        Self { name, holds, alias: None, needed: |_| true, read: |_| true }
    }

    const fn text(name: &'static str) -> Self {
        Self::new(name, Holds::Text)
    }

    const fn optional(self) -> Self {
        self.needed_if(|_| false)
    }

    const fn needed_if(self, needed: fn(&Options) -> bool) -> Self {
        Self { needed, ..self }
    }

    const fn read_if(self, read: fn(&Options) -> bool) -> Self {
        Self { read, ..self }
    }

    const fn or_named(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub fn is_needed(&self, options: &Options) -> bool {
        (self.needed)(options)
    }

    pub fn is_read(&self, options: &Options) -> bool {
        (self.read)(options)
    }

    /// What is left of a name once case, spaces, underscores and hyphens are ignored. So is damage
    /// that would hide an optional column: a stray quote or byte, or a BOM saved again as text.
    pub fn key(name: &str) -> String {
        let is_ignored = |c: char| c.is_whitespace() || "_-\"\u{fffd}".contains(c);
        let key = name.trim_start_matches("ï»¿").to_lowercase().replace(is_ignored, "");
        if key.is_ascii() { key } else { key.nfc().collect() }
    }

    /// Whether a header with this `key` holds the field.
    pub fn is_named(&self, key: &str) -> bool {
        let letters = |name: &'static str| {
            name.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
        };
        [self.name].into_iter().chain(self.alias).any(|name| letters(name).eq(key.bytes()))
    }
}

/// A file needs no column of merchants if the upload names one.
fn lacks_merchant(options: &Options) -> bool {
    options.merchant.is_none()
}
