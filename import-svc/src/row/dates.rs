//! A row's dates.

use std::borrow::Cow;

use money::Number;
use platform::error::Refusal;

use super::{BadCell, Cell, Row};
use crate::{
    cell::{
        date::{self, DateStyle, Moment},
        survey::DateCell,
    },
    file::Stored,
};

impl<'a> Row<'a> {
    /// Seconds since 1970.
    pub fn moment(self, cell: Cell<'a>) -> Result<i64, Refusal> {
        let mut text = self.with_time(cell.needed()?);
        match self.date_cell(cell) {
            DateCell::AsStored => {}
            DateCell::MaybeSwapped => return Err(cell.bad(BadCell::MaybeSwapped)),
            DateCell::Swapped => text = date::swap_day_and_month(&text).into(),
        }
        let Some(moment) = date::read(&text, self.date_style(cell)) else {
            return Err(self.fault(cell, &text).refusal(cell.name, &text));
        };
        match moment {
            Moment::Certain(seconds, _) => Ok(seconds),
            Moment::Either { day_first, month_first } => {
                self.survey.moment(cell.field, moment).ok_or_else(|| {
                    cell.bad(BadCell::AmbiguousDate(date::iso(day_first), date::iso(month_first)))
                })
            }
        }
    }

    /// The UTC date as `YYYY-MM-DD`, or nothing for an empty cell.
    pub fn optional_date(self, cell: Cell<'a>) -> Result<Option<String>, Refusal> {
        if cell.text.is_empty() {
            return cell.optional();
        }
        Ok(Some(date::iso_date(self.moment(cell)?)))
    }

    /// Whether a workbook's date cell can be taken at its word.
    pub(super) fn date_cell(self, cell: Cell) -> DateCell {
        if self.facts(cell).stored == Stored::Date && date::can_be_swapped(cell.text) {
            self.survey.date_cell(cell.field)
        } else {
            DateCell::AsStored
        }
    }

    /// A header that says UTC knows better than an option about the whole file.
    pub(super) fn date_style(self, cell: Cell) -> &'a DateStyle {
        if self.header.says_utc[cell.field] {
            &self.survey.dates_in_utc
        } else {
            &self.options().dates
        }
    }

    /// The cell, and then the columns that hold its time and zone.
    fn with_time(self, cell: Cell<'a>) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(cell.text);
        for &position in &self.header.mapping.continuations[cell.field] {
            let part = self.text_at(position);
            let is_workbook_time = self.record.facts(position).stored == Stored::Date;
            let time = if is_workbook_time { date::time_of_cell(part) } else { None };
            text = format!("{text} {}", time.as_deref().unwrap_or(part)).trim().to_owned().into();
        }
        text
    }

    #[cold]
    fn fault(self, cell: Cell, text: &str) -> BadCell {
        let any_order = DateStyle { order: None, ..self.date_style(cell).clone() };
        if date::read(text, &any_order).is_some() {
            BadCell::AgainstOrder
        } else if cell.text.parse::<Number>().is_ok() {
            BadCell::NumberForDate
        } else if date::has_bad_time(text, &any_order) {
            BadCell::NoTime
        } else {
            BadCell::NoDate
        }
    }
}
