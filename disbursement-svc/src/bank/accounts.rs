//! Paying accounts: the accounts of your own that files are paid from.

pub mod debtor;
pub mod store;

use bank_formats::{BankText, sepa};
use money::Currency;
use platform::{
    Result,
    approvals::{Gate, Kind, Proposal, differences},
    audit::Entry,
    db::Sql,
    error::Refusal,
    identity::Role,
    input,
};
use proto::disbursement::{self as wire, CreatePayingAccountRequest, UpdatePayingAccountRequest};
use serde_json::json;
use strum::{Display, EnumString, VariantNames};
use uuid::Uuid;

use super::{Bank, Change, Rejection, matching, statements};
use crate::{
    merchants::{
        bank_details,
        fields::{MAX_TEXT_CHARS, filled, optional, required},
        identity::country_code,
    },
    rejection::{invalid_field, not_one_of, word},
};

pub const WHAT: &str = "paying account";
const CHARGE_BEARERS: [&str; 4] = ["SHAR", "DEBT", "CRED", "SLEV"];
const MAX_ORGANISATION_ID_CHARS: usize = 35;
const SERVICE_LEVEL_CHARS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames, sqlx::Type)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum Scheme {
    Sepa,
    Domestic,
    International,
}

#[derive(Debug, Clone, PartialEq, Eq, sqlx::FromRow)]
pub struct PayingAccount {
    pub id: Uuid,
    pub sequence: i64,
    /// What payments and statements call it.
    pub account: String,
    pub currency: Sql<Currency>,
    pub scheme: Scheme,
    pub iban: Option<String>,
    pub account_number: Option<String>,
    pub bank_code: Option<String>,
    #[sqlx(flatten)]
    pub settings: Settings,
}

/// What can be changed later.
#[derive(Debug, Clone, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct Settings {
    pub name: String,
    pub bic: Option<String>,
    pub street: Option<String>,
    pub postcode: Option<String>,
    pub city: Option<String>,
    pub country: Option<String>,
    pub organisation_id: Option<String>,
    pub statement_account: Option<String>,
    pub service_level: Option<String>,
    pub charge_bearer: String,
    pub batch_booking: bool,
    pub maximum_payment: Option<i64>,
}

pub async fn create(
    bank: &Bank,
    gate: &Gate,
    request: CreatePayingAccountRequest,
) -> Result<PayingAccount> {
    let mut account = PayingAccount::without_settings(&request)?;
    account.settings = account.settings_changed_by(&as_change(request))?;
    let mut change = Change::begin(bank, gate.caller()).await?;
    save(&mut change, &account, Entry::new("paying_account.created", account.id)).await?;
    change.commit_through(gate, Some(proposal(None, &account))).await?;
    Ok(account)
}

pub async fn update(
    bank: &Bank,
    gate: &Gate,
    id: Uuid,
    request: &UpdatePayingAccountRequest,
) -> Result<PayingAccount> {
    let mut change = Change::begin(bank, gate.caller()).await?;
    let before = store::get(&mut change.db, id).await?;
    let account =
        PayingAccount { settings: before.settings_changed_by(request)?, ..before.clone() };
    if account != before {
        let entry = Entry::new("paying_account.changed", id).before(&before.masked());
        save(&mut change, &account, entry).await?;
        change.commit_through(gate, Some(proposal(Some(&before), &account))).await?;
    }
    Ok(account)
}

/// What a second person is shown. A new account has no id until it is approved.
fn proposal(before: Option<&PayingAccount>, after: &PayingAccount) -> Proposal {
    let values =
        |it: &PayingAccount| wire::PayingAccount { id: String::new(), ..it.clone().into() };
    let record = format!("{} {}", bank_details::mask(&after.account), after.currency);
    let (action, verb) = match before {
        Some(_) => ("paying_account.update", "Change"),
        None => ("paying_account.create", "Add"),
    };
    let subject = before.map_or_else(|| record.clone(), |before| before.id.to_string());
    let values_before = before.map(values);
    Proposal {
        summary: format!("{verb} the paying account {record}"),
        changes: differences(&record, values_before.as_ref(), Some(&values(after))),
        basis: json!(values_before),
        outdates_rivals: before.is_some(),
        ..Proposal::new(action, Kind::BankDetails, Role::Admin, subject)
    }
}

async fn save(change: &mut Change<'_>, account: &PayingAccount, entry: Entry) -> Result<()> {
    let spellings = account.spellings();
    if let Some(other) = store::other_spelled(&mut change.db, account, &spellings).await? {
        return Err(Rejection::AccountExists(other).into());
    }
    store::save(&mut change.db, account, &spellings).await?;
    statements::store::adopt(&mut change.db, account, &spellings).await?;
    matching::match_open_entries(change).await?;
    let PayingAccount { currency, scheme, settings, .. } = account;
    let number = bank_details::mask(&account.account);
    let detail = format!("{}, {number}, {currency}, {scheme}", settings.name);
    change.record(entry.detail(detail).after(&account.masked()));
    Ok(())
}

/// An account as any bank might write it, without its punctuation or a currency at its end.
pub fn spelling(written: &str, currency: &str) -> String {
    let plain: String = written.chars().filter(char::is_ascii_alphanumeric).collect();
    let plain = plain.to_ascii_uppercase();
    plain.strip_suffix(currency).unwrap_or(&plain).to_owned()
}

