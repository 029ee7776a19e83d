//! Merchants: adding and changing them, and who may see which.

pub mod store;
pub mod terms;

use jiff::civil::Date;
use money::Currency;
use platform::{
    Result, audit,
    db::Sql,
    identity::{Caller, Role},
    input,
};
use proto::disbursement as wire;
use sqlx::{PgConnection, PgExecutor};

use self::terms::{BankDetails, Draft, Terms};
use crate::{
    app::App,
    lock::{self, Lock},
    rejection::Rejection,
};

const MAX_HOLD_REASON_CHARS: usize = 500;

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Merchant {
    pub id: i32,
    pub key: String,
    pub code: String,
    #[sqlx(flatten)]
    pub terms: Terms,
    pub on_hold: bool,
    pub hold_reason: Option<String>,
    #[sqlx(flatten)]
    pub position: Position,
    pub import_id: Option<String>,
    pub line: Option<i32>,
}

impl Merchant {
    /// The last day that needs no run.
    pub fn covered(&self) -> Date {
        let live_on = self.terms.live_on;
        self.position.run_through.map_or(live_on, |through| live_on.max(*through))
    }
}

/// Where runs have got to with a merchant.
#[derive(Debug, Clone, Copy, Default, sqlx::FromRow)]
pub struct Position {
    pub run_through: Option<Sql<Date>>,
    /// The first day of the last month that was assessed.
    pub assessed_through: Option<Sql<Date>>,
    pub debt: i64,
}

/// A change to a hold. What it leaves out stays as it is.
#[derive(Debug, Clone, Default)]
pub struct HoldChange {
    pub on_hold: Option<bool>,
    pub reason: Option<String>,
}

pub async fn get(database: impl PgExecutor<'_>, reference: &str) -> Result<Merchant> {
    let found = store::by_keys(database, terms::key(reference).as_slice()).await?.pop();
    Ok(found.ok_or_else(|| Rejection::UnknownMerchant(reference.to_owned()))?)
}

/// Whether the caller may read that merchant's records.
pub fn is_visible(caller: &Caller, reference: &str) -> bool {
    caller.role != Role::Merchant || terms::key(&caller.subject) == terms::key(reference)
}

/// The merchant, where the caller may know of it.
pub async fn get_visible(app: &App, caller: &Caller, reference: &str) -> Result<Merchant> {
    if !is_visible(caller, reference) {
        return Err(Rejection::UnknownMerchant(reference.to_owned()).into());
    }
    get(&app.pool, reference).await
}

/// The one merchant that a list is about: the one asked for, or else the caller's own.
pub async fn scope(app: &App, caller: &Caller, asked: Option<&str>) -> Result<Option<Merchant>> {
    let own = (caller.role == Role::Merchant).then_some(caller.subject.as_str());
    match asked.filter(|reference| !reference.is_empty()).or(own) {
        Some(reference) => get_visible(app, caller, reference).await.map(Some),
        None => Ok(None),
    }
}

pub async fn create(app: &App, caller: &Caller, draft: Draft) -> Result<Merchant> {
    let terms = draft.apply(None, Currency::EUR)?;
    let mut transaction = app.pool.begin().await?;
    // Keeps a file of merchants from replacing this one unawares.
    lock::shared(&mut transaction, Lock::Terms).await?;
    let audited = authorize(&mut transaction, caller, None, &terms).await?;
    if store::save(&mut transaction, &[(terms, None)], None, false).await? == 0 {
        return Err(Rejection::MerchantExists(draft.reference).into());
    }
    let merchant = get(&mut *transaction, &draft.reference).await?;
    audited.record(&mut transaction, caller).await?;
    transaction.commit().await?;
    Ok(merchant)
}

