//! A zip file that is handed on as it is written.

use std::{
    io::{self, Write},
    sync::mpsc::{self, Receiver, Sender},
};

use jiff::civil::Date;
use zip::{
    CompressionMethod, DateTime, ZipWriter,
    write::{SimpleFileOptions, StreamWriter},
};

use crate::Error;

/// It keeps only the names of its files. The pieces that it gives, in order, are the zip file.
pub struct Archive {
    zip: ZipWriter<StreamWriter<Outlet>>,
    written: Receiver<Vec<u8>>,
}

struct Outlet(Sender<Vec<u8>>);

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Default for Archive {
    fn default() -> Self {
        let (sender, written) = mpsc::channel();
        Self { zip: ZipWriter::new_stream(Outlet(sender)), written }
    }
}

impl Archive {
    /// Gives the next piece.
    pub fn add(&mut self, name: &str, date: Date, content: &[u8]) -> Result<Vec<u8>, Error> {
        let (year, month, day) = (date.year() as u16, date.month() as u8, date.day() as u8);
        let modified = DateTime::from_date_and_time(year, month, day, 0, 0, 0).unwrap_or_default();
        // Some readers cannot find the end of a streamed file that is not compressed.
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(modified);
        self.zip.start_file(name, options)?;
        self.zip.write_all(content)?;
        Ok(gather(&self.written))
    }

    /// Gives the last piece.
    pub fn finish(self) -> Result<Vec<u8>, Error> {
        self.zip.finish()?;
        Ok(gather(&self.written))
    }
}

fn gather(written: &Receiver<Vec<u8>>) -> Vec<u8> {
    written.try_iter().collect::<Vec<_>>().concat()
}
