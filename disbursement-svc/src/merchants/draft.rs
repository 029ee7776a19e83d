//! Checks the terms that a request or a row gives, and lays them over the stored ones.

use money::{Currency, Rate};
use platform::{
    error::Refusal,
    input::{self, quoted},
};
use rules::{
    contract::Contract, minimum_fee::MinimumFee, reserve::Reserve, schedule::Schedule, vat::Vat,
};

use super::{
    bank_details::BankDetails,
    fields::{MAX_TEXT_CHARS, defaulted, filled, optional, required},
    terms::{MAX_REFERENCE_CHARS, Terms, check_currency},
};
use crate::{
    ids::Id,
    rejection::{Rejection, invalid_field, word},
    spellings,
};

/// Terms as text, not yet checked. A row of a file has this form, and a request is put into it.
pub type Draft = proto::disbursement::MerchantRow;

/// The terms of a new merchant, or `stored` with the draft's changes.
pub fn apply(draft: &Draft, stored: Option<&Terms>, default: Currency) -> Result<Terms, Refusal> {
    let reference = input::id("reference", draft.reference.trim(), MAX_REFERENCE_CHARS)?;
    let currency = match filled(&draft.currency) {
        Some(code) => input::currency("currency", code)?,
        None => stored.map_or(default, |stored| stored.currency),
    };
    check_currency(&draft.sign_currencies, currency)?;
    let contract = contract(draft, stored, currency)?;
    let stored_bank = stored.map(|stored| stored.bank.clone()).unwrap_or_default();
    let stored_identity = stored.map(|stored| stored.identity.clone()).unwrap_or_default();
    Ok(Terms {
        reference: stored.map_or_else(|| spellings::composed(reference), |it| it.reference.clone()),
        external_id: external_id(draft, stored.map_or("", |stored| &stored.external_id))?,
        email: match &draft.email {
            Some(email) => normal_email(email)?,
            None => stored.map(|stored| stored.email.clone()).unwrap_or_default(),
        },
        currency,
        contract,
        minimum_payout: minimum_payout(draft, stored, currency)?,
        bank: bank_details(draft).apply(stored_bank)?,
        identity: stored_identity.changed_by(draft)?,
    })
}

/// Those that the draft gives.
pub fn bank_details(draft: &Draft) -> BankDetails {
    BankDetails {
        name: draft.name.clone(),
        iban: draft.iban.clone(),
        bic: draft.bic.clone(),
        account_number: draft.account_number.clone(),
        bank_code: draft.bank_code.clone(),
    }
}

fn contract(
    draft: &Draft,
    stored: Option<&Terms>,
    currency: Currency,
) -> Result<Contract, Refusal> {
    let before = stored.map(|stored| stored.contract);
    let contract = Contract {
        minimum_fee: minimum_fee(draft, stored, currency)?,
        schedule: schedule(draft, before.map(|before| before.schedule))?,
        reserve: reserve(draft, before.map(|before| before.reserve).unwrap_or_default())?,
        vat: vat(draft, before.map(|before| before.vat).unwrap_or_default())?,
        ends_on: optional(&draft.ends_on, before.and_then(|before| before.ends_on), |text| {
            input::date_or_time("ends_on", text)
        })?,
    };
    contract.check().map_err(Rejection::from)?;
    Ok(contract)
}

fn schedule(draft: &Draft, stored: Option<Schedule>) -> Result<Schedule, Refusal> {
    const FREQUENCY: &str = "disbursement_frequency";
    let live_on = required("live_on", &draft.live_on, stored.map(|s| s.live_on), |text| {
        input::date_or_time("live_on", text)
    })?;
    let stored_frequency = stored.map(|stored| stored.frequency);
    let frequency = required(FREQUENCY, &draft.disbursement_frequency, stored_frequency, |text| {
        word(FREQUENCY, text)
    })?;
    let stored_delay = stored.map_or(0, |stored| stored.delay_days);
    let delay_days = defaulted(&draft.payout_delay_days, stored_delay, |text| {
        whole_number("payout_delay_days", text)
    })?;
    // A day of the week means nothing as a day of the month, so it goes with its frequency.
    let kept = stored.filter(|stored| stored.frequency == frequency);
    let kept_day = kept.and_then(|kept| kept.chosen_day);
    let given_day = optional(&draft.payout_day, kept_day, |text| whole_number("payout_day", text))?;

    let unchanged = Schedule { live_on, frequency, chosen_day: kept_day, delay_days };
    if kept.is_some() && given_day == unchanged.payout_day() {
        // The day in force, as an export shows it, is no change.
        return Ok(unchanged);
    }
    Ok(Schedule { chosen_day: given_day, ..unchanged })
}

