//! Measures a workbook before it is opened, since opening it loads whole parts into memory.

use std::io::{self, BufReader, Write};

use memchr::{memchr, memmem, memrchr};
use platform::Result;

use super::FORMAT;
use crate::{
    file::{MAX_UNPACKED_WORKBOOK_BYTES, Unreadable, damaged, inflate},
    scratch::Scratch,
};

/// What the table of strings may take in memory: two million ids of 20 characters fit.
pub const MAX_STRINGS_BYTES: u64 = 128 << 20;
/// What one string takes in memory beyond its bytes in the file.
const STRING_OVERHEAD_BYTES: u64 = 24;
/// Thirty times what a spreadsheet allows in a cell.
pub const MAX_TEXT_BYTES: u64 = 1 << 20;
/// For the other parts that are loaded whole, such as the styles.
const MAX_LOADED_PART_BYTES: u64 = 16 << 20;
const LOADED_PARTS: [&str; 4] = ["styles.xml", "workbook.xml", "theme1.xml", ".rels"];
/// Longer than anything that `Gauge` looks for.
const OVERLAP_BYTES: usize = 8;

/// A workbook that is within the limits.
#[derive(Debug, Clone)]
pub struct Archive {
    pub file: Scratch,
    pub unpacked_bytes: u64,
    /// False only if no row is hidden and no cell has a formula.
    pub may_have_marks: bool,
}

impl Archive {
    pub fn measure(file: Scratch) -> Result<Self> {
        let opened = zip::ZipArchive::new(BufReader::new(file.clone()));
        let mut zip = opened.map_err(|cause| damaged(FORMAT, cause))?;
        let mut archive = Self { file, unpacked_bytes: 0, may_have_marks: false };
        let limit = ("the workbook, once unpacked,", MAX_UNPACKED_WORKBOOK_BYTES);
        for index in 0..zip.len() {
            let name = zip.name_for_index(index).and_then(|name| name.ok());
            let name = name.unwrap_or_default().to_lowercase();
            let part = zip.by_index(index).map_err(|cause| damaged(FORMAT, cause))?;
            let mut gauge = Gauge::default();
            inflate(FORMAT, part, &mut gauge, &mut archive.unpacked_bytes, limit)?;
            gauge.check(&name)?;
            archive.may_have_marks |= gauge.may_have_marks && name.contains("sheet");
        }
        // The part from which a workbook's others are found.
        match zip.index_for_name("_rels/.rels") {
            Some(_) => Ok(archive),
            None => Err(Unreadable::OtherArchive.into()),
        }
    }
}

/// Watches one part go by, in pieces that are shorter than `MAX_TEXT_BYTES`.
#[derive(Default)]
struct Gauge {
    bytes: u64,
    string_tags: u64,
    since_last_tag: u64,
    longest_text: u64,
    may_have_marks: bool,
    /// The end of the last piece, and then the current one.
    window: Vec<u8>,
}

impl Gauge {
    fn check(&self, name: &str) -> Result<(), Unreadable> {
        let strings_bytes = self.bytes + self.string_tags / 2 * STRING_OVERHEAD_BYTES;
        if name.ends_with(".xml") && self.longest_text > MAX_TEXT_BYTES {
            return Err(Unreadable::TooLarge { what: "a cell's text", limit: MAX_TEXT_BYTES });
        }
        if name.ends_with("sharedstrings.xml") && strings_bytes > MAX_STRINGS_BYTES {
            let what = "the workbook's table of strings, which a CSV file does without,";
            return Err(Unreadable::TooLarge { what, limit: MAX_STRINGS_BYTES });
        }
        let is_loaded = LOADED_PARTS.iter().any(|end| name.ends_with(end));
        if is_loaded && self.bytes > MAX_LOADED_PART_BYTES {
            let what = "the workbook's list of styles or sheets";
            return Err(Unreadable::TooLarge { what, limit: MAX_LOADED_PART_BYTES });
        }
        Ok(())
    }
}

impl Write for Gauge {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.bytes += piece.len() as u64;
        self.since_last_tag += memchr(b'<', piece).unwrap_or(piece.len()) as u64;
        self.longest_text = self.longest_text.max(self.since_last_tag);
        if let Some(last_tag) = memrchr(b'<', piece) {
            self.since_last_tag = (piece.len() - last_tag) as u64;
        }
        self.string_tags += memmem::find_iter(piece, "si>").count() as u64;

        self.window.drain(..self.window.len().saturating_sub(OVERLAP_BYTES));
        self.window.extend_from_slice(piece);
        let marks = ["hidden=\"1", "hidden=\"t", "hidden='", "<f>", "<f ", ":f>", ":f "];
        self.may_have_marks |=
            marks.iter().any(|mark| memmem::find(&self.window, mark.as_bytes()).is_some());
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
