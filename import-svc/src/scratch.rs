//! Temporary files. They have no name, so nothing is left of them however the process ends.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    os::unix::fs::FileExt,
    sync::Arc,
};

/// A finished file. Each clone reads at a position of its own, so passes over it can overlap.
#[derive(Debug, Clone)]
pub struct Scratch {
    file: Arc<File>,
    size: u64,
    position: u64,
}

impl Scratch {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { size: file.metadata()?.len(), file: Arc::new(file), position: 0 })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn percent_read(&self) -> u32 {
        (self.position.min(self.size) * 100 / self.size.max(1)) as u32
    }

    pub fn starts_with(&self, magic: &[u8]) -> bool {
        let mut start = vec![0; magic.len()];
        self.file.read_exact_at(&mut start, 0).is_ok() && start == magic
    }

    /// The next `limit` bytes, or fewer at the end.
    pub fn next_chunk(&mut self, limit: usize) -> io::Result<Vec<u8>> {
        let left = self.size.saturating_sub(self.position);
        let mut chunk = vec![0; left.min(limit as u64) as usize];
        self.read_exact(&mut chunk)?;
        Ok(chunk)
    }
}

impl Read for Scratch {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read_at(buffer, self.position)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Scratch {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(by) => self.size.checked_add_signed(by),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
