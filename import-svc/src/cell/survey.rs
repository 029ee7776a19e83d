//! Settles `02/03/2023` and `1.000` by what the rest of their column shows.
//!
//! That takes a pass over the whole file, which is made when the first such cell is met.

use std::cell::OnceCell;

use money::Number;
use platform::Result;

use super::{
    amount::{self, Mark, Value},
    date::{self, DateOrder, Moment},
};
use crate::{
    file::{Record, Source, trim},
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
}

impl Habits {
    fn note(&mut self, holds: Holds, cell: &str) {
        match holds {
            Holds::Text => {}
            Holds::Dates => {
                if let Some(Moment::Certain(_, Some(order))) = date::read(cell, None) {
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
    habits: OnceCell<Result<Vec<Habits>>>,
}

impl Survey {
    pub fn new(source: Source, options: Options) -> Self {
        Self { source, options, habits: OnceCell::new() }
    }

    /// `column` counts the kind's columns. None where the cell stays ambiguous.
    pub fn moment(&self, column: usize, moment: Moment) -> Option<i64> {
        match moment {
            Moment::Certain(seconds, _) => Some(seconds),
            Moment::Either { day_first, month_first } => match self.habits(column).order {
                Agreement::On(DateOrder::DayFirst) => Some(day_first),
                Agreement::On(DateOrder::MonthFirst) => Some(month_first),
                Agreement::Unknown | Agreement::Mixed => None,
            },
        }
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
        self.source.read(&self.options, |table| {
            let (mut habits, mut record) =
                (vec![Habits::default(); columns.len()], Record::default());
            while table.records.advance(&mut record)? {
                let places = columns.iter().zip(&table.header.positions);
                for (habits, (column, position)) in habits.iter_mut().zip(places) {
                    if let (Some(position), None) = (position, record.flaw) {
                        habits.note(column.holds, trim(record.cell(*position)));
                    }
                }
            }
            Ok(habits)
        })
    }
}
