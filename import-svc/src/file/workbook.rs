//! .xlsx workbooks, read cell by cell.

mod archive;
mod marks;
mod values;

use std::{
    io::BufReader,
    panic::{AssertUnwindSafe, catch_unwind},
};

pub use archive::Archive;
use calamine::{Cell, DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxCellReader, XlsxError};
use platform::Result;

use self::marks::{Marks, RowMarks, Zip};
use super::{
    CellFacts, Flaw, Header, MAX_ROW_BYTES, Misfit, Record, Records, Stored, Table, Unreadable,
    damaged,
    search::{MAX_TITLE_ROWS, Search},
};
use crate::{cell::sign::Currencies, options::Options, problems::csv_line, scratch::Scratch};

const FORMAT: &str = "an .xlsx workbook";
const MAX_COLUMNS: usize = 16_384;
const MAX_SHEETS: usize = 100;
/// Any number of cells can share one string, so a sheet's rows could far outgrow its workbook.
/// They may be this many times its unpacked size, or `ALWAYS_ALLOWED_BYTES`.
const MAX_GROWTH: u64 = 4;
const ALWAYS_ALLOWED_BYTES: u64 = 16 << 20;

type Workbook = Xlsx<BufReader<Scratch>>;

/// Reads the first visible sheet that has the header.
pub fn read<T>(
    archive: &Archive,
    options: &Options,
    visit: impl FnOnce(Table) -> Result<T>,
) -> Result<Result<T, Misfit>> {
    let file = || BufReader::new(archive.file.clone());
    let mut workbook: Workbook = guarded(|| Xlsx::new(file()))?;
    let names: Vec<String> = (workbook.sheets_metadata().iter())
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .take(MAX_SHEETS)
        .collect();
    let (mut search, mut fitting) = (Search::new(options), Vec::new());
    for name in names {
        if Sheet::open(archive, &mut workbook, &name)?.find_header(&mut search)?.is_some() {
            fitting.push(name);
        }
    }
    if let [name, others @ ..] = fitting.as_slice() {
        let mut zip = Zip::new(file()).map_err(|cause| damaged(FORMAT, cause))?;
        let mut sheet = Sheet::open(archive, &mut workbook, name)?;
        if archive.may_have_marks {
            sheet.marks = Some(Marks::open(&mut zip, name)?);
        }
        if let Some(header) = sheet.find_header(&mut search)? {
            return visit(Table { header, records: &mut sheet, unread_sheets: others.to_vec() })
                .map(Ok);
        }
    }
    let misfit = search.give_up();
    let is_hidden = |sheet: &calamine::Sheet| sheet.visible != SheetVisible::Visible;
    if misfit.names.is_empty() && workbook.sheets_metadata().iter().any(is_hidden) {
        return Err(Unreadable::OnlyHidden.into());
    }
    Ok(Err(misfit))
}

/// calamine's arithmetic can overflow on a damaged cell reference, which is the file's fault.
fn guarded<T>(read: impl FnOnce() -> Result<T, XlsxError>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(read));
    outcome.map_err(|_| damaged(FORMAT, "a value is out of range"))?.map_err(|e| damaged(FORMAT, e))
}

struct Sheet<'a> {
    reader: XlsxCellReader<'a, BufReader<Scratch>>,
    marks: Option<Marks<'a>>,
    /// What the format of each style says of the currency.
    style_currencies: Vec<Currencies>,
    /// The first cell of the row that comes next, and its style.
    ahead: Option<(Cell<DataRef<'a>>, usize)>,
    header: Option<Header>,
    bytes_read: u64,
    max_bytes: u64,
}

impl<'a> Sheet<'a> {
    fn open(archive: &Archive, workbook: &'a mut Workbook, name: &str) -> Result<Self> {
        let mut reader = guarded(|| workbook.worksheet_cells_reader(name))?;
        Ok(Self {
            style_currencies: reader.styles().iter().map(values::format_currencies).collect(),
            ahead: guarded(|| reader.next_cell_with_style_id())?,
            reader,
            marks: None,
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
        self.ahead.as_ref().map(|(cell, _)| cell.get_position().0)
    }

    fn read_row(&mut self, row: u32, record: &mut Record) -> Result<()> {
        let marks = match &mut self.marks {
            Some(marks) => marks.next_row()?,
            None => RowMarks::default(),
        };
        let mut formulas = marks.formulas.into_iter();
        // A sheet leaves out the empty cells that end a row.
        let width = self.header.as_ref().map_or(0, |header| header.names.len());
        let mut cells = vec![(String::new(), CellFacts::default()); width];
        let mut bytes = 0;
        while let Some((cell, style)) = self.ahead.take_if(|(cell, _)| cell.get_position().0 == row)
        {
            self.ahead = guarded(|| self.reader.next_cell_with_style_id())?;
            let (column, value) = (cell.get_position().1 as usize, cell.get_value());
            let is_formula = formulas.next().unwrap_or(false);
            let is_empty = value == &DataRef::Empty && !is_formula;
            if bytes > MAX_ROW_BYTES || column >= MAX_COLUMNS || is_empty {
                continue;
            }
            let mut text = values::text_of(value);
            let room = MAX_ROW_BYTES - bytes;
            bytes += text.len();
            text.truncate(text.floor_char_boundary(room));
            let stored = values::stored_as(value, is_formula);
            let format = self.style_currencies.get(style).filter(|_| stored == Stored::Number);
            let currencies = format.copied().unwrap_or_default();
            cells.resize(cells.len().max(column + 1), Default::default());
            cells[column] = (text, CellFacts { stored, is_formula, currencies });
        }
        record.start(&csv_line(cells.iter().map(|(text, _)| text)));
        for (text, facts) in &cells {
            record.push_with_facts(text, *facts);
        }
        record.line = row.saturating_add(1);
        record.is_hidden = marks.is_hidden;
        let too_long = (bytes > MAX_ROW_BYTES).then_some(Flaw::TooLong);
        record.flaw = too_long.or_else(|| self.header.as_ref()?.check_amounts(record));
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
            self.bytes_read += record.raw().len() as u64;
            if self.bytes_read > self.max_bytes {
                let what = "the text of the sheet's rows, which repeat long cells,";
                return Err(Unreadable::TooLarge { what, limit: self.max_bytes }.into());
            }
            if !record.is_blank() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn percent_read(&self) -> u32 {
        let rows = u64::from(self.reader.dimensions().end.0) + 1;
        let next = self.next_row_number().map_or(rows, u64::from);
        (next * 100 / rows).min(100) as u32
    }
}
