//! Sorts byte strings in bounded memory: sorted runs go to a temporary file, and are merged.
//! Everything here blocks.

use std::{
    cmp::Ordering,
    collections::{BinaryHeap, binary_heap::PeekMut},
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write},
    os::unix::fs::FileExt,
    sync::Arc,
};

/// Small enough that the last run, which cannot overlap with receiving, is soon sorted.
const RUN_BYTES: usize = 4 << 20;
const WRITE_BUFFER_BYTES: usize = 256 << 10;
const READ_BUFFER_BYTES: usize = 16 << 10;

pub struct Sorter {
    run_bytes: usize,
    bytes: Vec<u8>,
    entries: Vec<Entry>,
    sorted: Sorted,
}

struct Entry {
    prefix: u64,
    start: u32,
    end: u32,
}

/// The first eight bytes as a number, which settles most comparisons.
fn prefix(record: &[u8]) -> u64 {
    let padded = || std::array::from_fn(|at| record.get(at).copied().unwrap_or(0));
    u64::from_be_bytes(record.first_chunk().copied().unwrap_or_else(padded))
}

impl Default for Sorter {
    fn default() -> Self {
        Self::with_run_bytes(RUN_BYTES)
    }
}

impl Sorter {
    pub fn with_run_bytes(run_bytes: usize) -> Self {
        Self { run_bytes, bytes: Vec::new(), entries: Vec::new(), sorted: Sorted::default() }
    }

    /// Adds the record that `write` appends.
    pub fn push(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        let start = self.bytes.len();
        write(&mut self.bytes);
        let prefix = prefix(&self.bytes[start..]);
        self.entries.push(Entry { prefix, start: start as u32, end: self.bytes.len() as u32 });
        if self.bytes.len() >= self.run_bytes { self.spill() } else { Ok(()) }
    }

    pub fn finish(mut self) -> io::Result<Sorted> {
        if !self.entries.is_empty() {
            self.spill()?;
        }
        Ok(self.sorted)
    }

    fn spill(&mut self) -> io::Result<()> {
        let record = |entry: &Entry| &self.bytes[entry.start as usize..entry.end as usize];
        self.entries.sort_unstable_by(|a, b| {
            a.prefix.cmp(&b.prefix).then_with(|| record(a).cmp(record(b)))
        });
        let (file, start) = match self.sorted.0.last() {
            Some(run) => (run.file.clone(), run.end),
            None => (Arc::new(tempfile::tempfile()?), 0),
        };
        let mut writer = BufWriter::with_capacity(WRITE_BUFFER_BYTES, &*file);
        for entry in &self.entries {
            writer.write_all(&(entry.end - entry.start).to_le_bytes())?;
            writer.write_all(record(entry))?;
        }
        let end = writer.into_inner()?.stream_position()?;
        self.sorted.0.push(Run { file, start, end });
        self.bytes.clear();
        self.entries.clear();
        Ok(())
    }
}

/// Records that can be read in order any number of times.
#[derive(Clone, Default)]
pub struct Sorted(Vec<Run>);

#[derive(Clone)]
struct Run {
    file: Arc<File>,
    start: u64,
    end: u64,
}

impl Read for Run {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.end - self.start).min(buffer.len() as u64) as usize;
        let read = self.file.read_at(&mut buffer[..wanted], self.start)?;
        self.start += read as u64;
        Ok(read)
    }
}

impl Sorted {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn read(&self) -> io::Result<Merge> {
        let mut heads = BinaryHeap::new();
        for run in &self.0 {
            let rest = Box::new(BufReader::with_capacity(READ_BUFFER_BYTES, run.clone()));
            let mut head = Head { prefix: 0, record: Vec::new(), rest };
            if head.advance()? {
                heads.push(head);
            }
        }
        Ok(Merge { heads, current: Vec::new() })
    }
}

pub struct Merge {
    heads: BinaryHeap<Head>,
    current: Vec<u8>,
}

impl Merge {
    pub fn next_record(&mut self) -> io::Result<Option<&[u8]>> {
        let Some(mut least) = self.heads.peek_mut() else { return Ok(None) };
        std::mem::swap(&mut self.current, &mut least.record);
        if !least.advance()? {
            PeekMut::pop(least);
        }
        Ok(Some(&self.current))
    }
}

/// A run's least unread record.
struct Head {
    prefix: u64,
    record: Vec<u8>,
    rest: Box<BufReader<Run>>,
}

impl Head {
    fn advance(&mut self) -> io::Result<bool> {
        if self.rest.fill_buf()?.is_empty() {
            return Ok(false);
        }
        let mut length = [0; 4];
        self.rest.read_exact(&mut length)?;
        self.record.resize(u32::from_le_bytes(length) as usize, 0);
        self.rest.read_exact(&mut self.record)?;
        self.prefix = prefix(&self.record);
        Ok(true)
    }
}

/// Reversed, since `BinaryHeap` gives its greatest first.
impl Ord for Head {
    fn cmp(&self, other: &Self) -> Ordering {
        other.prefix.cmp(&self.prefix).then_with(|| other.record.cmp(&self.record))
    }
}

impl PartialOrd for Head {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Head {}
