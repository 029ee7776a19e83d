#![allow(clippy::unwrap_used)]

mod outside_data;
mod reading;
mod refusals;
mod writing;

use std::io::{Cursor, Write};

use bank_formats::{Contents, Unreadable};
use zip::{ZipWriter, write::SimpleFileOptions};

const CAMT: &str = include_str!("../samples/statement.xml");
const MT940: &str = include_str!("../samples/statement.sta");
const PAIN002: &str = include_str!("../samples/status.xml");

fn read(bytes: impl AsRef<[u8]>) -> Result<Contents, Unreadable> {
    bank_formats::read(Cursor::new(bytes.as_ref()), None)
}

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