fn minimum_fee(
    draft: &Draft,
    stored: Option<&Terms>,
    currency: Currency,
) -> Result<MinimumFee, Refusal> {
    const FIELD: &str = "minimum_monthly_fee";
    let before = stored.map(|stored| stored.contract.minimum_fee);
    let kept = before.map(|before| before.minimum).filter(|_| draft.minimum_monthly_fee.is_none());
    if kept.is_some_and(|kept| kept != 0) {
        check_same_currency(FIELD, stored, currency)?;
    }
    let minimum = required(FIELD, &draft.minimum_monthly_fee, kept, |text| {
        not_below_zero(FIELD, text, currency)
    })?;
    let mode = match filled(&draft.minimum_fee_mode) {
        Some(mode) => word("minimum_fee_mode", mode)?,
        None => before.unwrap_or_default().mode,
    };
    Ok(MinimumFee { minimum, mode })
}

fn minimum_payout(
    draft: &Draft,
    stored: Option<&Terms>,
    currency: Currency,
) -> Result<Option<i64>, Refusal> {
    const FIELD: &str = "minimum_payout";
    let kept = stored.and_then(|stored| stored.minimum_payout);
    if kept.is_some() && draft.minimum_payout.is_none() {
        check_same_currency(FIELD, stored, currency)?;
    }
    let minimum =
        optional(&draft.minimum_payout, kept, |text| not_below_zero(FIELD, text, currency))?;
    Ok(minimum.filter(|&minimum| minimum > 0))
}

/// A stored amount means nothing in another currency.
fn check_same_currency(
    field: &str,
    stored: Option<&Terms>,
    currency: Currency,
) -> Result<(), Refusal> {
    if stored.is_some_and(|stored| stored.currency != currency) {
        let detail = format!("the currency changes, so give {field} in {currency} too");
        return Err(Refusal::invalid("missing_value", detail));
    }
    Ok(())
}

fn not_below_zero(field: &str, text: &str, currency: Currency) -> Result<i64, Refusal> {
    let amount = input::amount(field, text, currency)?;
    if amount.minor() < 0 {
        let detail = format!("{field} must not be below zero, and is {amount}");
        return Err(Refusal::invalid("invalid_amount", detail));
    }
    Ok(amount.minor())
}

fn reserve(draft: &Draft, stored: Reserve) -> Result<Reserve, Refusal> {
    Ok(Reserve {
        rate: defaulted(&draft.reserve_rate, stored.rate, |text| rate("reserve_rate", text))?,
        days: optional(&draft.reserve_days, stored.days, |text| {
            whole_number("reserve_days", text)
        })?,
    })
}

fn vat(draft: &Draft, stored: Vat) -> Result<Vat, Refusal> {
    Ok(Vat {
        rate: defaulted(&draft.vat_rate, stored.rate, |text| rate("vat_rate", text))?,
        category: defaulted(&draft.vat_category, stored.category, |text| {
            word("vat_category", text)
        })?,
    })
}

/// An id that has only lost its leading zeros stays as it was first written.
fn external_id(draft: &Draft, stored: &str) -> Result<String, Refusal> {
    match filled(&draft.id) {
        Some(id) if Id::stored(id).key != Id::stored(stored).key => {
            Ok(input::id("id", id, MAX_TEXT_CHARS)?.to_owned())
        }
        _ => Ok(stored.to_owned()),
    }
}

fn normal_email(email: &str) -> Result<String, Refusal> {
    let parts = input::email(email.trim())?.split_once('@');
    Ok(parts.map(|(name, domain)| format!("{name}@{}", domain.to_lowercase())).unwrap_or_default())
}

fn whole_number(field: &str, text: &str) -> Result<i32, Refusal> {
    text.parse().map_err(|_| {
        invalid_field(field, format!("{field} {} is not a whole number", quoted(text)))
    })
}

fn rate(field: &str, text: &str) -> Result<Rate, Refusal> {
    text.parse().map_err(|error| invalid_field(field, format!("{field} {} {error}", quoted(text))))
}
