//! From the bytes that were sent to a header and records, whatever holds them.

mod delimited;
mod header;
mod mapping;
mod record;
mod search;
mod workbook;

use std::io::{self, Read, Seek, SeekFrom, Write};

use flate2::read::MultiGzDecoder;
pub use header::{Header, REJECTION_COLUMNS, tidy_name};
pub use mapping::Mapping;
use memchr::memmem;
use platform::{Error, Result, error::Refusal};
pub use record::{CellFacts, Flaw, Record, Stored, trim};
pub use search::Misfit;

use crate::{kind::Kind, options::Options, scratch::Scratch};

pub const MAX_FILE_BYTES: u64 = 2 << 30;
pub const MAX_WORKBOOK_BYTES: u64 = 64 << 20;
pub const MAX_UNPACKED_WORKBOOK_BYTES: u64 = 512 << 20;
pub const MAX_ROW_BYTES: usize = 64 << 10;
/// The list of a zip archive's members is held in memory.
const MAX_ZIP_MEMBERS: usize = 20_000;
/// Real files shrink to a fiftieth at best. Beyond `ALWAYS_UNPACKED_BYTES`, one is refused as soon
/// as it has grown more than this.
const MAX_GZIP_GROWTH: u64 = 200;
const ALWAYS_UNPACKED_BYTES: u64 = 128 << 20;

const GZIP: &[u8] = b"\x1f\x8b";
const ZIP: &[u8] = b"PK\x03\x04";
const ZIP_MEMBER: &[u8] = b"PK\x01\x02";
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
    #[error("the file has more than the limit of {limit} {what}")]
    TooMany { what: &'static str, limit: u64 },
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
            Unreadable::TooLarge { .. } | Unreadable::TooMany { .. } => {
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
        check_zip(file.clone())?;
        Ok(Self::Workbook(workbook::Archive::open(file)?))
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

/// Refuses a zip archive that would take too much to open. Any other file passes.
pub fn check_zip(mut file: Scratch) -> Result<()> {
    if !file.starts_with(ZIP) {
        return Ok(());
    }
    check_size(ZIP, file.size())?;
    let mut members = 0;
    for _ in 0..file.size().div_ceil(1 << 20) {
        members += memmem::find_iter(&file.next_chunk(1 << 20)?, ZIP_MEMBER).count();
    }
    if members > MAX_ZIP_MEMBERS {
        let limit = MAX_ZIP_MEMBERS as u64;
        return Err(Unreadable::TooMany { what: "files in it", limit }.into());
    }
    Ok(())
}

/// Any other file is given back as it is.
pub fn gunzip(file: Scratch) -> Result<Scratch> {
    if !file.starts_with(GZIP) {
        return Ok(file);
    }
    let unpack_to = |mut unpacked: &mut dyn Write| {
        let limit = |gzip: &MultiGzDecoder<Scratch>| {
            let allowed = gzip.get_ref().position() * MAX_GZIP_GROWTH;
            match allowed.max(ALWAYS_UNPACKED_BYTES) {
                MAX_FILE_BYTES.. => ("the file, once unpacked,", MAX_FILE_BYTES),
                allowed => ("what so little gzip data unpacks to", allowed),
            }
        };
        inflate("gzip", &mut MultiGzDecoder::new(file.clone()), &mut unpacked, &mut 0, limit)
    };
    // One that says it is too large is, or is damaged. Either way it need not fill the disk.
    if declared_size(file.clone()).is_ok_and(|size| size > MAX_FILE_BYTES) {
        unpack_to(&mut io::sink())?;
    }
    let mut unpacked = tempfile::tempfile()?;
    unpack_to(&mut unpacked)?;
    Ok(Scratch::new(unpacked)?)
}

/// A gzip file ends with its size once unpacked, modulo 4 GiB.
fn declared_size(mut gzip: Scratch) -> io::Result<u64> {
    let mut size = [0; 4];
    gzip.seek(SeekFrom::End(-4))?;
    gzip.read_exact(&mut size)?;
    Ok(u32::from_le_bytes(size).into())
}

/// Counts real bytes in `total`, since the sizes that an archive declares can be false. `limit`
/// says what they may come to by now, and what is too large otherwise.
fn inflate<Packed: Read>(
    format: &'static str,
    packed: &mut Packed,
    unpacked: &mut impl Write,
    total: &mut u64,
    limit: impl Fn(&Packed) -> (&'static str, u64),
) -> Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        let read = packed.read(&mut buffer).map_err(|cause| damaged(format, cause))?;
        *total += read as u64;
        let (what, limit) = limit(packed);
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
