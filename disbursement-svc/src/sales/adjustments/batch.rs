//! Decides adjustments against the merchants, orders and adjustments that they name.

use foldhash::{HashMap, HashSet};
use jiff::civil::Date;
use money::Currency;
use platform::{Result, error::Refusal, input};
use proto::disbursement::AdjustmentRow;
use rules::{
    correction,
    item::{Kind, Sign},
};
use sqlx::PgConnection;
use strum::VariantArray;

use super::{
    Origin,
    store::{self, Adjustment},
};
use crate::{
    ids::{self, Id},
    locks::{self, Lock},
    merchants::{self, store::Brief, terms},
    rejection::{Rejection, not_one_of},
    sales::{
        Outcome, checks,
        named_orders::{self, NamedOrder, NamedOrders},
    },
};

/// Stores the rows that pass, and says what became of each. The caller holds `Lock::Corrections`,
/// and a lock that keeps merchants' currencies as they are. A file announces its own, at its end.
pub async fn take(
    transaction: &mut PgConnection,
    rows: &[AdjustmentRow],
    intake_id: Option<i64>,
    author: &str,
    today: Date,
) -> Result<Vec<Result<Outcome, Refusal>>> {
    let mut batch = Batch::load(transaction, rows, intake_id, author, today).await?;
    let outcomes = rows.iter().map(|row| batch.decide(row)).collect();
    if let Some(intake_id) = intake_id {
        store::insert_from_file(transaction, &batch.new, intake_id).await?;
        return Ok(outcomes);
    }
    let inserted = store::insert(transaction, &batch.new).await?;
    // Only a single adjustment can lose this race. The winner has committed, so the second try
    // finds it, and is a duplicate or a conflict.
    if inserted < batch.new.len() {
        let mut again = Batch::load(transaction, rows, intake_id, author, today).await?;
        return Ok(rows.iter().map(|row| again.decide(row)).collect());
    }
    let keys: Vec<&str> = batch.new.iter().map(|new| new.key.as_str()).collect();
    super::announce(transaction, &keys).await?;
    Ok(outcomes)
}

/// The records that some rows name, each by its key. A row sees the rows before it.
struct Batch<'a> {
    merchants: HashMap<String, Brief>,
    orders: NamedOrders,
    known: HashMap<String, Adjustment>,
    /// What is left to write off, by merchant. Empty unless a row is a write-off.
    debts: HashMap<i32, i64>,
    new: Vec<Adjustment>,
    author: &'a str,
    today: Date,
}

impl<'a> Batch<'a> {
    async fn load(
        transaction: &mut PgConnection,
        rows: &[AdjustmentRow],
        intake_id: Option<i64>,
        author: &'a str,
        today: Date,
    ) -> Result<Self> {
        let writes_off = rows.iter().any(|row| matches!(kind(&row.kind), Ok((Kind::WriteOff, _))));
        if writes_off {
            locks::exclusive(transaction, Lock::WriteOffs).await?;
        }
        let order_keys = ids::keys(rows.iter().map(|row| row.order_id.as_str()));
        let orders = match intake_id {
            Some(_) => named_orders::load(transaction, &order_keys).await?,
            None => named_orders::lock(transaction, &order_keys).await?,
        };

        let references = rows.iter().map(|row| &row.merchant_reference);
        let references = references.chain(orders.values().map(|order| &order.merchant_reference));
        let references: HashSet<&String> = references.collect();
        let keys: Vec<String> =
            references.into_iter().filter_map(|text| terms::key(text)).collect();
        let merchants = merchants::brief_by_keys(&mut *transaction, &keys).await?;
        let mut debts = HashMap::default();
        if writes_off {
            let ids: Vec<i32> = merchants.values().map(|merchant| merchant.id).collect();
            debts = store::debts_left(transaction, &ids).await?;
        }
        // Read after the debts, so that a repeat of a write-off is never taken for a second one.
        let own_keys = ids::keys(rows.iter().map(|row| row.id.as_str()));
        Ok(Self {
            known: store::entered_by_keys(transaction, &own_keys).await?,
            merchants,
            orders,
            debts,
            new: Vec::new(),
            author,
            today,
        })
    }

    fn decide(&mut self, row: &AdjustmentRow) -> Result<Outcome, Refusal> {
        let (adjustment, currency) = self.read(row)?;
        if let Some(known) = self.known.get(&adjustment.key) {
            let is_dated = !row.date.trim().is_empty();
            let Some(difference) = difference(known, &adjustment, is_dated, currency) else {
                return Ok(Outcome::Duplicate);
            };
            let id = adjustment.written_id;
            return Err(Rejection::Conflict { kind: "adjustment", id, difference }.into());
        }
        self.count(&adjustment, currency)?;
        self.known.insert(adjustment.key.clone(), adjustment.clone());
        self.new.push(adjustment);
        Ok(Outcome::Accepted)
    }

