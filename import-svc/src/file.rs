//! From the bytes that were sent to a header and records, whatever holds them.

mod delimited;
mod header;
mod mapping;
mod record;
mod search;
mod workbook;

use std::io::{Read, Write};

use flate2::read::MultiGzDecoder;
pub use header::{Header, REJECTION_COLUMNS, tidy_name};
pub use mapping::Mapping;
use platform::{Error, Result, error::Refusal};
pub use record::{CellFacts, Flaw, Record, Stored, trim};
pub use search::Misfit;

use crate::{kind::Kind, options::Options, scratch::Scratch};

pub const MAX_FILE_BYTES: u64 = 2 << 30;
pub const MAX_WORKBOOK_BYTES: u64 = 64 << 20;
pub const MAX_UNPACKED_WORKBOOK_BYTES: u64 = 512 << 20;
pub const MAX_ROW_BYTES: usize = 64 << 10;
/// Real files shrink to a fiftieth at best. Beyond `ALWAYS_UNPACKED_BYTES`, one that grows more
/// than this is refused before it fills the disk.
const MAX_GZIP_GROWTH: u64 = 200;
const ALWAYS_UNPACKED_BYTES: u64 = 128 << 20;

const GZIP: &[u8] = b"\x1f\x8b";
const ZIP: &[u8] = b"PK\x03\x04";
/// The container of .xls, and of .xlsx with a password.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

