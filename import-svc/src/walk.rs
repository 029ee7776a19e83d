//! Goes through a file's records, and says which are rows to read: `keep` skips some, `lines`
//! makes one order of several, and the last may only be a total.

use money::Number;
use platform::{Result, error::Refusal, input::quoted};
use rust_decimal::Decimal;

use crate::{
    cell::{sign::Currencies, survey::Survey},
    file::{Header, Record, Table},
    kind::{
        Column, Holds, Kind, Warning,
        orders::{self, Figures},
    },
    options::{Effect, Lines},
    row::{self, Row},
    words,
};

const PERCENT_EVERY_RECORDS: u64 = 4096;

/// What one record is. Steps of the same kind come in line order.
pub enum Step<'a> {
    Read(Row<'a>),
    Skipped(Row<'a>, Warning),
    /// The last record, which is no row of its own.
    Total(Row<'a>),
    /// Comes every few thousand records.
    Progress {
        percent_read: u32,
    },
}

pub fn walk(
    survey: &Survey,
    table: &mut Table,
    mut visit: impl FnMut(Step) -> Result<()>,
) -> Result<()> {
    let header = &table.header;
    let mut walker = Walker { survey, header, first: Record::default(), sum: None, is_open: false };
    let (mut record, mut next) = (Record::default(), Record::default());
    let (mut has_record, mut count) = (table.records.advance(&mut record)?, 0_u64);
    while has_record {
        has_record = table.records.advance(&mut next)?;
        let row = Row::new(&record, header, survey);
        if !has_record && count > 0 && stated_total(row).is_some() {
            walker.close_order(&mut visit)?;
            return visit(Step::Total(row));
        }
        walker.take(row, &mut visit)?;
        count += 1;
        if count.is_multiple_of(PERCENT_EVERY_RECORDS) {
            visit(Step::Progress { percent_read: table.records.percent_read() })?;
        }
        std::mem::swap(&mut record, &mut next);
    }
    walker.close_order(&mut visit)
}

struct Walker<'a> {
    survey: &'a Survey,
    header: &'a Header,
    /// The first row of an order that may have further ones, while `is_open`.
    first: Record,
    is_open: bool,
    /// With `lines=sum`, what its rows add up to, once it has a second.
    sum: Option<Result<Figures, Refusal>>,
}

impl Walker<'_> {
    fn take(&mut self, row: Row, visit: &mut impl FnMut(Step) -> Result<()>) -> Result<()> {
        let lines = self.survey.options.lines;
        let continues = self.is_open && orders::continues(self.first_row(), row);
        // Under `first`, the further rows of an order often have no status to be kept by.
        if !(continues && lines == Lines::First)
            && let Some(reason) = not_kept(row)
        {
            return visit(Step::Skipped(row, reason));
        }
        if lines == Lines::Each {
            return visit(Step::Read(row));
        }
        if !continues {
            self.close_order(visit)?;
            self.first.copy_from(row.record);
            self.is_open = true;
            return Ok(());
        }
        if lines == Lines::Sum {
            let so_far = self.sum.take().unwrap_or_else(|| Figures::of(self.first_row()));
            self.sum = Some(so_far.and_then(|so_far| so_far.with_line(row)));
        }
        let detail = format!("a further row of the order on line {}", self.first.line);
        visit(Step::Skipped(row, Warning { code: "further_row", detail }))
    }

    fn first_row(&self) -> Row<'_> {
        Row { sum: self.sum.as_ref(), ..Row::new(&self.first, self.header, self.survey) }
    }

    fn close_order(&mut self, visit: &mut impl FnMut(Step) -> Result<()>) -> Result<()> {
        if self.is_open {
            visit(Step::Read(self.first_row()))?;
        }
        self.is_open = false;
        self.sum = None;
        Ok(())
    }
}

/// A row that is not sound goes on to be rejected, since its status cannot be trusted.
fn not_kept(row: Row) -> Option<Warning> {
    let (filter, cell) = row.filters(Effect::Keep).find(|(filter, cell)| !filter.matches(cell))?;
    row.check_sound().ok()?;
    let detail =
        format!("{} is {}, which {} does not keep", filter.header, quoted(cell), filter.name());
    Some(Warning { code: "not_kept", detail })
}

/// The kind's first amount, which is the one that a total sums.
fn main_amount(row: Row) -> Option<Number> {
    let columns = row.options().kind.columns();
    let field = columns.iter().position(|column| column.holds == Holds::Amounts)?;
    Some(row.amount(row.cell(field), Currencies::default()).ok()?.0)
}

/// The amount of a row that has nothing else to read but a word such as "Total".
fn stated_total(row: Row) -> Option<Number> {
    let is_unfilled = |(field, column): (usize, &Column)| {
        let text = row.cell(field).text;
        let is_currency = column.name.eq_ignore_ascii_case("currency");
        text.is_empty() || column.holds == Holds::Amounts || is_currency || words::says_total(text)
    };
    let columns = row.options().kind.columns();
    // A merchant may be called Total, and its row in an update have only an amount beside that.
    let can_have_total = row.options().kind != Kind::Merchants;
    main_amount(row).filter(|_| can_have_total && columns.iter().enumerate().all(is_unfilled))
}

/// Checks a `Step::Total` against the rows above it, in a pass of its own.
pub fn check_total(survey: &Survey, line: u32) -> Result<Warning> {
    let (mut sum, mut stated) = (Number::new(0, 0).ok(), None);
    survey.source.read(&survey.options, |table| {
        let mut record = Record::default();
        while table.records.advance(&mut record)? {
            let Some(amount) = main_amount(Row::new(&record, &table.header, survey)) else {
                continue;
            };
            if record.line == line {
                stated = Some(amount);
            } else {
                sum = sum.and_then(|sum| row::add(sum, amount).ok());
            }
        }
        Ok(())
    })?;
    let shown = |number: Option<Number>| match number {
        Some(number) if number.scale() <= 2 => format!("{:.2}", Decimal::from(number)),
        Some(number) => number.to_string(),
        None => "more than can be counted".to_owned(),
    };
    let start =
        format!("the last row is a total of {}, and is not counted as a row", shown(stated));
    Ok(if sum == stated {
        Warning { code: "total_row", detail: format!("{start}. The amounts above add up to it") }
    } else {
        let detail = format!("{start}. The amounts above add up to {} instead", shown(sum));
        Warning { code: "total_mismatch", detail }
    })
}
