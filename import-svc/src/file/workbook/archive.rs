//! Opens a workbook: measures it, and finds its sheets, strings and styles.

use std::{io, sync::Arc};

use foldhash::HashMap;
use platform::Result;
use quick_xml::events::Event;

use super::{
    FORMAT,
    part::{Part, Zip, attribute, is_true},
    strings::Strings,
    styles::{self, Style},
};
use crate::{
    file::{MAX_UNPACKED_WORKBOOK_BYTES, MAX_ZIP_MEMBERS, Unreadable, damaged, inflate},
    scratch::Scratch,
};

const MAX_SHEETS: usize = 100;
/// For the parts that hold no cells.
const MAX_LIST_BYTES: u64 = 16 << 20;

/// A workbook that is within the limits.
#[derive(Debug, Clone)]
pub struct Archive {
    pub zip: Zip,
    pub unpacked_bytes: u64,
    pub strings: Strings,
    pub styles: Arc<[Style]>,
    /// The name and the part of each sheet that is visible, and is no chart.
    pub sheets: Vec<(String, usize)>,
    pub has_hidden_sheets: bool,
    pub counts_days_from_1904: bool,
}

/// From one part to another.
struct Link {
    id: String,
    /// Such as `worksheet`.
    kind: String,
    path: String,
}

/// The index of each part, by its path in lower case.
struct Paths(HashMap<String, usize>);

impl Archive {
    pub fn open(file: Scratch) -> Result<Self> {
        let mut zip = Zip::new(file).map_err(|it| damaged(FORMAT, it))?;
        let unpacked_bytes = measure(&mut zip)?;
        let paths = Paths::of(&zip);
        let root = links_of(&mut zip, &paths, "")?;
        let main = root.iter().find(|link| link.kind == "officeDocument");
        let main = &main.ok_or(Unreadable::OtherArchive)?.path;
        let links = links_of(&mut zip, &paths, main)?;
        let linked = |kind: &str| {
            let link = links.iter().find(|link| link.kind == kind);
            paths.find(link.map_or(&format!("xl/{kind}.xml"), |link| &link.path))
        };

        let styles = match linked("styles") {
            Some(index) => styles::read(open_list(&mut zip, index)?)?,
            None => Vec::new(),
        };
        let strings = linked("sharedStrings").map(|index| Part::open(&mut zip, index));
        let strings = Strings::read(strings.transpose()?)?;
        let mut archive = Self {
            zip: zip.clone(),
            unpacked_bytes,
            strings,
            styles: styles.into(),
            sheets: Vec::new(),
            has_hidden_sheets: false,
            counts_days_from_1904: false,
        };
        archive.list_sheets(open_list(&mut zip, paths.require(main)?)?, &links, &paths)?;
        Ok(archive)
    }

    fn list_sheets(&mut self, mut main: Part, links: &[Link], paths: &Paths) -> Result<()> {
        let links: HashMap<&str, &Link> = links.iter().map(|link| (&*link.id, link)).collect();
        while self.sheets.len() < MAX_SHEETS {
            let tag = match main.next()? {
                Event::Start(tag) => tag,
                Event::Eof => break,
                _ => continue,
            };
            match tag.local_name().as_ref() {
                "workbookPr" => self.counts_days_from_1904 |= is_true(attribute(&tag, "date1904")),
                "sheet" if attribute(&tag, "state").is_some_and(|state| state != "visible") => {
                    self.has_hidden_sheets = true;
                }
                "sheet" => {
                    let link = attribute(&tag, "id").and_then(|id| links.get(&*id));
                    let link = link.ok_or_else(|| damaged(FORMAT, "it lacks a link to a sheet"))?;
                    if link.kind != "worksheet" {
                        continue;
                    }
                    let part = paths.require(&link.path)?;
                    if self.sheets.iter().all(|(_, listed)| *listed != part) {
                        self.sheets.push((attribute(&tag, "name").unwrap_or_default(), part));
                    }
                }
                _ => {}
            }
        }
        if self.sheets.is_empty() && !self.has_hidden_sheets {
            return Err(Unreadable::OtherArchive.into());
        }
        Ok(())
    }
}

fn measure(zip: &mut Zip) -> Result<u64> {
    let (what, limit) = ("the workbook, once unpacked,", MAX_UNPACKED_WORKBOOK_BYTES);
    if zip.decompressed_size().is_some_and(|declared| declared > limit.into()) {
        return Err(Unreadable::TooLarge { what, limit }.into());
    }
    let mut total = 0;
    for index in 0..zip.len() {
        let mut part = zip.by_index(index).map_err(|cause| damaged(FORMAT, cause))?;
        inflate(FORMAT, &mut part, &mut io::sink(), &mut total, |_| (what, limit))?;
    }
    Ok(total)
}

fn open_list(zip: &mut Zip, index: usize) -> Result<Part<'_>> {
    let part = Part::open(zip, index)?;
    if part.size > MAX_LIST_BYTES {
        let what = "the workbook's list of styles or sheets";
        return Err(Unreadable::TooLarge { what, limit: MAX_LIST_BYTES }.into());
    }
    Ok(part)
}

/// The archive's own links are those of the part "".
fn links_of(zip: &mut Zip, paths: &Paths, part: &str) -> Result<Vec<Link>> {
    let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
    let mut links = Vec::new();
    let Some(index) = paths.find(&format!("{folder}_rels/{name}.rels")) else { return Ok(links) };
    let mut list = open_list(zip, index)?;
    while links.len() < MAX_ZIP_MEMBERS {
        let tag = match list.next()? {
            Event::Start(tag) if tag.local_name().as_ref() == "Relationship" => tag,
            Event::Eof => break,
            _ => continue,
        };
        let [id, kind, target] =
            ["Id", "Type", "Target"].map(|name| attribute(&tag, name).unwrap_or_default());
        let path = match target.strip_prefix('/') {
            Some(absolute) => absolute.to_owned(),
            None if target.starts_with(folder) => target,
            None => format!("{folder}{target}"),
        };
        let kind = kind.rsplit('/').next().unwrap_or_default().to_owned();
        links.push(Link { id, kind, path });
    }
    Ok(links)
}

impl Paths {
    fn of(zip: &Zip) -> Self {
        let path = |name| String::from_utf8_lossy(name).replace('\\', "/").to_lowercase();
        Self(zip.file_names_raw().map(path).zip(0..).collect())
    }

    fn find(&self, path: &str) -> Option<usize> {
        self.0.get(&path.to_lowercase()).copied()
    }

    fn require(&self, path: &str) -> Result<usize> {
        self.find(path).ok_or_else(|| damaged(FORMAT, format!("it lacks the part {path}")))
    }
}
