//! Text with separators.
//!
//! The csv crate lets an unclosed quote run on through the rows below, and cannot go back. Here a
//! whole row's worth of text is always at hand, so such a quote costs its own line and no more.

use std::borrow::Cow;

use encoding_rs::Decoder;
use memchr::{memchr, memchr_iter, memchr2, memchr3};
use platform::{Error, Result};

use super::{
    Flaw, Header, MAX_ROW_BYTES, Misfit, Record, Records, Table, Unreadable,
    search::{MAX_TITLE_ROWS, Search},
};
use crate::{options::Options, scratch::Scratch};

const SEPARATORS: [u8; 4] = *b",;\t|";
const READ_BYTES: usize = 256 << 10;
/// The longest row, and room to see what ends it.
const WINDOW_BYTES: usize = MAX_ROW_BYTES + 8;

pub fn read<T>(
    file: Scratch,
    options: &Options,
    visit: impl FnOnce(Table) -> Result<T>,
) -> Result<Result<T, Misfit>> {
    let decoder = Some(options.encoding.new_decoder());
    let mut text = Text { file, decoder, decoded: String::new(), position: 0, line: 1 };
    let mut search = Search::new(options);
    let Some((header, separator)) = find_header(&mut text, &mut search)? else {
        return Ok(Err(search.give_up()));
    };
    let records = &mut Rows { text, separator, header: header.clone() };
    visit(Table { header, records, unread_sheets: Vec::new() }).map(Ok)
}

/// The separator is the one that makes a header of some line.
fn find_header(text: &mut Text, search: &mut Search) -> Result<Option<(Header, u8)>> {
    let mut record = Record::default();
    let (mut titles, mut binary) = (0, false);
    while titles <= MAX_TITLE_ROWS && text.refill()? {
        record.line = text.line;
        for separator in SEPARATORS {
            let lines = split(text.window(), separator, None, &mut record);
            if record.flaw == Some(Flaw::TooLong) || record.raw().is_empty() {
                break;
            }
            if let Some(header) = search.consider(&record)? {
                text.skip_lines(lines)?;
                return Ok(Some((header, separator)));
            }
        }
        binary |= record.raw().contains(|c| matches!(c, '\0'..='\x08' | '\x0e'..='\x19'));
        if record.flaw == Some(Flaw::TooLong) && !binary {
            let limit = MAX_ROW_BYTES as u64;
            return Err(Unreadable::TooLarge { what: "a row at the top of the file", limit }.into());
        }
        titles += usize::from(record.raw().contains(char::is_alphanumeric) || binary);
        text.skip_lines(1)?;
    }
    if binary { Err(Unreadable::Binary.into()) } else { Ok(None) }
}

struct Rows {
    text: Text,
    separator: u8,
    header: Header,
}