pub async fn update(
    app: &App,
    caller: &Caller,
    draft: Draft,
    hold: HoldChange,
) -> Result<Merchant> {
    if draft.bank != BankDetails::default() && caller.role != Role::Admin {
        return Err(Rejection::BankDetailsNeedAdmin.into());
    }
    let mut transaction = app.pool.begin().await?;
    if draft.currency.is_some() {
        lock::stop_orders(&mut transaction).await?;
    }
    let found = get(&mut *transaction, &draft.reference).await?;
    let stored = store::lock(&mut transaction, &[found.id]).await?.pop().unwrap_or(found);
    let terms = draft.apply(Some(&stored.terms), Currency::EUR)?;
    let audited = authorize(&mut transaction, caller, Some(&stored), &terms).await?;
    store::save(&mut transaction, &[(terms, None)], None, true).await?;
    change_hold(app, &mut transaction, &stored, hold).await?;
    let merchant = get(&mut *transaction, &draft.reference).await?;
    audited.record(&mut transaction, caller).await?;
    transaction.commit().await?;
    Ok(merchant)
}

async fn change_hold(
    app: &App,
    transaction: &mut PgConnection,
    stored: &Merchant,
    change: HoldChange,
) -> Result<()> {
    let on_hold = change.on_hold.unwrap_or(stored.on_hold);
    let given = change.reason.as_deref();
    let given = given.map(|text| input::text("hold_reason", text, MAX_HOLD_REASON_CHARS));
    let reason = given.transpose()?.or(stored.hold_reason.as_deref());
    let reason = reason.filter(|reason| !reason.is_empty());
    if reason.is_some() && !on_hold && change.on_hold.is_none() {
        return Err(Rejection::ReasonWithoutHold.into());
    }
    let reason = reason.filter(|_| on_hold);
    store::set_hold(transaction, stored.id, on_hold, reason).await?;
    if on_hold == stored.on_hold {
        return Ok(());
    }
    if !on_hold {
        store::release_returned(transaction, &stored.code).await?;
    }
    let kind = if on_hold { "merchant.hold_placed" } else { "merchant.hold_lifted" };
    let data = serde_json::json!({"merchant_reference": stored.terms.reference, "reason": reason});
    app.events.emit(transaction, kind, &data).await
}

/// What the audit log must be told of a change of terms.
#[must_use]
pub struct Audited(Option<(String, String)>);

impl Audited {
    /// Call it once the transaction has taken its other locks.
    pub async fn record(self, transaction: &mut PgConnection, caller: &Caller) -> Result<()> {
        let Some((reference, detail)) = self.0 else { return Ok(()) };
        audit::record(transaction, caller, "bank_details.changed", &reference, &detail).await
    }
}

/// Checks that the caller may give a merchant these terms. To change a currency, it must have
/// called `lock::stop_orders`.
pub async fn authorize(
    transaction: &mut PgConnection,
    caller: &Caller,
    stored: Option<&Merchant>,
    terms: &Terms,
) -> Result<Audited> {
    if let Some(stored) = stored
        && stored.terms.currency != terms.currency
        && store::has_amounts(transaction, stored.id).await?
    {
        return Err(Rejection::CurrencyInUse(stored.terms.currency).into());
    }
    let before = stored.map(|stored| stored.terms.bank.clone()).unwrap_or_default();
    if before == terms.bank {
        return Ok(Audited(None));
    }
    if caller.role != Role::Admin {
        return Err(Rejection::BankDetailsNeedAdmin.into());
    }
    let detail = format!("from {} to {}", before.masked(), terms.bank.masked());
    Ok(Audited(Some((terms.reference.clone(), detail))))
}

impl From<Merchant> for wire::Merchant {
    fn from(merchant: Merchant) -> Self {
        let Merchant { terms, position, .. } = merchant;
        Self {
            reference: terms.reference,
            id: terms.external_id,
            email: terms.email,
            live_on: terms.live_on.to_string(),
            disbursement_frequency: terms.frequency.as_str().to_owned(),
            minimum_monthly_fee: terms.currency.format(terms.minimum_monthly_fee),
            currency: terms.currency.to_string(),
            name: terms.bank.name,
            iban: terms.bank.iban,
            bic: terms.bank.bic,
            minimum_fee_mode: terms.minimum_fee_mode.as_str().to_owned(),
            on_hold: merchant.on_hold,
            hold_reason: merchant.hold_reason,
            run_through: position.run_through.map(|day| day.to_string()),
            debt: terms.currency.format(position.debt),
            import_id: merchant.import_id,
            line: merchant.line.map(i32::cast_unsigned),
        }
    }
}
