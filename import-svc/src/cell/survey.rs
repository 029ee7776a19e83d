//! Settles `02/03/2023` and `1.000` by what the rest of their column shows.
//!
//! That takes a pass over the whole file, which is made when the first such cell is met.

use std::cell::OnceCell;

use money::Number;
use platform::Result;

use super::{
    amount::{self, Mark, Value},
    date::{self, DateOrder, DateStyle, Moment},
};
use crate::{
    file::{Record, Source, Stored, trim},
    kind::Holds,
    options::Options,
};

/// What the cells of a column agree on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Agreement<T> {
    #[default]
    Unknown,
    On(T),
    Mixed,
}

impl<T: Copy + PartialEq> Agreement<T> {
    fn add(&mut self, seen: T) {
        let agrees = *self == Self::Unknown || *self == Self::On(seen);
        *self = if agrees { Self::On(seen) } else { Self::Mixed };
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Habits {
    order: Agreement<DateOrder>,
    mark: Agreement<Mark>,
    three_decimals: bool,
    /// Some date that is text has a day above 12.
    telling_text: bool,
    /// Some date cell of a workbook has one.
    telling_cell: bool,
}

/// What to make of a workbook's date cell whose day could be a month.
///
/// A spreadsheet that opens dates of the other order turns 11/04 into 4 November, and leaves 15/04
/// as text. A column that has both kinds gives that away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateCell {
    AsStored,
    MaybeSwapped,
    Swapped,
}

impl Habits {
    fn note(&mut self, holds: Holds, cell: &str, stored: Stored, style: &DateStyle) {
        match holds {
            Holds::Text => {}
            Holds::Dates if stored == Stored::Date => {
                self.telling_cell |= date::cell_has_telling_day(cell);
            }
            Holds::Dates => {
                self.telling_text = self.telling_text || date::has_telling_day(cell);
                if let Some(Moment::Certain(_, Some(order))) = date::read(cell, style) {
                    self.order.add(order);
                }
            }
            Holds::Amounts => {
                let value = amount::read(cell).map(|amount| amount.value);
                if let Ok(Value::Certain { mark: Some(mark), decimals, .. }) = value {
                    self.mark.add(mark);
                    // More are the noise of a float, and say nothing of the other cells.
                    self.three_decimals |= decimals == 3;
                }
            }
        }
    }
}

/// A file, with what has been learnt about how it is written.
pub struct Survey {
    pub source: Source,
    pub options: Options,
    /// The options' style of dates, without its zone.
    pub dates_in_utc: DateStyle,
    habits: OnceCell<Result<Vec<Habits>>>,
}

impl Survey {
    pub fn new(source: Source, options: Options) -> Self {
        let dates_in_utc = DateStyle { zone: None, ..options.dates.clone() };
        Self { source, options, dates_in_utc, habits: OnceCell::new() }
    }

    /// Surveys a workbook at once. Doing so in the middle of a pass would load its strings twice.
    pub fn prepare(&mut self) -> Result<()> {
        if matches!(self.source, Source::Workbook(_)) {
            self.habits = OnceCell::from(Ok(self.take()?));
        }
        Ok(())
    }

    pub fn date_cell(&self, column: usize) -> DateCell {
        let Habits { telling_text, telling_cell, .. } = self.habits(column);
        if !telling_text {
            return DateCell::AsStored;
        }
        match self.options.dates.order {
            None => DateCell::MaybeSwapped,
            // No swap gives a day above 12, so these cells were dates from the start.
            Some(_) if telling_cell => DateCell::AsStored,
            Some(_) => DateCell::Swapped,
        }
    }

    /// `column` counts the kind's columns. None where the cell stays ambiguous.
    pub fn moment(&self, column: usize, moment: Moment) -> Option<i64> {
        let (day_first, month_first) = match moment {
            Moment::Certain(seconds, _) => return Some(seconds),
            Moment::Either { day_first, month_first } => (day_first, month_first),
        };
        let order = match self.habits(column).order {
            Agreement::On(order) => order,
            Agreement::Unknown => self.options.dates.usual_order?,
            Agreement::Mixed => return None,
        };
        Some(if order == DateOrder::DayFirst { day_first } else { month_first })
    }

    /// `has_thousandths` says that the row's currency is known to have three decimals.
    pub fn number(&self, column: usize, value: Value, has_thousandths: bool) -> Option<Number> {
        let (mark, as_decimal, as_grouped) = match value {
            Value::Certain { number, .. } => return Some(number),
            Value::Either { mark, as_decimal, as_grouped } => (mark, as_decimal, as_grouped),
        };
        if let Some(stated) = self.options.decimal {
            return Some(if stated == mark { as_decimal } else { as_grouped });
        }
        let habits = self.habits(column);
        match habits.mark {
            Agreement::On(usual) if usual != mark => Some(as_grouped),
            // Among amounts such as 12.50, 1.000 is as likely a thousand from another hand, and
            // would pass for 1.00. A third decimal that is not zero cannot pass unnoticed.
            Agreement::On(_) => {
                (habits.three_decimals || has_thousandths || as_decimal.scale() == 3)
                    .then_some(as_decimal)
            }
            Agreement::Unknown | Agreement::Mixed => None,
        }
    }

    /// Fails if the extra pass did: cells were then called ambiguous that may not be.
    pub fn check(&mut self) -> Result<()> {
        if matches!(self.habits.get(), Some(Err(_))) {
            self.habits.take().transpose()?;
        }
        Ok(())
    }

    fn habits(&self, column: usize) -> Habits {
        let habits = self.habits.get_or_init(|| self.take());
        habits.as_ref().map(|habits| habits[column]).unwrap_or_default()
    }

    fn take(&self) -> Result<Vec<Habits>> {
        let columns = self.options.kind.columns();
        let any_order = DateStyle { order: None, ..self.options.dates.clone() };
        self.source.read(&self.options, |table| {
            let (mut habits, mut record) =
                (vec![Habits::default(); columns.len()], Record::default());
            while table.records.advance(&mut record)? {
                let places = columns.iter().zip(&table.header.mapping.positions);
                for (habits, (column, position)) in habits.iter_mut().zip(places) {
                    if let (Some(position), None) = (position, record.flaw) {
                        let (cell, facts) = (trim(record.cell(*position)), record.facts(*position));
                        habits.note(column.holds, cell, facts.stored, &any_order);
                    }
                }
            }
            Ok(habits)
        })
    }
}