impl Records for Rows {
    fn advance(&mut self, record: &mut Record) -> Result<bool> {
        while self.text.refill()? {
            record.line = self.text.line;
            let lines = split(self.text.window(), self.separator, Some(&self.header), record);
            if lines == 1 {
                self.text.position += record.raw().len();
            }
            self.text.skip_lines(lines)?;
            if !record.is_blank() {
                record.unguard_cells();
                record.flaw = record.flaw.or_else(|| self.header.check_width(record));
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn percent_read(&self) -> u32 {
        self.text.file.percent_read()
    }
}

/// Decoded text. Bytes that the encoding does not allow become U+FFFD, which rejects their row.
struct Text {
    file: Scratch,
    /// None once the file has ended.
    decoder: Option<Decoder>,
    decoded: String,
    position: usize,
    line: u32,
}

impl Text {
    /// Makes the window whole. False where no text is left.
    fn refill(&mut self) -> Result<bool> {
        while self.decoded.len() - self.position < WINDOW_BYTES
            && let Some(decoder) = &mut self.decoder
        {
            self.decoded.drain(..std::mem::take(&mut self.position));
            let bytes = self.file.next_chunk(READ_BYTES)?;
            let room = decoder.max_utf8_buffer_length(bytes.len());
            self.decoded.reserve(room.ok_or_else(|| Error::internal("a chunk is too long"))?);
            // With that much room, all of the bytes are taken.
            let _ = decoder.decode_to_string(&bytes, &mut self.decoded, bytes.is_empty());
            if bytes.is_empty() {
                self.decoder = None;
            }
        }
        Ok(self.position < self.decoded.len())
    }

    fn window(&self) -> &str {
        let rest = &self.decoded[self.position..];
        &rest[..rest.floor_char_boundary(WINDOW_BYTES)]
    }

    fn skip_lines(&mut self, mut lines: usize) -> Result<()> {
        while lines > 0 && self.refill()? {
            self.position += match &self.decoded.as_bytes()[self.position..] {
                [b'\r', b'\n', ..] => 2,
                [b'\r' | b'\n', ..] => 1,
                rest => {
                    self.position += line_length(rest);
                    continue;
                }
            };
            self.line += 1;
            lines -= 1;
        }
        Ok(())
    }
}

fn line_length(text: &[u8]) -> usize {
    memchr2(b'\n', b'\r', text).unwrap_or(text.len())
}

/// Fills `record` from the start of `window`, and gives the number of lines that it takes.
fn split(window: &str, separator: u8, header: Option<&Header>, record: &mut Record) -> usize {
    let bytes = window.as_bytes();
    let stop = memchr3(b'\n', b'\r', b'"', bytes).unwrap_or(bytes.len());
    let has_quote = bytes.get(stop) == Some(&b'"');
    if has_quote && let Some(lines) = split_quoted(window, separator, header, record) {
        return lines;
    }
    let length = if has_quote { line_length(bytes) } else { stop };
    record.start(&window[..window.floor_char_boundary(length.min(MAX_ROW_BYTES))]);
    record.cut(separator);
    if length > MAX_ROW_BYTES {
        record.flaw = Some(Flaw::TooLong);
    } else if has_quote {
        record.flaw = Some(Flaw::UnclosedQuote);
    }
    1
}

/// None where a quote is not closed as it should be.
fn split_quoted(
    window: &str,
    separator: u8,
    header: Option<&Header>,
    record: &mut Record,
) -> Option<usize> {
    let first_line = line_length(window.as_bytes());
    let (mut cells, mut rest) = (Vec::new(), window);
    let raw = loop {
        let cell;
        (cell, rest) = next_cell(rest, separator)?;
        cells.push(cell);
        let length = window.len() - rest.len();
        let runs_on = length > first_line && header.is_some_and(|h| cells.len() > h.names.len());
        if runs_on || length > MAX_ROW_BYTES {
            return None;
        }
        match rest.as_bytes().first() {
            None | Some(b'\n' | b'\r') => break &window[..length],
            Some(&next) if next == separator => rest = &rest[1..],
            Some(_) => return None,
        }
    };
    record.start(raw);
    cells.iter().for_each(|cell| record.push(cell));
    if raw.len() == first_line {
        return Some(1);
    }
    let lines = raw.replace("\r\n", "\n");
    let lines: Vec<&str> = lines.split(['\n', '\r']).collect();
    let suspect = header.is_some_and(|header| {
        header.check_width(record).is_some() || are_rows(&lines, separator, header)
    });
    (!suspect).then_some(lines.len())
}

/// Two stray quotes look like one cell with line breaks. They give themselves away where the lines
/// are rows on their own: one true row has its date and amount on just one of its lines.
fn are_rows(lines: &[&str], separator: u8, header: &Header) -> bool {
    let is_row = |line: &&&str| header.could_be_row(line, separator.into());
    let first_is_whole =
        memchr_iter(separator, lines[0].as_bytes()).count() + 1 >= header.names.len();
    let first = first_is_whole || is_row(&&lines[0]);
    usize::from(first) + lines[1..].iter().filter(is_row).count() > 1
}

/// The cell at the start of `text`, and what follows it.
fn next_cell(text: &str, separator: u8) -> Option<(Cow<'_, str>, &str)> {
    let is_padding = |c: char| matches!(c, ' ' | '\t' | '\u{a0}') && c != char::from(separator);
    let Some(inside) = text.trim_start_matches(is_padding).strip_prefix('"') else {
        let end = memchr3(separator, b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
        return Some((text[..end].into(), &text[end..]));
    };
    let (mut end, mut has_quotes) = (0, false);
    loop {
        end += memchr(b'"', &inside.as_bytes()[end..])?;
        if !inside[end + 1..].starts_with('"') {
            break;
        }
        (end, has_quotes) = (end + 2, true);
    }
    let cell = &inside[..end];
    let cell = if has_quotes { cell.replace("\"\"", "\"").into() } else { cell.into() };
    Some((cell, inside[end + 1..].trim_start_matches(is_padding)))
}
