//! Which rows of a sheet are hidden, and which cells hold formulas. calamine's cell reader does
//! not say, so the sheet is read a second time beside it.

use std::io::{BufRead, BufReader};

use platform::Result;
use quick_xml::{
    Reader, XmlVersion,
    events::{BytesStart, Event},
};

use super::FORMAT;
use crate::{file::damaged, scratch::Scratch};

pub type Zip = zip::ZipArchive<BufReader<Scratch>>;

#[derive(Debug, Default)]
pub struct RowMarks {
    pub is_hidden: bool,
    /// Whether each cell has a formula, in the order that the sheet gives its cells.
    pub formulas: Vec<bool>,
}

pub struct Marks<'a> {
    xml: Reader<Box<dyn BufRead + 'a>>,
    buffer: Vec<u8>,
}

impl<'a> Marks<'a> {
    pub fn open(zip: &'a mut Zip, sheet: &str) -> Result<Self> {
        let workbook = linked_part(zip, "", "Type", |kind| kind.ends_with("/officeDocument"))?;
        let link = find_attribute(zip, &workbook, "name", |name| name == sheet, "id")?;
        let part = linked_part(zip, &workbook, "Id", |id| id == link)?;
        Ok(Self { xml: open_part(zip, &part)?, buffer: Vec::new() })
    }

    /// The marks of the next row that has cells.
    pub fn next_row(&mut self) -> Result<RowMarks> {
        let mut marks = RowMarks::default();
        loop {
            self.buffer.clear();
            let event = self.xml.read_event_into(&mut self.buffer);
            match event.map_err(|cause| damaged(FORMAT, cause))? {
                Event::Start(tag) => match tag.local_name().as_ref() {
                    "row" => {
                        let hidden = attribute(&tag, "hidden");
                        marks.is_hidden = matches!(hidden.as_deref(), Some("1" | "true"));
                    }
                    "c" => marks.formulas.push(false),
                    "f" => {
                        if let Some(has_formula) = marks.formulas.last_mut() {
                            *has_formula = true;
                        }
                    }
                    _ => {}
                },
                Event::End(tag)
                    if tag.local_name().as_ref() == "row" && !marks.formulas.is_empty() =>
                {
                    return Ok(marks);
                }
                Event::Eof => return Ok(marks),
                _ => {}
            }
        }
    }
}

fn open_part<'a>(zip: &'a mut Zip, path: &str) -> Result<Reader<Box<dyn BufRead + 'a>>> {
    let is_wanted =
        |name: &[u8]| String::from_utf8_lossy(name).replace('\\', "/").eq_ignore_ascii_case(path);
    let index = zip.file_names_raw().position(is_wanted);
    let index = index.ok_or_else(|| damaged(FORMAT, format!("it lacks the part {path}")))?;
    let part = zip.by_index(index).map_err(|cause| damaged(FORMAT, cause))?;
    let mut xml = Reader::from_reader(Box::new(BufReader::new(part)) as Box<dyn BufRead>);
    xml.config_mut().expand_empty_elements = true;
    xml.config_mut().check_end_names = false;
    Ok(xml)
}

/// The path of a part that the part `from` links to. The archive's own links are from "".
fn linked_part(
    zip: &mut Zip,
    from: &str,
    key: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<String> {
    let (folder, name) = from.split_at(from.rfind('/').map_or(0, |slash| slash + 1));
    let links = format!("{folder}_rels/{name}.rels");
    let target = find_attribute(zip, &links, key, is_wanted, "Target")?;
    Ok(match target.strip_prefix('/') {
        Some(absolute) => absolute.to_owned(),
        None => format!("{folder}{target}"),
    })
}

/// The attribute `wanted` of the first element of a part whose attribute `key` passes.
fn find_attribute(
    zip: &mut Zip,
    path: &str,
    key: &str,
    passes: impl Fn(&str) -> bool,
    wanted: &str,
) -> Result<String> {
    let (mut xml, mut buffer) = (open_part(zip, path)?, Vec::new());
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer).map_err(|cause| damaged(FORMAT, cause))? {
            Event::Start(tag) => {
                let is_match = attribute(&tag, key).is_some_and(|value| passes(&value));
                if is_match && let Some(value) = attribute(&tag, wanted) {
                    return Ok(value);
                }
            }
            Event::Eof => return Err(damaged(FORMAT, format!("{path} lacks a link to a sheet"))),
            _ => {}
        }
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let found = tag.attributes().flatten().find(|it| it.key.local_name().as_ref() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}
