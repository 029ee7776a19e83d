//! .xlsx workbooks, read cell by cell. The libraries for them hold a workbook's strings and styles
//! in memory, of which a small file can have gigabytes.

mod archive;
mod cells;
mod part;
mod strings;
mod styles;
mod values;

pub use archive::Archive;
use platform::Result;

use self::{
    cells::{Cell, Cells},
    part::{Part, Zip},
};
use super::{
    CellFacts, Flaw, Header, MAX_ROW_BYTES, Misfit, Record, Records, Table, Unreadable, damaged,
    search::{MAX_TITLE_ROWS, Search},
};
use crate::{options::Options, problems::csv_line};

const FORMAT: &str = "an .xlsx workbook";
const MAX_COLUMNS: usize = 16_384;
/// Any number of cells can share one string, so a sheet's rows could far outgrow its workbook.
/// They may be this many times its unpacked size, or `ALWAYS_ALLOWED_BYTES`.
const MAX_GROWTH: u64 = 4;
const ALWAYS_ALLOWED_BYTES: u64 = 16 << 20;

/// Reads the first visible sheet that has the header.
pub fn read<T>(
    archive: &Archive,
    options: &Options,
    visit: impl FnOnce(Table) -> Result<T>,
) -> Result<Result<T, Misfit>> {
    let mut zip = archive.zip.clone();
    let (mut search, mut fitting) = (Search::new(options), Vec::new());
    for (name, part) in &archive.sheets {
        if Sheet::open(archive, &mut zip, *part)?.find_header(&mut search)?.is_some() {
            fitting.push((name, *part));
        }
    }
    if let [(_, part), others @ ..] = fitting.as_slice() {
        let mut sheet = Sheet::open(archive, &mut zip, *part)?;
        if let Some(header) = sheet.find_header(&mut search)? {
            let unread_sheets = others.iter().map(|(name, _)| String::clone(name)).collect();
            return visit(Table { header, records: &mut sheet, unread_sheets }).map(Ok);
        }
    }
    let misfit = search.give_up();
    if misfit.names.is_empty() && archive.has_hidden_sheets {
        return Err(Unreadable::OnlyHidden.into());
    }
    Ok(Err(misfit))
}

struct Sheet<'a> {
    cells: Cells<'a>,
    /// The first cell of the row that comes next.
    ahead: Option<Cell>,
    header: Option<Header>,
    bytes_read: u64,
    max_bytes: u64,
}

impl<'a> Sheet<'a> {
    fn open(archive: &'a Archive, zip: &'a mut Zip, part: usize) -> Result<Self> {
        let mut cells = Cells::new(archive, Part::open(zip, part)?);
        Ok(Self {
            ahead: cells.next()?,
            cells,
            header: None,
            bytes_read: 0,
            max_bytes: (archive.unpacked_bytes * MAX_GROWTH).max(ALWAYS_ALLOWED_BYTES),
        })
    }

    fn find_header(&mut self, search: &mut Search) -> Result<Option<Header>> {
        let mut record = Record::default();
        for _ in 0..=MAX_TITLE_ROWS {
            if !self.advance(&mut record)? {
                break;
            }
            if let Some(header) = search.consider(&record)? {
                self.header = Some(header.clone());
                return Ok(Some(header));
            }
        }
        Ok(None)
    }

    fn next_row_number(&self) -> Option<u32> {
        self.ahead.as_ref().map(|cell| cell.row)
    }

    fn read_row(&mut self, row: u32, record: &mut Record) -> Result<()> {
        let is_hidden = self.ahead.as_ref().is_some_and(|cell| cell.is_in_hidden_row);
        // A sheet leaves out the empty cells that end a row.
        let width = self.header.as_ref().map_or(0, |header| header.names.len());
        let mut cells = vec![(String::new(), CellFacts::default()); width];
        let mut bytes = 0;
        while let Some(cell) = self.ahead.take_if(|cell| cell.row == row) {
            self.ahead = self.cells.next()?;
            let Some((mut text, facts)) = cell.content else { continue };
            let column = cell.column as usize;
            if bytes > MAX_ROW_BYTES || column >= MAX_COLUMNS {
                // Fetching it was work too.
                self.count(text.len())?;
                continue;
            }
            let room = MAX_ROW_BYTES - bytes;
            bytes += text.len();
            let kept = text.floor_char_boundary(room);
            self.count(text.len() - kept)?;
            text.truncate(kept);
            cells.resize(cells.len().max(column + 1), Default::default());
            cells[column] = (text, facts);
        }
        record.start(&csv_line(cells.iter().map(|(text, _)| text)));
        for (text, facts) in &cells {
            record.push_with_facts(text, *facts);
        }
        record.unguard_cells();
        record.line = row.saturating_add(1);
        record.is_hidden = is_hidden;
        let too_long = (bytes > MAX_ROW_BYTES).then_some(Flaw::TooLong);
        record.flaw = too_long.or_else(|| self.header.as_ref()?.check_amounts(record));
        self.count(record.raw().len())
    }

    fn count(&mut self, bytes: usize) -> Result<()> {
        self.bytes_read += bytes as u64;
        if self.bytes_read > self.max_bytes {
            let what = "the text of the sheet's rows, which repeat long cells,";
            return Err(Unreadable::TooLarge { what, limit: self.max_bytes }.into());
        }
        Ok(())
    }
}

impl Records for Sheet<'_> {
    fn advance(&mut self, record: &mut Record) -> Result<bool> {
        while let Some(row) = self.next_row_number() {
            self.read_row(row, record)?;
            if self.next_row_number().is_some_and(|next| next < row) {
                return Err(damaged(FORMAT, "its rows are out of order"));
            }
            if !record.is_blank() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn percent_read(&self) -> u32 {
        self.cells.percent_read()
    }
}
