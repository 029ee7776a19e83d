//! Merchants on the wire.

use platform::identity::{Caller, Role};
use proto::disbursement as wire;
use rules::contract::Contract;

use super::{Draft, Merchant, terms::Terms};

/// The fields that both requests have in one form, and then those in which they differ.
macro_rules! draft {
    ($request:ident, $($field:ident: $value:expr),+) => {
        Draft {
            reference: $request.reference,
            email: $request.email,
            currency: $request.currency,
            name: $request.name,
            iban: $request.iban,
            bic: $request.bic,
            account_number: $request.account_number,
            bank_code: $request.bank_code,
            minimum_payout: $request.minimum_payout,
            minimum_fee_mode: $request.minimum_fee_mode,
            payout_day: $request.payout_day.map(|day| day.to_string()),
            payout_delay_days: $request.payout_delay_days.map(|days| days.to_string()),
            reserve_rate: $request.reserve_rate,
            reserve_days: $request.reserve_days.map(|days| days.to_string()),
            vat_rate: $request.vat_rate,
            vat_category: $request.vat_category,
            ends_on: $request.ends_on,
            legal_name: $request.legal_name,
            street: $request.street,
            postcode: $request.postcode,
            city: $request.city,
            country: $request.country,
            vat_id: $request.vat_id,
            tax_id: $request.tax_id,
            tax_country: $request.tax_country,
            registration_number: $request.registration_number,
            date_of_birth: $request.date_of_birth,
            $($field: $value,)+
            ..Draft::default()
        }
    };
}

pub fn new_terms(request: wire::CreateMerchantRequest) -> Draft {
    draft!(
        request,
        id: request.id,
        live_on: Some(request.live_on),
        disbursement_frequency: Some(request.disbursement_frequency),
        minimum_monthly_fee: Some(request.minimum_monthly_fee)
    )
}

pub fn changed_terms(request: wire::UpdateMerchantRequest) -> Draft {
    draft!(
        request,
        live_on: request.live_on,
        disbursement_frequency: request.disbursement_frequency,
        minimum_monthly_fee: request.minimum_monthly_fee
    )
}

/// A merchant never sees the note on its own hold.
pub fn shown_to(caller: &Caller, mut merchant: Merchant) -> wire::Merchant {
    if caller.role == Role::Merchant {
        merchant.holds.hold_note = None;
    }
    merchant.into()
}

impl From<Merchant> for wire::Merchant {
    fn from(merchant: Merchant) -> Self {
        let Terms {
            reference,
            external_id,
            email,
            currency,
            contract,
            minimum_payout,
            bank,
            identity,
        } = merchant.terms;
        let Contract { schedule, minimum_fee, reserve, vat, ends_on } = contract;
        Self {
            reference,
            id: external_id,
            email,
            currency: currency.to_string(),
            live_on: schedule.live_on.to_string(),
            disbursement_frequency: schedule.frequency.to_string(),
            payout_day: schedule.payout_day(),
            payout_delay_days: schedule.delay_days,
            minimum_monthly_fee: currency.format(minimum_fee.minimum),
            minimum_fee_mode: minimum_fee.mode.to_string(),
            reserve_rate: reserve.rate.to_string(),
            reserve_days: reserve.days,
            vat_rate: vat.rate.to_string(),
            vat_category: vat.category.to_string(),
            ends_on: ends_on.map(|day| day.to_string()),
            name: bank.name,
            iban: bank.iban,
            bic: bank.bic,
            account_number: bank.account_number,
            bank_code: bank.bank_code,
            minimum_payout: minimum_payout.map(|amount| currency.format(amount)),
            legal_name: identity.legal_name,
            street: identity.street,
            postcode: identity.postcode,
            city: identity.city,
            country: identity.country,
            vat_id: identity.vat_id,
            tax_id: identity.tax_id,
            tax_country: identity.tax_country,
            registration_number: identity.registration_number,
            date_of_birth: identity.date_of_birth.map(|day| day.to_string()),
            on_hold: merchant.holds.any(),
            holds: merchant.holds.in_force().iter().map(ToString::to_string).collect(),
            hold_reason: merchant.holds.reason().map(str::to_owned),
            hold_note: merchant.holds.hold_note,
            hold_locked: merchant.holds.hold_locked,
            run_through: merchant.progress.run_through.map(|day| day.to_string()),
            debt: currency.format(merchant.progress.debt),
            import_id: merchant.import_id,
            line: merchant.line.map(i32::cast_unsigned),
            ..Default::default()
        }
    }
}
