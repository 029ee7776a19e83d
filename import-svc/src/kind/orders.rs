//! Orders. They come by the million, so a batch is kept column by column.

use foldhash::HashMap;
use money::Number;
use platform::{error::Refusal, input::quoted};
use proto::disbursement::{AdjustmentRow, OrderRows, OrderSource, RefundRow, intake_request::Part};

use super::{Batch, Column, Holds, Warning, lacks_merchant};
use crate::{
    cell::{
        amount,
        date::{self, DAY_SECONDS},
        id,
        sign::Currencies,
    },
    file::Header,
    options::{Effect, Lines, Options},
    row::{self, Cell, Row},
    words,
};

pub const COLUMNS: &[Column] = &[
    Column::text("id").needed_if(|options| options.lines != Lines::Each),
    Column::text("merchant_reference").needed_if(lacks_merchant),
    Column::new("amount", Holds::Amounts),
    Column::new("created_at", Holds::Dates),
    Column::text("currency").optional(),
    Column::new("refunded", Holds::Amounts).optional(),
    Column::text("order_id").optional().read_if(has_rows_that_take_back),
];
const ID: usize = 0;
const MERCHANT: usize = 1;
pub const AMOUNT: usize = 2;
pub const REFUNDED: usize = 5;

/// In `OrderRows::refunded_digits`, for an empty cell.
const NOT_SAID: i64 = -1;

fn has_rows_that_take_back(options: &Options) -> bool {
    let has_chargebacks = options.filters.iter().any(|filter| filter.effect == Effect::Chargeback);
    options.negative_is_refund || has_chargebacks
}

/// What a row in a file of orders is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Meaning {
    Order,
    Refund,
    Chargeback,
}

impl Meaning {
    fn of(row: Row, amount: Number) -> Self {
        if row.filters(Effect::Chargeback).any(|(filter, cell)| filter.matches(cell)) {
            Self::Chargeback
        } else if amount.digits() < 0 && row.options().negative_is_refund {
            Self::Refund
        } else {
            Self::Order
        }
    }
}

pub fn meaning(row: Row) -> Meaning {
    Figures::of(row).map_or(Meaning::Order, |figures| Meaning::of(row, figures.amount))
}

/// Whether `next` is a further row of the order that starts with `first`. Exports often leave the
/// merchant of such a row empty.
pub fn continues(first: Row, next: Row) -> bool {
    let [first_id, next_id] =
        [first, next].map(|row| id::identity(id::unwrapped(row.cell(ID).text)));
    let [first_merchant, next_merchant] = [first, next].map(|row| row.cell(MERCHANT).text);
    let is_same_merchant = || match (next_merchant, &next.options().merchant) {
        ("", None) => true,
        ("", Some(stated)) if !first_merchant.is_empty() => is_same(stated, first_merchant),
        _ => first_merchant == next_merchant || is_same(first_merchant, next_merchant),
    };
    !first_id.is_empty() && first_id == next_id && is_same_merchant()
}

fn is_same(reference: &str, other: &str) -> bool {
    reference.to_lowercase() == other.to_lowercase()
}

/// The money of an order, from one row or from several.
#[derive(Debug, Clone, Copy)]
pub struct Figures {
    pub amount: Number,
    currencies: Currencies,
    /// How much has been refunded so far.
    pub refunded: Option<Number>,
}

impl Figures {
    pub fn of(row: Row) -> Result<Self, Refusal> {
        let [_, _, amount, _, currency, refunded, _] = row.cells()?;
        Self::read(row, amount, currency, refunded)
    }

    fn read(row: Row, amount: Cell, currency: Cell, refunded: Cell) -> Result<Self, Refusal> {
        if let Some(sum) = row.sum {
            return sum.clone();
        }
        let (amount, currencies) = row.money(amount, currency)?;
        let mut figures = Self { amount, currencies, refunded: None };
        if !refunded.text.is_empty() && !is_flag(refunded.text) {
            // Some shops write refunds below zero.
            figures.refunded = Some(amount::unsigned(row.amount(refunded, currencies)?.0));
        }
        Ok(figures)
    }

    /// One line that cannot be added rejects the order, which must not be paid in part.
    pub fn with_line(self, row: Row) -> Result<Self, Refusal> {
        Self::of(row).and_then(|line| self.add(line)).map_err(|refusal| {
            let detail = format!("line {} of this order: {}", row.record.line, refusal.detail);
            Refusal { detail, ..refusal }
        })
    }

    fn add(self, line: Self) -> Result<Self, Refusal> {
        let add = |left, right| {
            let too_large = |cause| Refusal::invalid("invalid_amount", format!("the sum {cause}"));
            row::add(left, right).map_err(too_large)
        };
        let currencies = self.currencies.and(line.currencies).ok_or_else(|| {
            Refusal::invalid("currency_mismatch", "its currency is not that of the lines above")
        })?;
        let refunded = match (self.refunded, line.refunded) {
            (Some(so_far), Some(more)) => Some(add(so_far, more)?),
            (so_far, more) => so_far.or(more),
        };
        Ok(Self { amount: add(self.amount, line.amount)?, currencies, refunded })
    }
}