impl PayingAccount {
    fn without_settings(request: &CreatePayingAccountRequest) -> Result<Self> {
        let currency = input::currency("currency", &request.currency)?;
        let scheme = word("scheme", request.scheme.trim())?;
        let iban = optional(&request.iban, None, |text| bank_details::iban("iban", text))?;
        let account_number = optional(&request.account_number, None, bank_details::account_number)?;
        let bank_code = optional(&request.bank_code, None, bank_details::bank_code)?;
        let account = match (&iban, &account_number) {
            (Some(iban), None) => iban.clone(),
            (None, Some(number)) => format!("{}{number}", bank_code.as_deref().unwrap_or_default()),
            _ => return Err(Rejection::Missing("give either iban or account_number").into()),
        };
        let is_in_sepa = currency == Currency::EUR && iban.as_deref().is_some_and(sepa::reaches);
        if scheme == Scheme::Sepa && !is_in_sepa {
            let detail = "scheme sepa needs the currency EUR and an IBAN of a SEPA country";
            return Err(invalid_field("scheme", detail.to_owned()).into());
        }
        let charge_bearer = if scheme == Scheme::Sepa { "SLEV" } else { "SHAR" }.to_owned();
        Ok(Self {
            id: Uuid::now_v7(),
            sequence: 0,
            account,
            currency: Sql(currency),
            scheme,
            iban,
            account_number,
            bank_code,
            settings: Settings { charge_bearer, ..Settings::default() },
        })
    }

    fn settings_changed_by(&self, given: &UpdatePayingAccountRequest) -> Result<Settings> {
        let stored = self.settings.clone();
        let text = |field, given, stored, max_chars| {
            optional(given, stored, |text| Ok(input::id(field, text, max_chars)?.to_owned()))
        };
        let name = required("name", &given.name, Some(stored.name), |name| {
            Ok(input::id("name", name, MAX_TEXT_CHARS)?.to_owned())
        })?;
        BankText::name(&name).ok_or(Rejection::UnwritableName("name"))?;
        let maximum = |text: &str| {
            Ok(input::positive_amount("maximum_payment", text, *self.currency)?.minor())
        };
        Ok(Settings {
            name,
            bic: optional(&given.bic, stored.bic, |text| bank_details::bic("bic", text))?,
            street: text("street", &given.street, stored.street, MAX_TEXT_CHARS)?,
            postcode: text("postcode", &given.postcode, stored.postcode, MAX_TEXT_CHARS)?,
            city: text("city", &given.city, stored.city, MAX_TEXT_CHARS)?,
            country: optional(&given.country, stored.country, |text| {
                country_code("country", text)
            })?,
            organisation_id: text(
                "organisation_id",
                &given.organisation_id,
                stored.organisation_id,
                MAX_ORGANISATION_ID_CHARS,
            )?,
            statement_account: text(
                "statement_account",
                &given.statement_account,
                stored.statement_account,
                MAX_TEXT_CHARS,
            )?,
            service_level: optional(&given.service_level, stored.service_level, service_level)?,
            charge_bearer: filled(&given.charge_bearer)
                .map_or(Ok(stored.charge_bearer), charge_bearer)?,
            batch_booking: given.batch_booking.unwrap_or(stored.batch_booking),
            maximum_payment: optional(&given.maximum_payment, stored.maximum_payment, maximum)?,
        })
    }

    /// For the audit log.
    fn masked(&self) -> wire::PayingAccount {
        let mut shown = wire::PayingAccount::from(self.clone());
        for number in [&mut shown.iban, &mut shown.account_number, &mut shown.statement_account] {
            *number = number.as_deref().map(bank_details::mask);
        }
        shown
    }

    fn spellings(&self) -> Vec<String> {
        let written = [&self.account].into_iter().chain(&self.account_number);
        let written = written.chain(&self.settings.statement_account);
        written.map(|written| spelling(written, self.currency.code())).collect()
    }
}

fn service_level(text: &str) -> Result<String, Refusal> {
    if text.len() != SERVICE_LEVEL_CHARS || !text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        let detail = "service_level must be a code of four characters, such as NURG";
        return Err(invalid_field("service_level", detail.to_owned()));
    }
    Ok(text.to_ascii_uppercase())
}

fn charge_bearer(text: &str) -> Result<String, Refusal> {
    let code = text.to_ascii_uppercase();
    if !CHARGE_BEARERS.contains(&code.as_str()) {
        return Err(not_one_of("charge_bearer", text, &CHARGE_BEARERS));
    }
    Ok(code)
}

fn as_change(request: CreatePayingAccountRequest) -> UpdatePayingAccountRequest {
    UpdatePayingAccountRequest {
        id: String::new(),
        name: Some(request.name),
        bic: request.bic,
        street: request.street,
        postcode: request.postcode,
        city: request.city,
        country: request.country,
        organisation_id: request.organisation_id,
        statement_account: request.statement_account,
        service_level: request.service_level,
        charge_bearer: request.charge_bearer,
        batch_booking: request.batch_booking,
        maximum_payment: request.maximum_payment,
    }
}

impl From<PayingAccount> for wire::PayingAccount {
    fn from(account: PayingAccount) -> Self {
        let PayingAccount { currency, settings, .. } = account;
        Self {
            id: account.id.to_string(),
            currency: currency.to_string(),
            scheme: account.scheme.to_string(),
            iban: account.iban,
            account_number: account.account_number,
            bank_code: account.bank_code,
            name: settings.name,
            bic: settings.bic,
            street: settings.street,
            postcode: settings.postcode,
            city: settings.city,
            country: settings.country,
            organisation_id: settings.organisation_id,
            statement_account: settings.statement_account,
            service_level: settings.service_level,
            charge_bearer: settings.charge_bearer,
            batch_booking: settings.batch_booking,
            maximum_payment: settings.maximum_payment.map(|amount| currency.format(amount)),
        }
    }
}
