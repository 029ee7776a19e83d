//! What the sender of a file says about it.

use encoding_rs::{Encoding, UTF_8};
use money::Currency;
use platform::{error::Refusal, input};
use proto::imports::ImportOptions;

use crate::{
    cell::{amount::Mark, date::DateOrder},
    kind::Kind,
};

const MAX_FILENAME_CHARS: usize = 255;

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub kind: Kind,
    pub dry_run: bool,
    pub update: bool,
    pub append: bool,
    /// A byte order mark overrides it.
    pub encoding: &'static Encoding,
    pub date_order: Option<DateOrder>,
    pub decimal: Option<Mark>,
    pub currency: Option<Currency>,
}

impl TryFrom<&ImportOptions> for Options {
    type Error = Refusal;

    fn try_from(options: &ImportOptions) -> Result<Self, Refusal> {
        let filename = options.filename.as_deref().unwrap_or_default();
        input::text("filename", filename, MAX_FILENAME_CHARS)?;
        let encodings = "the name of one, such as utf-8, utf-16le or windows-1252";
        Ok(Self {
            kind: options.kind.parse()?,
            dry_run: options.dry_run(),
            update: options.update(),
            append: options.append(),
            encoding: choice("encoding", options.encoding(), encodings, encoding)?.unwrap_or(UTF_8),
            date_order: choice("date_order", options.date_order(), "dmy or mdy", date_order)?,
            decimal: choice("decimal", options.decimal(), "point or comma", decimal)?,
            currency: choice("currency", options.currency(), "a code such as EUR", |code| {
                code.parse().ok()
            })?,
        })
    }
}

/// An empty value is none, as a form sends it.
fn choice<T>(
    option: &str,
    value: &str,
    expected: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, Refusal> {
    if value.is_empty() {
        return Ok(None);
    }
    let parsed = parse(&value.trim().to_lowercase()).filter(|_| !value.contains('\0'));
    parsed.map(Some).ok_or_else(|| {
        let detail = format!("{option} must be {expected}, and is {}", input::quoted(value));
        Refusal::invalid("invalid_option", detail)
    })
}

fn encoding(name: &str) -> Option<&'static Encoding> {
    let name = name.replace('_', "-");
    let label = match name.replace('-', "").as_str() {
        "utf8sig" | "utf8bom" => "utf-8",
        "utf16" | "utf16le" => "utf-16le",
        "utf16be" => "utf-16be",
        "latin1" | "ansi" | "windows1252" => "windows-1252",
        "macroman" => "macintosh",
        _ => &name,
    };
    Encoding::for_label_no_replacement(label.as_bytes())
}

fn date_order(name: &str) -> Option<DateOrder> {
    match name.replace(['-', '_', '/', '.', ' '], "").as_str() {
        "dmy" | "dm" | "ddmmyy" | "ddmmyyyy" | "dayfirst" => Some(DateOrder::DayFirst),
        "mdy" | "md" | "mmddyy" | "mmddyyyy" | "monthfirst" => Some(DateOrder::MonthFirst),
        _ => None,
    }
}

fn decimal(name: &str) -> Option<Mark> {
    match name {
        "point" | "dot" | "period" | "." => Some(Mark::Point),
        "comma" | "," => Some(Mark::Comma),
        _ => None,
    }
}
