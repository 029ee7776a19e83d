//! Tells what kind of file this is, and keeps it within its limits.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use encoding_rs::Encoding;
use quick_xml::{Reader, encoding::DecodingReader, events::Event};
use zip::{ZipArchive, result::ZipError};

use crate::{
    Format, Statement, StatusReport, Unreadable, camt, fields, mt940, pain002, xml::Document,
};

/// Entries, their details, and statuses of payments, all counted together.
pub const MAX_RECORDS: usize = 500_000;
pub const MAX_STATEMENTS: usize = 10_000;
pub const MAX_FILES_IN_ZIP: usize = 10_000;
/// One tag, text or line.
pub(crate) const MAX_VALUE_BYTES: usize = 64 << 10;
/// The names, references and remarks of all records, which are held in memory.
const MAX_TEXT_BYTES: usize = 48 << 20;
const MAX_UNPACKED_BYTES: usize = 2 << 30;
/// Real files shrink to a fiftieth at best. Beyond `ALWAYS_UNPACKED_BYTES`, a zip that grows more
/// than this is refused.
const MAX_ZIP_GROWTH: usize = 200;
const ALWAYS_UNPACKED_BYTES: usize = 128 << 20;

const ZIP: &[u8] = b"PK\x03\x04";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Contents {
    pub statements: Vec<Statement>,
    pub reports: Vec<StatusReport>,
    records: usize,
    text_bytes: usize,
}

impl Contents {
    pub(crate) fn count_record(&mut self) -> Result<(), Unreadable> {
        self.records += 1;
        if self.records > MAX_RECORDS {
            return Err(Unreadable::TooLarge { limit: MAX_RECORDS, what: "entries and details" });
        }
        Ok(())
    }

    pub(crate) fn count_text(&mut self, bytes: usize) -> Result<(), Unreadable> {
        self.text_bytes += bytes;
        if self.text_bytes > MAX_TEXT_BYTES {
            let what = "bytes of names, references and remarks";
            return Err(Unreadable::TooLarge { limit: MAX_TEXT_BYTES, what });
        }
        Ok(())
    }

    pub(crate) fn add_statement(&mut self, statement: Statement) -> Result<(), Unreadable> {
        if statement.account.is_empty() {
            let fault = format!("statement {:?} names no account", statement.id);
            return Err(Unreadable::Malformed(fault));
        }
        if self.statements.len() == MAX_STATEMENTS {
            return Err(Unreadable::TooLarge { limit: MAX_STATEMENTS, what: "statements" });
        }
        self.statements.push(statement);
        Ok(())
    }

    fn count(&self) -> usize {
        self.statements.len() + self.reports.len()
    }
}

/// Reads a whole file, or none of it. `encoding` is for text that is not UTF-8 and does not say so.
pub fn read(
    input: impl Read + Seek,
    encoding: Option<&'static Encoding>,
) -> Result<Contents, Unreadable> {
    let mut input = BufReader::new(input);
    let mut contents = Contents::default();
    if input.fill_buf()?.starts_with(ZIP) {
        read_zip(input, encoding, &mut contents)?;
    } else {
        read_text(&mut input, encoding, &mut contents)?;
    }
    Ok(contents)
}

fn read_zip(
    mut input: impl Read + Seek,
    encoding: Option<&'static Encoding>,
    contents: &mut Contents,
) -> Result<(), Unreadable> {
    let broken =
        |error: ZipError| Unreadable::Malformed(format!("the zip cannot be opened: {error}"));
    let size = usize::try_from(input.seek(SeekFrom::End(0))?).unwrap_or(usize::MAX);
    let limit =
        size.saturating_mul(MAX_ZIP_GROWTH).clamp(ALWAYS_UNPACKED_BYTES, MAX_UNPACKED_BYTES);
    let mut archive = ZipArchive::new(input).map_err(broken)?;
    if archive.len() > MAX_FILES_IN_ZIP {
        return Err(Unreadable::TooLarge { limit: MAX_FILES_IN_ZIP, what: "files in it" });
    }
    let too_large = || Unreadable::TooLarge { limit, what: "bytes once unpacked" };
    let mut bytes_left = limit as u64;
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(broken)?;
        let name = fields::id(&member.name().map_err(broken)?);
        if member.is_dir() || is_left_by_macos(&name) {
            continue;
        }
        if member.size() > bytes_left {
            return Err(too_large());
        }
        // The size that an archive declares can be false, so the real bytes are counted too.
        let mut unpacked = BufReader::new(member.take(bytes_left));
        let outcome = read_text(&mut unpacked, encoding, contents);
        bytes_left = unpacked.get_ref().limit();
        if bytes_left == 0 {
            return Err(too_large());
        }
        outcome.map_err(|cause| Unreadable::InZip { name, cause: Box::new(cause) })?;
    }
    if contents.count() == 0 {
        return Err(Unreadable::OtherKind("a zip with no files".into()));
    }
    Ok(())
}

fn is_left_by_macos(name: &str) -> bool {
    name.starts_with("__MACOSX/") || name.ends_with(".DS_Store")
}

fn read_text(
    input: &mut dyn BufRead,
    encoding: Option<&'static Encoding>,
    contents: &mut Contents,
) -> Result<(), Unreadable> {
    let encoding = encoding.or(declared_encoding(input.fill_buf()?));
    let mut text = DecodingReader::new(input);
    if let Some(encoding) = encoding {
        text.set_encoding(encoding);
    }
    let count_before = contents.count();
    let found_instead = if text.fill_buf()?.trim_ascii_start().starts_with(b"<") {
        read_xml(text, contents)?;
        "XML with no statement or status report in it"
    } else {
        mt940::read(text, contents)?;
        "none of them"
    };
    if contents.count() == count_before {
        return Err(Unreadable::OtherKind(found_instead.into()));
    }
    Ok(())
}

/// What an XML declaration says. One that can be read as ASCII is not in UTF-16, whatever it says.
fn declared_encoding(start: &[u8]) -> Option<&'static Encoding> {
    match Reader::from_reader(start).read_event() {
        Ok(Event::Decl(declaration)) => declaration.encoder().map(Encoding::output_encoding),
        _ => None,
    }
}

enum Message {
    Statements(Format),
    StatusReport,
    PaymentOrder,
}

fn message_named(name: &str) -> Option<Message> {
    match name {
        "BkToCstmrAcctRpt" => Some(Message::Statements(Format::Camt052)),
        "BkToCstmrStmt" => Some(Message::Statements(Format::Camt053)),
        "BkToCstmrDbtCdtNtfctn" => Some(Message::Statements(Format::Camt054)),
        "CstmrPmtStsRpt" => Some(Message::StatusReport),
        "CstmrCdtTrfInitn" => Some(Message::PaymentOrder),
        _ => None,
    }
}

fn read_xml(text: impl BufRead, contents: &mut Contents) -> Result<(), Unreadable> {
    let mut document = Document::new(text);
    while let Some(message) = document.next_message(message_named)? {
        match message {
            Message::Statements(format) => camt::read(&mut document, format, contents)?,
            Message::StatusReport => pain002::read(&mut document, contents)?,
            Message::PaymentOrder => {
                let found = "a payment order (pain.001), which goes to the bank";
                return Err(Unreadable::OtherKind(found.into()));
            }
        }
    }
    Ok(())
}
