//! A rejected row, made ready to be corrected and sent again.

use std::borrow::Cow;

use platform::spreadsheet::{guard, unguard};

use super::{Cell, Row};
use crate::{
    cell::{
        amount::{self, Value},
        date::{self, DateStyle, Moment},
        survey::DateCell,
    },
    kind::{Holds, Kind, orders},
};

/// A file with one more readable row is another file, all of whose rows `append` takes for new.
const APPEND_ADVICE: &str = ". With append=true, send only the rejected rows again: the whole \
    file would add the others twice";

impl<'a> Row<'a> {
    pub(super) fn cells_holding(self, holds: Holds) -> impl Iterator<Item = Cell<'a>> {
        let columns = self.options().kind.columns().iter().enumerate();
        let wanted = columns.filter(move |(_, column)| column.holds == holds);
        wanted.map(move |(field, _)| self.cell(field))
    }

    /// The cells for a file of rejected rows. One that was settled by the rest of its column or by
    /// an option is spelt out, since that file will have neither.
    pub fn cells_to_mend(self) -> Vec<Cow<'a, str>> {
        let mut cells: Vec<Cow<str>> = self.record.cells().map(|c| guard(unguard(c))).collect();
        if self.record.flaw.is_some() {
            return cells;
        }
        let mut replace = |field: usize, text: Option<String>| {
            if let (Some(position), Some(text)) = (self.header.mapping.positions[field], text) {
                cells[position] = guard(&text).into_owned().into();
            }
        };
        for cell in self.cells_holding(Holds::Dates) {
            replace(cell.field, self.date_spelt_out(cell));
        }
        for cell in self.cells_holding(Holds::Amounts) {
            replace(cell.field, self.amount_spelt_out(cell));
        }
        // The row stands for all the lines of its order, and must not pass for the first alone.
        if let Some(sum) = self.sum {
            let sum = sum.as_ref().ok();
            let amount = sum.map(|sum| amount::unmistakable(sum.amount));
            replace(orders::AMOUNT, Some(amount.unwrap_or_default()));
            replace(orders::REFUNDED, sum.and_then(|sum| sum.refunded).map(amount::unmistakable));
        }
        cells
    }

    fn date_spelt_out(self, cell: Cell) -> Option<String> {
        match self.date_cell(cell) {
            DateCell::AsStored => {}
            DateCell::Swapped => return Some(date::swap_day_and_month(cell.text)),
            DateCell::MaybeSwapped => return Some(date::with_open_order(cell.text)),
        }
        let style = self.date_style(cell);
        let settled = self.survey.moment(cell.field, date::read(cell.text, style)?)?;
        let any_order = DateStyle { order: None, ..style.clone() };
        let alone = date::read(cell.text, &any_order)?;
        let is_plain = matches!(alone, Moment::Certain(seconds, _) if seconds == settled);
        (!is_plain).then(|| date::iso(settled))
    }

    fn amount_spelt_out(self, cell: Cell) -> Option<String> {
        let (text, value) = (cell.text, amount::read(cell.text).ok()?.value);
        let Value::Either { as_grouped, .. } = value else { return None };
        let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
        if self.survey.number(cell.field, value, false)? == as_grouped {
            Some([&text[..end - 4], &text[end - 3..]].concat())
        } else {
            Some([&text[..end], "0", &text[end..]].concat())
        }
    }

    /// Adds the option that would settle a rejection, where only this service can know of it.
    pub fn with_advice(self, code: &str, detail: &str) -> String {
        let mut detail = detail.to_owned();
        if !detail.contains("ignore=") {
            match code {
                "currency_mismatch" => detail.extend(self.currency_advice()),
                "invalid_amount" => detail.extend(self.sign_advice()),
                _ => {}
            }
        }
        if self.options().append {
            detail.push_str(APPEND_ADVICE);
        }
        detail
    }

    fn currency_advice(self) -> Option<String> {
        if let Some((position, _)) = self.unread_currencies().next() {
            let source = format!(". The column {} names the currency", self.header.name(position));
            return Some(source + &self.currency_column_advice(position));
        }
        let has_format = |cell: Cell| !self.facts(cell).currencies.0.is_empty();
        let advice = ". The cell's format names the currency; if it means nothing, send the file \
                      with ignore=formats";
        let is_by_format = self.cells_holding(Holds::Amounts).any(has_format);
        (is_by_format && !self.options().ignores_formats()).then(|| advice.to_owned())
    }

    fn sign_advice(self) -> Option<&'static str> {
        let amount = amount::read(self.cells_holding(Holds::Amounts).next()?.text).ok()?;
        let applies = matches!(self.options().kind, Kind::Orders | Kind::Refunds)
            && amount.value.is_negative()
            && !self.options().negative_is_refund;
        applies.then_some(". If negative rows are refunds, send the file with negative=refund")
    }
}
