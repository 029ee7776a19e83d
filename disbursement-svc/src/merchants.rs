//! Merchants: adding and changing them, and who may see which.

mod audited;
pub mod bank_details;
pub mod bank_requests;
pub mod draft;
pub mod email_setters;
pub mod fields;
pub mod holds;
pub mod identity;
mod notices;
pub mod proposal;
pub mod store;
pub mod terms;
pub mod wire;

pub use audited::Audited;
pub use draft::Draft;
use foldhash::HashMap;
use jiff::civil::Date;
use money::Currency;
use platform::{
    Result,
    approvals::Gate,
    audit::Entry,
    identity::{Caller, Role},
};
use rules::settlement::Progress;
use sqlx::{PgConnection, PgExecutor, PgPool};

use self::{bank_details::BankDetails, holds::Holds, store::Change, terms::Terms};
use crate::{
    locks::{self, Lock},
    rejection::Rejection,
    spellings,
};

#[derive(Debug, Clone)]
pub struct Merchant {
    pub id: i32,
    pub key: String,
    pub code: String,
    pub terms: Terms,
    pub holds: Holds,
    pub progress: Progress,
    pub import_id: Option<String>,
    pub line: Option<i32>,
}

impl Merchant {
    /// The last day that needs no run.
    pub fn covered(&self) -> Date {
        self.progress.covered(&self.terms.contract)
    }
}

pub async fn get(database: impl PgExecutor<'_>, reference: &str) -> Result<Merchant> {
    let found = by_keys(database, terms::key(reference).as_slice()).await?.into_values().next();
    Ok(found.ok_or_else(|| Rejection::UnknownMerchant(reference.to_owned()))?)
}

/// The merchant that each key names, in either form of its accents.
pub async fn by_keys(
    database: impl PgExecutor<'_>,
    keys: &[String],
) -> Result<HashMap<String, Merchant>> {
    let stored = store::by_keys(database, &all_forms(keys)).await?;
    Ok(named_by(keys, &stored, |merchant| &merchant.key))
}

/// As `by_keys`, for when the terms are not needed.
pub async fn brief_by_keys(
    database: impl PgExecutor<'_>,
    keys: &[String],
) -> Result<HashMap<String, store::Brief>> {
    let stored = store::brief_by_keys(database, &all_forms(keys)).await?;
    Ok(named_by(keys, &stored, |merchant| &merchant.key))
}

fn all_forms(keys: &[String]) -> Vec<String> {
    keys.iter().flat_map(|key| spellings::forms(key)).collect()
}

fn named_by<T: Clone>(keys: &[String], stored: &[T], key: fn(&T) -> &String) -> HashMap<String, T> {
    let stored: HashMap<&str, &T> = stored.iter().map(|one| (key(one).as_str(), one)).collect();
    let named = |key: &String| {
        let found = spellings::forms(key).iter().find_map(|form| stored.get(form.as_str()))?;
        Some((key.clone(), T::clone(found)))
    };
    keys.iter().filter_map(named).collect()
}

/// The merchant as it stands once no run or other change has it.
pub async fn lock(transaction: &mut PgConnection, reference: &str) -> Result<Merchant> {
    let found = get(&mut *transaction, reference).await?;
    store::lock_one(transaction, found.id).await?;
    Ok(store::by_ids(transaction, &[found.id]).await?.pop().unwrap_or(found))
}

/// Whether the caller may read that merchant's records.
pub fn is_visible(caller: &Caller, reference: &str) -> bool {
    let key = |reference| terms::key(&spellings::composed(reference));
    caller.role != Role::Merchant || key(&caller.subject) == key(reference)
}

/// The merchant, where the caller may know of it.
pub async fn get_visible(
    database: impl PgExecutor<'_>,
    caller: &Caller,
    reference: &str,
) -> Result<Merchant> {
    if !is_visible(caller, reference) {
        return Err(Rejection::UnknownMerchant(reference.to_owned()).into());
    }
    get(database, reference).await
}

/// The one merchant that a list is about: the one asked for, or else the caller's own.
pub async fn scope(
    pool: &PgPool,
    caller: &Caller,
    asked: Option<&str>,
) -> Result<Option<Merchant>> {
    let own = (caller.role == Role::Merchant).then_some(caller.subject.as_str());
    match asked.filter(|reference| !reference.is_empty()).or(own) {
        Some(reference) => get_visible(pool, caller, reference).await.map(Some),
        None => Ok(None),
    }
}

pub async fn create(pool: &PgPool, gate: &Gate, draft: Draft) -> Result<Merchant> {
    let caller = gate.caller();
    let terms = draft::apply(&draft, None, Currency::EUR)?;
    let mut transaction = pool.begin().await?;
    // Keeps a file of merchants from replacing this one unawares.
    locks::shared(&mut transaction, Lock::Contracts).await?;
    let audited = authorize(&mut transaction, caller, None, &terms).await?;
    let known = by_keys(&mut *transaction, terms::key(&draft.reference).as_slice()).await?;
    if !known.is_empty() || !store::insert(&mut transaction, terms).await? {
        return Err(Rejection::MerchantExists(draft.reference).into());
    }
    let merchant = get(&mut *transaction, &draft.reference).await?;
    let entry = Entry::new("merchant.created", &merchant.terms.reference);
    let entry = entry.after(&merchant.terms.audited_values(|_| true));
    entry.record(&mut transaction, caller).await?;
    audited.record(&mut transaction, caller).await?;
    gate.commit(transaction, Some(proposal::of_new(&merchant.terms))).await?;
    Ok(merchant)
}

/// Gives the merchant as it was, and leaves it locked. With `frees_returns`, no bank file or
/// statement changes until the commit either.
pub async fn change_terms(
    transaction: &mut PgConnection,
    caller: &Caller,
    draft: &Draft,
    frees_returns: bool,
) -> Result<(Merchant, Audited)> {
    if draft::bank_details(draft) != BankDetails::default() && caller.role != Role::Admin {
        return Err(Rejection::BankDetailsNeedAdmin.into());
    }
    if draft.currency.is_some() {
        locks::stop_orders(transaction).await?;
    }
    if frees_returns {
        locks::shared(transaction, Lock::Bank).await?;
    }
    let stored = lock(transaction, &draft.reference).await?;
    let terms = draft::apply(draft, Some(&stored.terms), Currency::EUR)?;
    let audited = authorize(transaction, caller, Some(&stored), &terms).await?;
    store::save(transaction, &[Change { terms, line: None }], None).await?;
    Ok((stored, audited))
}

/// Checks that the caller may give a merchant these terms. To change a currency, it must have
/// called `locks::stop_orders`.
pub async fn authorize(
    transaction: &mut PgConnection,
    caller: &Caller,
    stored: Option<&Merchant>,
    terms: &Terms,
) -> Result<Audited> {
    if let Some(Merchant { id, terms: before, .. }) = stored
        && before.currency != terms.currency
        && store::has_amounts(transaction, *id).await?
    {
        return Err(Rejection::CurrencyInUse(before.currency).into());
    }
    let bank_before = stored.map(|stored| stored.terms.bank.clone()).unwrap_or_default();
    if bank_before != terms.bank && caller.role != Role::Admin {
        return Err(Rejection::BankDetailsNeedAdmin.into());
    }
    Ok(Audited::of(caller, stored.map(|stored| &stored.terms), terms))
}
