//! Adjustments: chargebacks, fees and other corrections to what a merchant is paid.

use platform::error::Refusal;
use proto::disbursement::{AdjustmentRow, AdjustmentRows, intake_request::Part};

use super::{Batch, Column, Holds, Warning, lacks_merchant};
use crate::row::Row;

pub const COLUMNS: &[Column] = &[
    Column::text("id"),
    Column::text("merchant_reference").needed_if(lacks_merchant),
    Column::text("kind"),
    Column::new("amount", Holds::Amounts),
    Column::text("reason"),
    Column::new("date", Holds::Dates).optional().or_named("created_at"),
    Column::text("order_id").optional(),
    Column::text("currency").optional(),
];

#[derive(Debug, Default, PartialEq)]
pub struct Adjustments(pub Vec<AdjustmentRow>);

impl Batch for Adjustments {
    fn push(&mut self, row: Row) -> Result<Vec<Warning>, Refusal> {
        let [id, merchant, kind, amount, reason, date, order_id, currency] = row.cells()?;
        let id = id.needed()?.id()?;
        let (amount, currencies) = row.money(amount, currency)?;
        self.0.push(AdjustmentRow {
            line: row.record.line,
            id: id.to_owned(),
            merchant_reference: row.needed_merchant(merchant)?.to_owned(),
            kind: kind.needed()?.word()?.unwrap_or_default(),
            amount: amount.to_string(),
            reason: reason.needed()?.one_line()?.unwrap_or_default(),
            date: row.optional_date(date)?.unwrap_or_default(),
            order_id: order_id.id()?.to_owned(),
            currencies: currencies.0.to_owned(),
        });
        Ok(Vec::new())
    }
}

impl From<Adjustments> for Part {
    fn from(Adjustments(rows): Adjustments) -> Self {
        Self::Adjustments(AdjustmentRows { rows })
    }
}
