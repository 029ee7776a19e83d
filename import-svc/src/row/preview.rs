//! A row as it was read, for a person to check before anything is stored.

use money::Number;
use proto::imports::PreviewRow;
use rust_decimal::Decimal;

use super::{Cell, Row};
use crate::{
    cell::{date, id, sign::Currencies},
    kind::{Holds, Kind, orders},
};

const MAX_CELL_CHARS: usize = 200;

impl<'a> Row<'a> {
    /// For a row that its batch has taken.
    pub fn preview(self) -> PreviewRow {
        let options = self.options();
        let mut preview = PreviewRow { line: self.record.line, ..PreviewRow::default() };
        for (field, column) in options.kind.columns().iter().enumerate() {
            let cell = self.cell(field);
            let value = match column.holds {
                Holds::Dates => self.moment(cell).ok().map(date::iso_date),
                Holds::Amounts => self.amount_as_read(cell).map(|number| self.shown(number)),
                Holds::Text if cell.name == "merchant_reference" => {
                    self.merchant(cell).ok().map(str::to_owned)
                }
                Holds::Text => {
                    Some(id::unwrapped(cell.text).chars().take(MAX_CELL_CHARS).collect())
                }
            };
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                preview.fields.insert(cell.name.to_owned(), value);
            }
        }
        preview.read_as = match options.kind {
            Kind::Orders => orders::meaning(self).to_string(),
            kind => kind.name().trim_end_matches('s').to_owned(),
        };
        preview
    }

    fn amount_as_read(self, cell: Cell<'a>) -> Option<Number> {
        match self.sum {
            Some(Ok(sum)) if cell.field == orders::AMOUNT => Some(sum.amount),
            Some(Ok(sum)) => sum.refunded,
            _ => self.amount(cell, self.named_currencies()).ok().map(|(number, _)| number),
        }
    }

    fn named_currencies(self) -> Currencies {
        let mut cells = self.cells_holding(Holds::Text);
        let currency = cells.find(|cell| cell.name.eq_ignore_ascii_case("currency"));
        self.or_stated(currency.and_then(|cell| cell.currencies().ok()).unwrap_or_default())
    }

    fn shown(self, number: Number) -> String {
        let decimals = self.decimals(self.named_currencies());
        let decimals = decimals.max(number.scale()) as usize;
        format!("{:.decimals$}", Decimal::from(number))
    }
}
