//! What the sender of a file says about it.

mod filter;
mod values;

use std::collections::BTreeMap;

use encoding_rs::{Encoding, UTF_8};
pub use filter::{Effect, Filter};
use money::Currency;
use platform::{
    error::Refusal,
    input::{self, quoted},
};
use proto::imports::ImportOptions;

use crate::{
    cell::{amount::Mark, date::DateStyle},
    kind::{Column, Kind},
};

const MAX_FILENAME_CHARS: usize = 255;
const MAX_OPTIONS: usize = 64;
const MAX_NAME_CHARS: usize = 200;
const MAX_VALUE_CHARS: usize = 1000;
const SALES: &[Kind] = &[Kind::Orders, Kind::Refunds, Kind::Adjustments];
/// In `ignore`, it stands for the currency formats of a workbook's cells.
const FORMATS: &str = "formats";

/// Options by the names that they have in a query, such as `column.amount`.
pub type NamedOptions = BTreeMap<String, String>;

/// How neighbouring rows with one id make an order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Lines {
    /// Each row is an order.
    #[default]
    Each,
    Sum,
    First,
}

#[derive(Debug, Clone)]
pub struct Options {
    pub kind: Kind,
    pub dry_run: bool,
    pub update: bool,
    pub append: bool,
    pub profile: Option<String>,
    /// A byte order mark overrides it.
    pub encoding: &'static Encoding,
    pub dates: DateStyle,
    pub decimal: Option<Mark>,
    pub currency: Option<Currency>,
    /// The header of each field that is not read by its own name. Empty for none at all.
    pub columns: BTreeMap<&'static str, String>,
    pub merchant: Option<String>,
    pub filters: Vec<Filter>,
    pub ids_per_merchant: bool,
    pub lines: Lines,
    pub negative_is_refund: bool,
    /// As `Column::key`s.
    ignored: Vec<String>,
}

impl Options {
    /// How a file of this kind is read when nothing is said.
    pub fn plain(kind: Kind) -> Self {
        Self {
            kind,
            dry_run: false,
            update: false,
            append: false,
            profile: None,
            encoding: UTF_8,
            dates: DateStyle::default(),
            decimal: None,
            currency: None,
            columns: BTreeMap::new(),
            merchant: None,
            filters: Vec::new(),
            ids_per_merchant: false,
            lines: Lines::Each,
            negative_is_refund: false,
            ignored: Vec::new(),
        }
    }

    /// What is `given` wins over its `profile`.
    pub fn new(given: &ImportOptions, profile: &NamedOptions) -> Result<Self, Refusal> {
        input::text("filename", given.filename(), MAX_FILENAME_CHARS)?;
        let mut options = Self::of_profile(given.kind.parse()?, profile)?;
        options.dry_run = given.dry_run();
        options.update = given.update();
        options.append = given.append();
        options.profile = given.profile.clone().filter(|name| !name.is_empty());
        options.apply(&given.named())?;
        Ok(options)
    }

    pub fn of_profile(kind: Kind, profile: &NamedOptions) -> Result<Self, Refusal> {
        let mut options = Self::plain(kind);
        options.apply(profile)?;
        // A profile knows how its files are exported, but not how this one was saved since.
        options.dates.usual_order = options.dates.order.take();
        Ok(options)
    }

    pub fn ignores(&self, key: &str) -> bool {
        self.ignored.iter().any(|ignored| ignored == key)
    }

    pub fn ignores_formats(&self) -> bool {
        self.ignores(FORMATS)
    }

    fn apply(&mut self, named: &NamedOptions) -> Result<(), Refusal> {
        if named.len() > MAX_OPTIONS {
            return Err(invalid(format!("a file takes at most {MAX_OPTIONS} options")));
        }
        for (name, value) in named {
            input::text("an option's name", name, MAX_NAME_CHARS)?;
            let value = input::text(name, value, MAX_VALUE_CHARS)?.trim();
            if name != "encoding" && !value.is_empty() {
                self.check_kind(name, &Kind::TABLES)?;
            }
            match name.split_once('.') {
                Some(("column", field)) => self.set_column(field, value)?,
                Some((effect, header)) => {
                    self.set_filter(effect.parse().map_err(|_| unknown(name))?, header, value)?;
                }
                // A form sends an empty value for none.
                None if value.is_empty() => {}
                None => self.set(name, value)?,
            }
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), Refusal> {
        match name {
            "encoding" => self.encoding = values::encoding(value)?,
            "date_order" => self.dates.order = Some(values::date_order(value)?),
            "timezone" => self.dates.zone = Some(values::timezone(value)?),
            "decimal" => self.decimal = Some(values::decimal(value)?),
            "currency" => self.currency = Some(values::currency(value)?),
            "ignore" => {
                // A header may hold a comma itself.
                self.ignored.extend(value.split(',').chain([value]).map(Column::key));
            }
            "merchant" => {
                self.check_kind(name, SALES)?;
                self.merchant = Some(value.to_owned());
            }
            "ids" => {
                self.check_kind(name, SALES)?;
                self.ids_per_merchant = values::ids_per_merchant(value)?;
            }
            "lines" => {
                self.check_kind(name, &[Kind::Orders])?;
                self.lines = values::lines(value)?;
            }
            "negative" => {
                self.check_kind(name, &[Kind::Orders, Kind::Refunds])?;
                self.negative_is_refund = values::negative_is_refund(value)?;
            }
            _ => return Err(unknown(name)),
        }
        Ok(())
    }

    fn set_column(&mut self, field: &str, header: &str) -> Result<(), Refusal> {
        let columns = self.kind.columns();
        let Some(column) = columns.iter().find(|column| column.is_named(&Column::key(field)))
        else {
            let fields: Vec<&str> = columns.iter().map(|column| column.name).collect();
            return Err(invalid(format!(
                "column.<field> names {}, which is no field of {}. They are {}",
                quoted(field),
                self.kind,
                fields.join(", ")
            )));
        };
        self.columns.insert(column.name, header.to_owned());
        Ok(())
    }

    /// No values take away a profile's filter.
    fn set_filter(&mut self, effect: Effect, header: &str, values: &str) -> Result<(), Refusal> {
        if effect == Effect::Chargeback {
            self.check_kind("chargeback", &[Kind::Orders])?;
        }
        let new = Filter::new(effect, header, values);
        self.filters.retain(|old| !new.replaces(old));
        if !values.is_empty() {
            self.filters.push(new);
        }
        Ok(())
    }

    fn check_kind(&self, option: &str, kinds: &[Kind]) -> Result<(), Refusal> {
        if kinds.contains(&self.kind) {
            return Ok(());
        }
        Err(invalid(format!("{option} is not an option for a file of {}", self.kind)))
    }
}

fn invalid(detail: String) -> Refusal {
    Refusal::invalid("invalid_option", detail)
}

fn unknown(name: &str) -> Refusal {
    invalid(format!("{} is not an option that says how to read a file", quoted(name)))
}