/// Why a file is refused whole.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("the file is empty; expected a header with the columns {expected}, then rows")]
    Empty { expected: String },
    #[error(
        "expected CSV text or an .xlsx workbook, and found binary data. If it is text without a \
         byte order mark, name its encoding, as in encoding=utf-16le"
    )]
    Binary,
    #[error(
        "expected CSV text or an .xlsx workbook, and found an .xls workbook or one with a \
         password. Save it as .xlsx or CSV, without a password"
    )]
    OldWorkbook,
    #[error(
        "expected CSV text or an .xlsx workbook, and found another kind of zip archive, such as \
         .ods. Unpack it, or save it as .xlsx or CSV"
    )]
    OtherArchive,
    #[error("the workbook's visible sheets are empty, and hidden ones are not read")]
    OnlyHidden,
    #[error("the file starts as {format}, but cannot be read as that: {cause}")]
    Damaged { format: &'static str, cause: String },
    #[error(
        "no header row was found. A file of {kind} needs the columns {expected}, and this one \
         starts with {found}"
    )]
    NoHeader { kind: Kind, expected: String, found: String },
    #[error(
        "the header on line {line} is missing {missing}. A file of {kind} needs the columns \
         {expected}, and this one has {found}"
    )]
    MissingColumns { kind: Kind, line: u32, missing: String, expected: String, found: String },
    #[error(
        "this looks like a file of {other}. A file of {kind} needs the columns {expected}, and \
         this one has {found}"
    )]
    WrongKind { kind: Kind, other: Kind, expected: String, found: String },
    #[error("{named_by} names a column that the file lacks: {unmet}. The file has {found}")]
    UnmetOptions { named_by: String, unmet: String, found: String },
    #[error("the header on line {line} has the column {column} twice; remove or rename one")]
    RepeatedColumn { line: u32, column: &'static str },
    #[error("{what} is larger than the limit of {limit} bytes")]
    TooLarge { what: &'static str, limit: u64 },
}

impl From<Unreadable> for Error {
    fn from(cause: Unreadable) -> Self {
        let code = match cause {
            Unreadable::Empty { .. } | Unreadable::OnlyHidden => "empty_file",
            Unreadable::Binary | Unreadable::OldWorkbook | Unreadable::OtherArchive => {
                "unsupported_format"
            }
            Unreadable::Damaged { .. } => "damaged_file",
            Unreadable::NoHeader { .. }
            | Unreadable::MissingColumns { .. }
            | Unreadable::UnmetOptions { .. } => "missing_column",
            Unreadable::WrongKind { .. } => "wrong_kind",
            Unreadable::RepeatedColumn { .. } => "repeated_column",
            Unreadable::TooLarge { .. } => {
                return Refusal::too_large("too_large", cause.to_string()).into();
            }
        };
        Refusal::by_rule(code, cause.to_string()).into()
    }
}

fn damaged(format: &'static str, cause: impl ToString) -> Error {
    // A parser's message may quote the file.
    let cause = cause.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
    Unreadable::Damaged { format, cause }.into()
}

/// Refuses a file that begins with `start` once it has reached `size` bytes.
pub fn check_size(start: &[u8], size: u64) -> Result<(), Unreadable> {
    let (what, limit) = match start.starts_with(ZIP) {
        true => ("the .xlsx workbook or zip archive", MAX_WORKBOOK_BYTES),
        false => ("the file", MAX_FILE_BYTES),
    };
    if size > limit { Err(Unreadable::TooLarge { what, limit }) } else { Ok(()) }
}

/// A file that is within the limits, and can be read any number of times.
#[derive(Debug, Clone)]
pub enum Source {
    Text(Scratch),
    Workbook(workbook::Archive),
}

impl Source {
    pub fn unpack(file: Scratch) -> Result<Self> {
        let file = gunzip(file)?;
        if file.starts_with(COMPOUND_FILE) {
            return Err(Unreadable::OldWorkbook.into());
        }
        if !file.starts_with(ZIP) {
            return Ok(Self::Text(file));
        }
        check_size(ZIP, file.size())?;
        Ok(Self::Workbook(workbook::Archive::measure(file)?))
    }

    /// Finds the header, and lends `visit` the rows below it.
    pub fn read<T>(&self, options: &Options, visit: impl FnOnce(Table) -> Result<T>) -> Result<T> {
        self.try_read(options, visit)?.map_err(|misfit| misfit.cause.into())
    }

    pub fn header(&self, options: &Options) -> Result<Result<Header, Misfit>> {
        self.try_read(options, |table| Ok(table.header))
    }

    fn try_read<T>(
        &self,
        options: &Options,
        visit: impl FnOnce(Table) -> Result<T>,
    ) -> Result<Result<T, Misfit>> {
        match self {
            Self::Text(file) => delimited::read(file.clone(), options, visit),
            Self::Workbook(archive) => workbook::read(archive, options, visit),
        }
    }
}

/// Any other file is given back as it is.
pub fn gunzip(file: Scratch) -> Result<Scratch> {
    if !file.starts_with(GZIP) {
        return Ok(file);
    }
    let mut unpacked = tempfile::tempfile()?;
    let allowed = (file.size() * MAX_GZIP_GROWTH).clamp(ALWAYS_UNPACKED_BYTES, MAX_FILE_BYTES);
    let limit = ("what a gzip file of this size unpacks to", allowed);
    inflate("gzip", MultiGzDecoder::new(file), &mut unpacked, &mut 0, limit)?;
    Ok(Scratch::new(unpacked)?)
}

/// Counts real bytes in `total`, since the sizes that an archive declares can be false.
fn inflate(
    format: &'static str,
    mut packed: impl Read,
    unpacked: &mut impl Write,
    total: &mut u64,
    (what, limit): (&'static str, u64),
) -> Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        let read = packed.read(&mut buffer).map_err(|cause| damaged(format, cause))?;
        *total += read as u64;
        match read {
            0 => return Ok(()),
            _ if *total > limit => return Err(Unreadable::TooLarge { what, limit }.into()),
            _ => unpacked.write_all(&buffer[..read])?,
        }
    }
}

pub struct Table<'a> {
    pub header: Header,
    pub records: &'a mut dyn Records,
    /// Other sheets that have such a header too.
    pub unread_sheets: Vec<String>,
}

pub trait Records {
    /// Fills `record` with the next row that is not blank. False at the end.
    fn advance(&mut self, record: &mut Record) -> Result<bool>;

    fn percent_read(&self) -> u32;
}
