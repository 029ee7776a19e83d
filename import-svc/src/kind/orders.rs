//! Orders. They come by the million, so a batch is kept column by column.

use foldhash::HashMap;
use platform::{error::Refusal, input::quoted};
use proto::disbursement::{OrderRows, OrderSource, intake_request::Part};

use super::{Batch, Column, Holds, Warning};
use crate::{
    cell::{date::DAY_SECONDS, sign::Currencies},
    file::Header,
    row::Row,
};

pub const COLUMNS: &[Column] = &[
    Column::text("id").optional(),
    Column::text("merchant_reference"),
    Column::new("amount", Holds::Amounts),
    Column::new("created_at", Holds::Dates),
    Column::text("currency").optional(),
];

#[derive(Debug, Default, PartialEq)]
pub struct Orders {
    pub rows: OrderRows,
    /// The indexes into `rows.sources`, by merchant reference.
    sources: HashMap<String, Vec<(Currencies, u32)>>,
}

impl Batch for Orders {
    /// Without their ids, orders that are stored with them would be paid again.
    fn check_header(header: &Header) -> Option<Warning> {
        const LIKE_AN_ID: [&str; 3] = ["orderid", "orderno", "ordernumber"];
        let has_ids = header.positions[0].is_some();
        let mut names = header.names.iter().filter(|_| !has_ids);
        let name = names.find(|name| LIKE_AN_ID.contains(&Column::key(name).as_str()))?;
        let detail = format!(
            "the column {} is ignored, so these orders have no ids, and none matches an order \
             that was stored with one. To use it, name it id",
            quoted(name)
        );
        Some(Warning { code: "ids_not_read", detail })
    }

    fn push(&mut self, row: Row) -> Result<Vec<Warning>, Refusal> {
        let [id, merchant, amount, created_at, currency] = row.cells()?;
        let (id, merchant) = (id.id()?, merchant.needed()?.id()?);
        let (amount, currencies) = row.amount(amount, currency.currencies()?)?;
        let day = row.moment(created_at)?.div_euclid(DAY_SECONDS) as i32;

        let source = self.source(merchant, row.or_stated(currencies));
        self.rows.lines.push(row.record.line);
        self.rows.ids.push_str(id);
        self.rows.id_lengths.push(id.len() as u32);
        self.rows.source_indexes.push(source);
        self.rows.amount_digits.push(amount.digits());
        self.rows.amount_scales.push(amount.scale());
        self.rows.days.push(day);
        Ok(Vec::new())
    }
}

impl Orders {
    fn source(&mut self, merchant: &str, currencies: Currencies) -> u32 {
        let mut known = self.sources.get(merchant).into_iter().flatten();
        if let Some((_, index)) = known.find(|(known, _)| *known == currencies) {
            return *index;
        }
        let index = self.rows.sources.len() as u32;
        self.sources.entry(merchant.to_owned()).or_default().push((currencies, index));
        self.rows.sources.push(OrderSource {
            merchant_reference: merchant.to_owned(),
            currencies: currencies.0.to_owned(),
        });
        index
    }
}

impl From<Orders> for Part {
    fn from(orders: Orders) -> Self {
        Self::Orders(orders.rows)
    }
}