/// A column named `refunded` may hold yes or no, and not an amount.
fn is_flag(cell: &str) -> bool {
    cell.starts_with(char::is_alphabetic) && (words::says_no(cell) || words::says_yes(cell))
}

#[derive(Debug, Default, PartialEq)]
pub struct Orders {
    pub rows: OrderRows,
    /// The indexes into `rows.sources`, by merchant reference.
    sources: HashMap<String, Vec<(Currencies, u32)>>,
}

impl Batch for Orders {
    /// Without their ids, orders cannot be told from those that are stored with them.
    fn check_header(header: &Header) -> Option<Warning> {
        let unread: Vec<String> = header.unread.iter().map(|at| header.name(*at)).collect();
        let lacks_ids = header.mapping.positions[ID].is_none();
        let name = words::lookalike("id", &unread).filter(|_| lacks_ids)?;
        let detail = format!(
            "the column {} is ignored, so these orders have no ids. To use it, send the file with \
             column.id={name}",
            quoted(name)
        );
        Some(Warning { code: "ids_not_read", detail })
    }

    fn push(&mut self, row: Row) -> Result<Vec<Warning>, Refusal> {
        let [id, merchant, amount, created_at, currency, refunded, order_id] = row.cells()?;
        let (written_id, merchant) = (id.id()?, row.needed_merchant(merchant)?);
        let figures = Figures::read(row, amount, currency, refunded)?;
        let moment = row.moment(created_at)?;
        let take_back = || {
            Ok::<_, Refusal>(RefundRow {
                line: row.record.line,
                id: id.needed()?.id()?.to_owned(),
                order_id: named_order(order_id)?.to_owned(),
                amount: amount::unsigned(figures.amount).to_string(),
                created_at: date::iso_date(moment),
                currencies: figures.currencies.0.to_owned(),
                merchant_reference: merchant.to_owned(),
            })
        };
        match Meaning::of(row, figures.amount) {
            Meaning::Order => self.push_order(row, written_id, merchant, figures, moment)?,
            Meaning::Refund => self.rows.refunds.push(take_back()?),
            Meaning::Chargeback => self.rows.chargebacks.push(chargeback(take_back()?, figures)?),
        }
        Ok(refund_without_amount(refunded).into_iter().collect())
    }
}

impl Orders {
    fn push_order(
        &mut self,
        row: Row,
        id: &str,
        merchant: &str,
        figures: Figures,
        moment: i64,
    ) -> Result<(), Refusal> {
        let Figures { amount, currencies, refunded } = figures;
        if id.is_empty() && refunded.is_some_and(|refunded| refunded.digits() != 0) {
            let detail = "id is empty, and a refunded amount needs the id of its order";
            return Err(Refusal::invalid("missing_value", detail));
        }
        let source = self.source(merchant, currencies);
        self.rows.lines.push(row.record.line);
        self.rows.ids.push_str(id);
        self.rows.id_lengths.push(id.len() as u32);
        self.rows.source_indexes.push(source);
        self.rows.amount_digits.push(amount.digits());
        self.rows.amount_scales.push(amount.scale());
        self.rows.days.push(moment.div_euclid(DAY_SECONDS) as i32);
        if !row.header.unread.is_empty() {
            self.rows.unread_hashes.push(row.unread_hash());
        }
        if row.header.mapping.positions[REFUNDED].is_some() {
            self.rows.refunded_digits.push(refunded.map_or(NOT_SAID, Number::digits));
            self.rows.refunded_scales.push(refunded.map_or(0, Number::scale));
        }
        Ok(())
    }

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

fn named_order(cell: Cell<'_>) -> Result<&str, Refusal> {
    if cell.text.is_empty() {
        let detail = "the row takes money back, and order_id does not say from which order. Name \
                      that column with column.order_id=<header>";
        return Err(Refusal::invalid("missing_value", detail));
    }
    cell.id()
}

fn chargeback(row: RefundRow, figures: Figures) -> Result<AdjustmentRow, Refusal> {
    if figures.amount.digits() >= 0 {
        let detail = format!(
            "a chargeback must be below zero, and this is {}. If one was won, reverse it",
            figures.amount
        );
        return Err(Refusal::invalid("invalid_amount", detail));
    }
    Ok(AdjustmentRow {
        line: row.line,
        id: row.id,
        merchant_reference: row.merchant_reference,
        kind: "chargeback".to_owned(),
        amount: figures.amount.to_string(),
        reason: "Reported by the payment processor".to_owned(),
        date: row.created_at,
        order_id: row.order_id,
        currencies: row.currencies,
    })
}

fn refund_without_amount(refunded: Cell) -> Option<Warning> {
    if !refunded.text.starts_with(char::is_alphabetic) || !words::says_yes(refunded.text) {
        return None;
    }
    let detail = format!(
        "refunded is {}, which is no amount, so the order is taken in full. Name the column of \
         refunded amounts with column.refunded=<header>",
        quoted(refunded.text)
    );
    Some(Warning { code: "refund_not_read", detail })
}

impl From<Orders> for Part {
    fn from(orders: Orders) -> Self {
        Self::Orders(orders.rows)
    }
}
