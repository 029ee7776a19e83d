//! The kinds of file. Each is a module with its columns and a `Batch` that rows are read into.

pub mod collections;
pub mod merchants;
pub mod orders;
pub mod refunds;

use std::{fmt, str::FromStr};

use platform::{error::Refusal, input::quoted};

use crate::{file::Header, options::Options, row::Row};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Merchants,
    Orders,
    Refunds,
    Collections,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Merchants, Self::Orders, Self::Refunds, Self::Collections];

    pub fn name(self) -> &'static str {
        match self {
            Self::Merchants => "merchants",
            Self::Orders => "orders",
            Self::Refunds => "refunds",
            Self::Collections => "collections",
        }
    }

    pub fn columns(self) -> &'static [Column] {
        match self {
            Self::Merchants => merchants::COLUMNS,
            Self::Orders => orders::COLUMNS,
            Self::Refunds => refunds::COLUMNS,
            Self::Collections => collections::COLUMNS,
        }
    }
}

impl FromStr for Kind {
    type Err = Refusal;

    fn from_str(name: &str) -> Result<Self, Refusal> {
        Self::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
            let kinds = Self::ALL.map(Self::name).join(", ");
            let detail = format!("kind must be one of {kinds}, and is {}", quoted(name));
            Refusal::invalid("unknown_kind", detail)
        })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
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
}

impl Column {
    const fn new(name: &'static str, holds: Holds) -> Self {
        Self { name, holds, alias: None, needed: |_| true }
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

    const fn or_named(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub fn is_needed(&self, options: &Options) -> bool {
        (self.needed)(options)
    }

    /// What is left of a name once case, spaces, underscores and hyphens are ignored. So is damage
    /// that would hide an optional column: a stray quote or byte, or a BOM saved again as text.
    pub fn key(name: &str) -> String {
        let is_ignored = |c: char| c.is_whitespace() || "_-\"\u{fffd}".contains(c);
        name.trim_start_matches("ï»¿").to_lowercase().replace(is_ignored, "")
    }

    /// Where this column is among the `key`s of a header.
    pub fn positions(&self, keys: &[String]) -> impl Iterator<Item = usize> {
        let names = [Some(self.name), self.alias].map(|name| name.map(Self::key));
        (0..keys.len()).filter(move |at| names.iter().flatten().any(|name| *name == keys[*at]))
    }
}
