//! Refunds of orders.

use platform::error::Refusal;
use proto::disbursement::{RefundRow, RefundRows, intake_request::Part};

use super::{Batch, Column, Holds, Warning, lacks_merchant};
use crate::{
    cell::{amount, date},
    row::Row,
};

pub const COLUMNS: &[Column] = &[
    Column::text("id"),
    Column::text("order_id"),
    Column::new("amount", Holds::Amounts),
    Column::new("created_at", Holds::Dates),
    Column::text("currency").optional(),
    Column::text("merchant_reference")
        .needed_if(|options| options.ids_per_merchant && lacks_merchant(options))
        .read_if(|options| options.ids_per_merchant),
];

#[derive(Debug, Default, PartialEq)]
pub struct Refunds(pub Vec<RefundRow>);

impl Batch for Refunds {
    fn push(&mut self, row: Row) -> Result<Vec<Warning>, Refusal> {
        let [id, order_id, amount, created_at, currency, merchant] = row.cells()?;
        let (id, order_id) = (id.needed()?.id()?, order_id.needed()?.id()?);
        let (mut amount, currencies) = row.money(amount, currency)?;
        if row.options().negative_is_refund {
            amount = amount::unsigned(amount);
        }
        let merchant = if row.options().ids_per_merchant {
            row.needed_merchant(merchant)?
        } else {
            row.merchant(merchant)?
        };
        self.0.push(RefundRow {
            line: row.record.line,
            id: id.to_owned(),
            order_id: order_id.to_owned(),
            amount: amount.to_string(),
            created_at: date::iso_date(row.moment(created_at)?),
            currencies: currencies.0.to_owned(),
            merchant_reference: merchant.to_owned(),
        });
        Ok(Vec::new())
    }
}

impl From<Refunds> for Part {
    fn from(Refunds(rows): Refunds) -> Self {
        Self::Refunds(RefundRows { rows })
    }
}
