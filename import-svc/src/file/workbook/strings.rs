//! A workbook's table of strings, which its cells name by number. A million rows can have millions
//! of them, so the table is kept in temporary files.

use std::io::{BufWriter, Seek, SeekFrom, Write};

use platform::{Error, Result};
use quick_xml::events::Event;

use super::{FORMAT, part::Part};
use crate::{
    file::{Unreadable, damaged},
    scratch::Scratch,
};

/// More than the cells of a workbook within the limits can name.
const MAX_STRINGS: u64 = 12_000_000;
const OFFSET_BYTES: usize = size_of::<u64>();
const BLOCK_BYTES: u64 = 4 << 10;
const CACHED_BLOCKS: u64 = 1024;

#[derive(Debug, Clone)]
pub struct Strings {
    /// One after the other.
    text: Scratch,
    /// Where each starts, and where the last one ends.
    offsets: Scratch,
    count: u64,
}

impl Strings {
    /// A workbook with no such part has no strings.
    pub fn read(mut part: Option<Part>) -> Result<Self> {
        let mut text = BufWriter::new(tempfile::tempfile()?);
        let mut offsets = BufWriter::new(tempfile::tempfile()?);
        let (mut count, mut offset) = (0, 0_u64);
        offsets.write_all(&offset.to_le_bytes())?;
        while let Some(part) = &mut part {
            match part.next()? {
                Event::Start(tag) if tag.local_name().as_ref() == "si" => {}
                Event::Eof => break,
                _ => continue,
            }
            if count == MAX_STRINGS {
                return Err(Unreadable::TooMany { what: "strings", limit: MAX_STRINGS }.into());
            }
            let string = part.read_string()?;
            count += 1;
            offset += string.len() as u64;
            text.write_all(string.as_bytes())?;
            offsets.write_all(&offset.to_le_bytes())?;
        }
        let finish = |file: BufWriter<_>| Scratch::new(file.into_inner()?);
        Ok(Self { text: finish(text)?, offsets: finish(offsets)?, count })
    }

    pub fn lookup(&self) -> Lookup {
        let (text, offsets) = (Cached::new(&self.text), Cached::new(&self.offsets));
        Lookup { text, offsets, count: self.count }
    }
}

pub struct Lookup {
    text: Cached,
    offsets: Cached,
    count: u64,
}

impl Lookup {
    pub fn get(&mut self, number: &str) -> Result<String> {
        let number = number.parse::<u64>().ok().filter(|number| *number < self.count);
        let number =
            number.ok_or_else(|| damaged(FORMAT, "a cell names a string that it lacks"))?;
        let (start, end) = (self.offset(number)?, self.offset(number + 1)?);
        let mut bytes = vec![0; (end - start) as usize];
        self.text.read_at(start, &mut bytes)?;
        String::from_utf8(bytes).map_err(Error::internal)
    }

    fn offset(&mut self, number: u64) -> Result<u64> {
        let mut bytes = [0; OFFSET_BYTES];
        self.offsets.read_at(number * OFFSET_BYTES as u64, &mut bytes)?;
        Ok(u64::from_le_bytes(bytes))
    }
}

/// A file with a few MiB of it in memory. Cells mostly name the next string, or a common one.
struct Cached {
    file: Scratch,
    /// Each block has one place here, by its number.
    blocks: Vec<Option<(u64, Vec<u8>)>>,
}

impl Cached {
    fn new(file: &Scratch) -> Self {
        Self { file: file.clone(), blocks: vec![None; CACHED_BLOCKS as usize] }
    }

    fn read_at(&mut self, mut position: u64, mut bytes: &mut [u8]) -> Result<()> {
        while !bytes.is_empty() {
            let block = self.block(position / BLOCK_BYTES)?;
            let rest = block.get((position % BLOCK_BYTES) as usize..).unwrap_or_default();
            match bytes.write(rest)? {
                0 => return Err(Error::internal("a temporary file is cut short")),
                copied => position += copied as u64,
            }
        }
        Ok(())
    }

    fn block(&mut self, number: u64) -> Result<&[u8]> {
        let place = &mut self.blocks[(number % CACHED_BLOCKS) as usize];
        if place.as_ref().is_none_or(|(cached, _)| *cached != number) {
            self.file.seek(SeekFrom::Start(number * BLOCK_BYTES))?;
            *place = Some((number, self.file.next_chunk(BLOCK_BYTES as usize)?));
        }
        Ok(place.as_ref().map_or(&[], |(_, block)| block))
    }
}
