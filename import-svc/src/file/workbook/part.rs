//! One XML part of a workbook, read in bounded memory whatever it holds.

use std::io::{BufReader, Read, Take};

use platform::{Error, Result};
use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_xml_entity,
    events::{BytesStart, Event},
};
use zip::{ZipArchive, read::ZipFile};

use super::FORMAT;
use crate::{
    file::{Unreadable, damaged},
    scratch::Scratch,
};

/// Thirty times what a spreadsheet allows in a cell.
const MAX_TEXT_BYTES: u64 = 1 << 20;
const MAX_DEPTH: usize = 32;

pub type Zip = ZipArchive<Scratch>;

pub struct Part<'a> {
    xml: Reader<Take<BufReader<ZipFile<'a, Scratch>>>>,
    buffer: Vec<u8>,
    depth: usize,
    /// Once unpacked.
    pub size: u64,
}

impl<'a> Part<'a> {
    pub fn open(zip: &'a mut Zip, index: usize) -> Result<Self> {
        let packed = zip.by_index(index).map_err(|cause| damaged(FORMAT, cause))?;
        let size = packed.size();
        let mut xml = Reader::from_reader(BufReader::with_capacity(64 << 10, packed).take(0));
        xml.config_mut().expand_empty_elements = true;
        xml.config_mut().check_end_names = false;
        Ok(Self { xml, buffer: Vec::new(), depth: 0, size })
    }

    pub fn percent_read(&self) -> u32 {
        (self.xml.buffer_position() * 100 / self.size.max(1)).min(100) as u32
    }

    pub fn next(&mut self) -> Result<Event<'_>> {
        self.buffer.clear();
        // The parser holds a whole tag or text in memory, so it is given only so much for each.
        self.xml.get_mut().set_limit(MAX_TEXT_BYTES);
        let event = self.xml.read_event_into(&mut self.buffer);
        if self.xml.get_ref().limit() == 0 {
            return Err(too_long());
        }
        let event = event.map_err(|cause| damaged(FORMAT, cause))?;
        match event {
            Event::Start(_) if self.depth == MAX_DEPTH => {
                return Err(damaged(FORMAT, "its XML is nested too deeply"));
            }
            Event::Start(_) => self.depth += 1,
            Event::End(_) => self.depth = self.depth.saturating_sub(1),
            Event::Eof if self.depth > 0 => return Err(cut_off()),
            _ => {}
        }
        Ok(event)
    }

    /// Adds the text of the element that has just started to `text`, and goes past its end.
    pub fn read_text(&mut self, text: &mut String) -> Result<()> {
        let depth = self.depth;
        while self.depth >= depth {
            match self.next()? {
                Event::Text(piece) => text.push_str(&piece.xml10_content()),
                Event::CData(piece) => text.push_str(&piece.xml10_content()),
                Event::GeneralRef(reference) => match reference.resolve_char_ref() {
                    Ok(Some(character)) => text.push(character),
                    _ => text.push_str(
                        resolve_xml_entity(&reference)
                            .ok_or_else(|| damaged(FORMAT, "it has an unknown XML entity"))?,
                    ),
                },
                Event::Eof => return Err(cut_off()),
                _ => {}
            }
            check_length(text)?;
        }
        Ok(())
    }

    /// The string of the `si` or `is` that has just started. It may come in runs of several fonts.
    pub fn read_string(&mut self) -> Result<String> {
        let (depth, mut string) = (self.depth, String::new());
        while self.depth >= depth {
            let Event::Start(tag) = self.next()? else { continue };
            match tag.local_name().as_ref() {
                "t" => {
                    let keeps_spaces = attribute(&tag, "space").is_some_and(|it| it == "preserve");
                    let mut run = String::new();
                    self.read_text(&mut run)?;
                    let padding: &[char] =
                        if keeps_spaces { &[] } else { &[' ', '\t', '\r', '\n'] };
                    push_unescaped(&mut string, run.trim_matches(padding));
                    check_length(&string)?;
                }
                // How Japanese text is pronounced.
                "rPh" => self.read_text(&mut String::new())?,
                _ => {}
            }
        }
        Ok(string)
    }
}

pub fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.attributes();
    let mut readable = attributes.with_checks(false).map_while(|attribute| attribute.ok());
    let found = readable.find(|it| it.key.local_name().as_ref() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}

pub fn is_true(flag: Option<String>) -> bool {
    matches!(flag.as_deref(), Some("1" | "true"))
}

/// A spreadsheet writes a character that XML cannot hold by its UTF-16 number, as in `_x000D_`.
pub fn push_unescaped(text: &mut String, mut written: &str) {
    const ESCAPE_BYTES: usize = "_x0000_".len();
    let escape_at_start = |text: &str| {
        let digits = text.get(..ESCAPE_BYTES)?.strip_prefix("_x")?.strip_suffix('_')?;
        u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
    };
    while let Some(start) = written.find('_') {
        text.push_str(&written[..start]);
        written = &written[start..];
        let mut units = Vec::new();
        while let Some(unit) = escape_at_start(written) {
            units.push(unit);
            written = &written[ESCAPE_BYTES..];
        }
        if units.is_empty() {
            text.push('_');
            written = &written[1..];
        }
        text.push_str(&String::from_utf16_lossy(&units));
    }
    text.push_str(written);
}

fn check_length(text: &str) -> Result<()> {
    if text.len() as u64 > MAX_TEXT_BYTES { Err(too_long()) } else { Ok(()) }
}

fn too_long() -> Error {
    Unreadable::TooLarge { what: "a cell's text", limit: MAX_TEXT_BYTES }.into()
}

pub fn cut_off() -> Error {
    damaged(FORMAT, "a part of it is cut off")
}
