//! .xlsx workbooks, read cell by cell. Each cell becomes text that can be read in one way only.

use std::{
    io::{self, BufReader},
    panic::{AssertUnwindSafe, catch_unwind},
};

use calamine::{
    Cell, DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxCellReader, XlsxError,
};
use jiff::{SignedDuration, civil::DateTime};
use money::Number;
use platform::Result;

use super::{
    Flaw, Header, MAX_ROW_BYTES, MAX_UNPACKED_WORKBOOK_BYTES, Record, Records, Table, Unreadable,
    damaged,
    header::{MAX_TITLE_ROWS, Search},
    inflate,
};
use crate::{cell::amount, options::Options, problems::csv_line, scratch::Scratch};

const FORMAT: &str = "an .xlsx workbook";
/// The digits of a number that a spreadsheet shows.
const DIGITS: usize = 15;
const MAX_COLUMNS: usize = 16_384;
const MAX_SHEETS: usize = 100;

type Workbook = Xlsx<BufReader<Scratch>>;

pub fn check_archive(file: Scratch) -> Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(|e| damaged(FORMAT, e))?;
    let (mut total, limit) = (0, ("the workbook, once unpacked,", MAX_UNPACKED_WORKBOOK_BYTES));
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(|cause| damaged(FORMAT, cause))?;
        inflate(FORMAT, part, &mut io::sink(), &mut total, limit)?;
    }
    // The part from which a workbook's others are found.
    match archive.index_for_name("_rels/.rels") {
        Some(_) => Ok(()),
        None => Err(Unreadable::OtherArchive.into()),
    }
}

/// Reads the first visible sheet that has the header.
pub fn read<T>(
    file: Scratch,
    options: &Options,
    visit: impl FnOnce(Table) -> Result<T>,
) -> Result<T> {
    let mut workbook: Workbook = guarded(|| Xlsx::new(BufReader::new(file)))?;
    let names: Vec<String> = (workbook.sheets_metadata().iter())
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .take(MAX_SHEETS)
        .collect();
    let (mut search, mut fitting) = (Search::new(options), Vec::new());
    for name in names {
        if Sheet::open(&mut workbook, &name)?.find_header(&mut search)?.is_some() {
            fitting.push(name);
        }
    }
    if !fitting.is_empty() {
        let mut sheet = Sheet::open(&mut workbook, &fitting[0])?;
        if let Some(header) = sheet.find_header(&mut search)? {
            let unread_sheets = fitting[1..].to_vec();
            return visit(Table { header, records: &mut sheet, unread_sheets });
        }
    }
    let is_hidden = |sheet: &calamine::Sheet| sheet.visible != SheetVisible::Visible;
    Err(match search.give_up() {
        Unreadable::Empty { .. } if workbook.sheets_metadata().iter().any(is_hidden) => {
            Unreadable::OnlyHidden
        }
        cause => cause,
    }
    .into())
}

/// calamine's arithmetic can overflow on a damaged cell reference, which is the file's fault.
fn guarded<T>(read: impl FnOnce() -> Result<T, XlsxError>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(read));
    outcome.map_err(|_| damaged(FORMAT, "a value is out of range"))?.map_err(|e| damaged(FORMAT, e))
}

struct Sheet<'a> {
    reader: XlsxCellReader<'a, BufReader<Scratch>>,
    /// The first cell of the row that comes next.
    ahead: Option<Cell<DataRef<'a>>>,
    header: Option<Header>,
}

impl<'a> Sheet<'a> {
    fn open(workbook: &'a mut Workbook, name: &str) -> Result<Self> {
        let mut reader = guarded(|| workbook.worksheet_cells_reader(name))?;
        Ok(Self { ahead: guarded(|| reader.next_cell())?, reader, header: None })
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

    fn read_row(&mut self, row: u32, record: &mut Record) -> Result<()> {
        // A sheet leaves out the empty cells that end a row.
        let width = self.header.as_ref().map_or(0, |header| header.names.len());
        let (mut cells, mut bytes) = (vec![String::new(); width], 0);
        while let Some(cell) = self.ahead.take_if(|cell| cell.get_position().0 == row) {
            self.ahead = guarded(|| self.reader.next_cell())?;
            let column = cell.get_position().1 as usize;
            if bytes > MAX_ROW_BYTES || column >= MAX_COLUMNS || cell.get_value() == &DataRef::Empty
            {
                continue;
            }
            let mut text = text_of(cell.get_value());
            let room = MAX_ROW_BYTES - bytes;
            bytes += text.len();
            text.truncate(text.floor_char_boundary(room));
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = text;
        }
        record.start(&csv_line(&cells));
        cells.iter().for_each(|cell| record.push(cell));
        record.line = row.saturating_add(1);
        let too_long = (bytes > MAX_ROW_BYTES).then_some(Flaw::TooLong);
        record.flaw = too_long.or_else(|| self.header.as_ref()?.check_amounts(record));
        Ok(())
    }
}

impl Records for Sheet<'_> {
    fn advance(&mut self, record: &mut Record) -> Result<bool> {
        while let Some((row, _)) = self.ahead.as_ref().map(Cell::get_position) {
            self.read_row(row, record)?;
            if self.ahead.as_ref().is_some_and(|next| next.get_position().0 < row) {
                return Err(damaged(FORMAT, "its rows are out of order"));
            }
            if !record.is_blank() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn percent_read(&self) -> u32 {
        let rows = u64::from(self.reader.dimensions().end.0) + 1;
        let next = self.ahead.as_ref().map_or(rows, |cell| cell.get_position().0.into());
        (next * 100 / rows).min(100) as u32
    }
}

fn text_of(value: &DataRef) -> String {
    match value {
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number_text(*number),
        DataRef::DateTime(time) => time_text(time).unwrap_or_else(|| number_text(time.as_f64())),
        DataRef::Bool(value) => value.to_string().to_uppercase(),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}

/// A number too long to show keeps its exponent, and so is known for a damaged id.
fn number_text(number: f64) -> String {
    let shown = format!("{number:.*E}", DIGITS - 1);
    let fits = |number: &Number| number.digits().unsigned_abs() < 10_u64.pow(DIGITS as u32);
    match Number::from_json(&shown).ok().filter(fits) {
        Some(number) => amount::unmistakable(number),
        None if shown.contains("E-") => shown,
        None => shown.replace('E', "E+"),
    }
}

/// To the nearest second, since a fraction of a day is seldom exact.
fn time_text(cell: &ExcelDateTime) -> Option<String> {
    /// Day numbers from 1900 to 9999.
    const DAYS: std::ops::Range<f64> = 1.0..2_958_465.0;
    if !cell.is_datetime() || !DAYS.contains(&cell.as_f64()) {
        return None;
    }
    let (year, month, day, hour, minute, second, milli) = cell.to_ymd_hms_milli();
    let midnight = DateTime::new(year.try_into().ok()?, month as i8, day as i8, 0, 0, 0, 0).ok()?;
    let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second);
    let seconds = seconds + i64::from(milli >= 500);
    let time = midnight.checked_add(SignedDuration::from_secs(seconds)).ok()?;
    Some(if seconds == 0 { time.date().to_string() } else { time.to_string() })
}