    /// The adjustment that a row asks for, and its merchant's currency.
    fn read(&self, row: &AdjustmentRow) -> Result<(Adjustment, Currency), Refusal> {
        let id = Id::parse("id", &row.id)?;
        let (kind, sign) = kind(&row.kind)?;
        let reason = checks::reason(&row.reason)?;
        let given_date = checks::correction_date(&row.date, self.today)?;
        let order = self.order(row)?;
        let merchant = self.merchant(row, order)?;
        let currency = merchant.currency;
        terms::check_currency(&row.currencies, currency)?;
        let amount = input::amount("amount", &row.amount, currency)?.minor();
        sign.check(kind, amount).map_err(Rejection::from)?;

        let earliest = order.map_or(self.today, |order| order.standing.day);
        let adjustment = Adjustment {
            origin: Origin::Entered,
            key: id.key.to_owned(),
            written_id: id.written.to_owned(),
            kind,
            merchant_id: merchant.id,
            order_key: order.map(|order| order.key.clone()),
            amount,
            commission_returned: 0,
            day: correction::date_of_undoing(given_date, earliest, self.today),
            reason: reason.to_owned(),
            author: self.author.to_owned(),
            line: checks::line_in_file(row.line),
            horizon: order.map_or(0, |order| order.horizon),
        };
        Ok((adjustment, currency))
    }

    fn order(&self, row: &AdjustmentRow) -> Result<Option<&NamedOrder>, Refusal> {
        if row.order_id.trim().is_empty() {
            return Ok(None);
        }
        let found = self.orders.get(Id::parse("order_id", &row.order_id)?.key);
        Ok(Some(found.ok_or_else(|| Rejection::UnknownOrder(row.order_id.clone()))?))
    }

    /// A row that names an order need not name its merchant.
    fn merchant(&self, row: &AdjustmentRow, order: Option<&NamedOrder>) -> Result<&Brief, Refusal> {
        let reference = match (row.merchant_reference.trim(), order) {
            ("", Some(order)) => &order.merchant_reference,
            (given, _) => input::id("merchant_reference", given, terms::MAX_REFERENCE_CHARS)?,
        };
        let found = terms::key(reference).and_then(|key| self.merchants.get(&key));
        let merchant = found.ok_or_else(|| Rejection::UnknownMerchant(reference.to_owned()))?;
        if order.is_some_and(|order| order.merchant_id != merchant.id) {
            return Err(Rejection::OrderOfAnother(row.order_id.clone()).into());
        }
        Ok(merchant)
    }

    /// Counts a new adjustment against the order or the debt that limits it.
    fn count(&mut self, adjustment: &Adjustment, currency: Currency) -> Result<(), Rejection> {
        let &Adjustment { kind, merchant_id, amount, day, .. } = adjustment;
        if kind == Kind::Chargeback {
            let order = adjustment.order_key.as_ref().and_then(|key| self.orders.get_mut(key));
            order.ok_or(Rejection::ChargebackWithoutOrder)?.standing.charge_back(-amount, day)?;
        }
        let debt = self.debts.entry(merchant_id).or_default();
        if kind == Kind::WriteOff {
            correction::check_write_off(amount, *debt, currency)?;
        }
        if matches!(kind, Kind::WriteOff | Kind::Repayment) {
            *debt -= amount;
        }
        Ok(())
    }
}

/// A kind that a person may enter, as typed, and the sign that its amount must have.
fn kind(text: &str) -> Result<(Kind, Sign), Refusal> {
    let with_sign = |kind: Kind| Some((kind, kind.adjustment_sign()?));
    let typed = text.trim().replace([' ', '-'], "_").parse().ok();
    typed.and_then(with_sign).ok_or_else(|| {
        let allowed = Kind::VARIANTS.iter().copied().filter_map(with_sign);
        let words: Vec<&str> = allowed.map(|(kind, _)| kind.into()).collect();
        not_one_of("kind", text, &words)
    })
}

/// How the known adjustment differs. A repeat without a date is the same on any later day.
fn difference(
    known: &Adjustment,
    given: &Adjustment,
    is_dated: bool,
    currency: Currency,
) -> Option<String> {
    if known.merchant_id != given.merchant_id {
        Some("another merchant".to_owned())
    } else if known.kind != given.kind {
        Some(format!("the kind {}", known.kind))
    } else if known.amount != given.amount {
        Some(format!("the amount {} {currency}", currency.format(known.amount)))
    } else if known.order_key != given.order_key {
        Some("another order".to_owned())
    } else if is_dated && known.day != given.day {
        Some(format!("the date {}", known.day))
    } else if known.reason != given.reason {
        Some("another reason".to_owned())
    } else {
        None
    }
}
