//! The forms that add a merchant, and change its terms.

use platform::input::today;
use proto::disbursement::Merchant;

use crate::console::{
    form::{Form, Input},
    link,
};

const FREQUENCIES: &[(&str, &str)] =
    &[("DAILY", "Daily"), ("WEEKLY", "Weekly"), ("MONTHLY", "Monthly")];
const MINIMUM_FEE_MODES: &[(&str, &str)] = &[("record", "Invoiced"), ("deduct", "Deducted")];
const VAT_CATEGORIES: &[(&str, &str)] = &[
    ("standard", "Standard"),
    ("reverse_charge", "Reverse charge"),
    ("exempt", "Exempt"),
    ("out_of_scope", "Out of scope"),
];

pub fn new_merchant() -> Form {
    Form::new("Add a merchant", "/console/merchants".to_owned(), "Add the merchant")
        .explained("Its other terms are set on its own page.")
        .with(Input::text("Reference", "reference").hint("What its orders call it.").required())
        .with(Input::text("Email", "email"))
        .with(Input::date("Live on", "live_on").value(&today().to_string()).required())
        .with(Input::choice("Paid", "disbursement_frequency", FREQUENCIES))
        .with(Input::text("Currency", "currency").value("EUR").required())
        .with(Input::amount("Monthly minimum", "minimum_monthly_fee").value("0").required())
}

pub fn terms(merchant: &Merchant) -> Form {
    let frequency = Input::choice("Paid", "disbursement_frequency", FREQUENCIES);
    let payout_day = Input::number("Payout day", "payout_day")
        .hint("Weekly: 1 (Monday) to 7. Monthly: 1 to 31.");
    let delay = Input::number("Delay in days", "payout_delay_days").hint("0 to 90.");
    let minimum = Input::amount("Monthly minimum", "minimum_monthly_fee").on_new_row();
    let mode = Input::choice("A shortfall is", "minimum_fee_mode", MINIMUM_FEE_MODES);
    let ends_on = Input::date("Ends on", "ends_on").hint("Later orders are rejected.");
    let minimum_payout =
        Input::amount("Minimum payout", "minimum_payout").hint("Smaller sums wait for more.");
    Form::new("Change the terms", action(merchant, "terms"), "Save the terms")
        .explained("Days already run stay as they are.")
        .with(Input::hidden("currency", &merchant.currency))
        .with(frequency.value(&merchant.disbursement_frequency))
        .with(payout_day.value(&number_or_empty(merchant.payout_day)))
        .with(delay.value(&merchant.payout_delay_days.to_string()).required())
        .with(minimum.value(&merchant.minimum_monthly_fee).required())
        .with(mode.value(&merchant.minimum_fee_mode))
        .with(Input::date("Live on", "live_on").value(&merchant.live_on).required())
        .with(ends_on.value(merchant.ends_on()))
        .with(minimum_payout.value(merchant.minimum_payout()))
        .with(Input::text("Email", "email").value(&merchant.email).wide())
}

pub fn reserve(merchant: &Merchant) -> Form {
    let rate = Input::percentage("Share of gross", "reserve_rate", &merchant.reserve_rate);
    let days = Input::number("Days held", "reserve_days").hint("1 to 365.");
    Form::new("Change the reserve", action(merchant, "reserve"), "Save the reserve")
        .explained("What is held already comes back when it was going to.")
        .with(rate.hint("0 for no reserve.").required())
        .with(days.value(&number_or_empty(merchant.reserve_days)))
}

pub fn vat(merchant: &Merchant) -> Form {
    let category = Input::choice("Category", "vat_category", VAT_CATEGORIES);
    let rate = Input::percentage("Rate", "vat_rate", &merchant.vat_rate);
    Form::new("Change the VAT", action(merchant, "vat"), "Save the VAT")
        .explained("VAT is added to commission and fees, and taken from each payout.")
        .with(category.value(&merchant.vat_category))
        .with(rate.hint("0 unless the category is standard.").required())
}

/// Each detail's label, field and value.
pub fn identity_details(merchant: &Merchant) -> [(&'static str, &'static str, &str); 10] {
    [
        ("Legal name", "legal_name", merchant.legal_name()),
        ("Street", "street", merchant.street()),
        ("Postcode", "postcode", merchant.postcode()),
        ("City", "city", merchant.city()),
        ("Country", "country", merchant.country()),
        ("VAT id", "vat_id", merchant.vat_id()),
        ("Tax id", "tax_id", merchant.tax_id()),
        ("Tax country", "tax_country", merchant.tax_country()),
        ("Registration number", "registration_number", merchant.registration_number()),
        ("Date of birth", "date_of_birth", merchant.date_of_birth()),
    ]
}

pub fn identity(merchant: &Merchant) -> Form {
    let mut form =
        Form::new("Change the details", action(merchant, "identity"), "Save the details")
            .explained("A country is two letters, such as DE. An empty box clears its detail.");
    for (label, field, value) in identity_details(merchant) {
        let input = match field {
            "date_of_birth" => Input::date(label, field),
            "legal_name" | "street" => Input::text(label, field).wide(),
            _ => Input::text(label, field),
        };
        form = form.with(input.value(value));
    }
    form
}

pub fn bank_details(merchant: &Merchant) -> Form {
    let account_number = Input::text("Account number", "account_number").hint("If it has no IBAN.");
    Form::new("Change the bank details", action(merchant, "bank-details"), "Save the bank details")
        .explained("The change goes in the audit log.")
        .with(Input::text("Name on the account", "name").value(merchant.name()).wide())
        .with(Input::text("IBAN", "iban").value(merchant.iban()).wide())
        .with(Input::text("BIC (optional)", "bic").value(merchant.bic()).wide())
        .with(account_number.value(merchant.account_number()))
        .with(Input::text("Bank code", "bank_code").value(merchant.bank_code()))
}

pub fn hold(merchant: &Merchant) -> Form {
    Form::new("Hold payouts", action(merchant, "hold"), "Put on hold")
        .dangerous()
        .with(Input::hidden("on_hold", "true"))
        .with(Input::text("Reason", "hold_reason").hint("The merchant can read this.").wide())
        .with(Input::text("Note", "hold_note").hint("Only staff can read this.").wide())
}

pub fn release_reserve(merchant: &Merchant) -> Form {
    Form::new("Release the reserve", action(merchant, "release-reserve"), "Release all of it")
        .explained("All that is held now is paid on the next payout day. This cannot be undone.")
        .dangerous()
}

fn action(merchant: &Merchant, form: &str) -> String {
    format!("{}/{form}", link::merchant(&merchant.reference))
}

fn number_or_empty(number: Option<i32>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}
