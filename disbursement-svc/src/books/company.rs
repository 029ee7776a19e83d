//! The company that issues the invoices.

pub mod store;

use documents::Party;
use platform::{
    Result,
    approvals::{Gate, Kind, Proposal, differences},
    audit,
    error::Refusal,
    identity::Role,
    input::{self, quoted},
};
use proto::disbursement::Company;
use serde_json::json;
use sqlx::PgPool;

use crate::{
    locks::{self, Lock},
    merchants::{
        bank_details,
        fields::{MAX_TEXT_CHARS, filled},
        identity::country_code,
    },
    rejection::invalid_field,
};

const DEFAULT_PAYMENT_DAYS: u32 = 14;
const MAX_PAYMENT_DAYS: u32 = 365;
const DEFAULT_PREFIX: &str = "INV-";
const MAX_PREFIX_CHARS: usize = 20;
const MAX_NOTE_CHARS: usize = 500;

pub async fn get(pool: &PgPool) -> Result<Company> {
    let unknown = || Refusal::not_found("no_company", "an admin has not set up the company yet");
    Ok(store::find(pool).await?.ok_or_else(unknown)?)
}

pub async fn set(pool: &PgPool, gate: &Gate, given: &Company) -> Result<Company> {
    let company = checked(given)?;
    let mut transaction = pool.begin().await?;
    locks::exclusive(&mut transaction, Lock::Invoices).await?;
    let before = store::find(&mut *transaction).await?;
    if before.as_ref() == Some(&company) {
        return Ok(company);
    }
    store::save(&mut transaction, &company).await?;
    let mut entry = audit::Entry::new("company.changed", "company").detail(company.name.clone());
    if let Some(before) = &before {
        entry = entry.before(&masked(before));
    }
    entry.after(&masked(&company)).record(&mut transaction, gate.caller()).await?;
    gate.commit(transaction, proposal(before.as_ref(), &company)).await?;
    Ok(company)
}

/// Invoices tell merchants to pay to the company's IBAN, so a new one counts as bank details.
fn proposal(before: Option<&Company>, after: &Company) -> Option<Proposal> {
    let is_new_account = after.iban.is_some() && before.is_none_or(|it| it.iban != after.iban);
    is_new_account.then(|| Proposal {
        summary: "Change the account that invoices are paid to".to_owned(),
        changes: differences("company", before, Some(after)),
        basis: json!(before),
        outdates_rivals: true,
        ..Proposal::new("company.set", Kind::BankDetails, Role::Admin, "company")
    })
}

pub fn party(company: &Company) -> Party {
    Party {
        name: company.name.clone(),
        street: Some(company.street.clone()),
        postcode: company.postcode.clone(),
        city: Some(company.city.clone()),
        country: Some(company.country.clone()),
        vat_id: company.vat_id.clone(),
        registration_number: company.registration_number.clone(),
        email: company.email.clone(),
    }
}

/// With its defaults filled in.
fn checked(given: &Company) -> Result<Company, Refusal> {
    let text = |field, text: &str, max| input::id(field, text.trim(), max).map(str::to_owned);
    let optional =
        |field, given, max| filled(given).map(|given| text(field, given, max)).transpose();
    let company = Company {
        name: text("name", &given.name, MAX_TEXT_CHARS)?,
        street: text("street", &given.street, MAX_TEXT_CHARS)?,
        postcode: optional("postcode", &given.postcode, MAX_TEXT_CHARS)?,
        city: text("city", &given.city, MAX_TEXT_CHARS)?,
        country: country(given.country.trim())?,
        vat_id: filled(&given.vat_id).map(vat_id).transpose()?,
        registration_number: optional(
            "registration_number",
            &given.registration_number,
            MAX_TEXT_CHARS,
        )?,
        email: filled(&given.email).map(input::email).transpose()?.map(str::to_owned),
        iban: filled(&given.iban).map(|iban| bank_details::iban("iban", iban)).transpose()?,
        bic: filled(&given.bic).map(|bic| bank_details::bic("bic", bic)).transpose()?,
        payment_days: Some(given.payment_days.unwrap_or(DEFAULT_PAYMENT_DAYS)),
        invoice_prefix: Some(prefix(filled(&given.invoice_prefix).unwrap_or(DEFAULT_PREFIX))?),
        exemption_reason: optional("exemption_reason", &given.exemption_reason, MAX_NOTE_CHARS)?,
        note: optional("note", &given.note, MAX_NOTE_CHARS)?,
    };
    if company.vat_id.is_none() && company.registration_number.is_none() {
        let detail = "give vat_id, or registration_number if the company has no VAT id";
        return Err(Refusal::invalid("missing_value", detail));
    }
    if company.payment_days() > MAX_PAYMENT_DAYS {
        let detail = format!("payment_days must be from 0 to {MAX_PAYMENT_DAYS}");
        return Err(invalid_field("payment_days", detail));
    }
    Ok(company)
}

fn country(text: &str) -> Result<String, Refusal> {
    let code = country_code("country", text)?;
    if !documents::is_country(&code) {
        return Err(invalid_field("country", format!("country {code} is no ISO 3166 country")));
    }
    Ok(code)
}

fn vat_id(text: &str) -> Result<String, Refusal> {
    documents::vat_id(input::id("vat_id", text, MAX_TEXT_CHARS)?).ok_or_else(|| {
        let detail = format!("vat_id {} must start with its country, as DE123456789", quoted(text));
        invalid_field("vat_id", detail)
    })
}

/// A number goes in paths, file names and bank transfers.
fn prefix(text: &str) -> Result<String, Refusal> {
    let is_fit = text.len() <= MAX_PREFIX_CHARS
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && !text.starts_with('-')
        && !text.ends_with(|letter: char| letter.is_ascii_digit());
    if !is_fit {
        let detail = format!(
            "invoice_prefix must be up to {MAX_PREFIX_CHARS} letters, digits and hyphens, with no \
             hyphen first and no digit last"
        );
        return Err(invalid_field("invoice_prefix", detail));
    }
    Ok(text.to_ascii_uppercase())
}

/// For the audit log.
fn masked(company: &Company) -> Company {
    Company { iban: company.iban.as_deref().map(bank_details::mask), ..company.clone() }
}
