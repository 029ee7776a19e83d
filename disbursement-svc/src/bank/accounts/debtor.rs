//! Who pays a file, and on which terms.

use bank_formats::{
    BankText, Calendar,
    pain001::{Account, Address, Party},
    sepa,
};
use money::Currency;
use uuid::Uuid;

use super::{MAX_ORGANISATION_ID_CHARS, PayingAccount, Scheme, Settings};
use crate::bank::Rejection;

#[derive(Debug, Clone)]
pub struct Debtor {
    pub paying_account_id: Option<Uuid>,
    /// What payments and statements call it.
    pub account: String,
    pub party: Party,
    pub organisation_id: Option<BankText>,
    pub currency: Currency,
    pub scheme: Scheme,
    pub service_level: Option<String>,
    pub charge_bearer: String,
    pub batch_booking: bool,
    pub maximum_payment: i64,
}

impl Debtor {
    /// For a file that names no paying account.
    pub fn sepa(party: Party) -> Self {
        Self {
            paying_account_id: None,
            account: party.account.number().to_owned(),
            party,
            organisation_id: None,
            currency: Currency::EUR,
            scheme: Scheme::Sepa,
            service_level: Some("SEPA".to_owned()),
            charge_bearer: "SLEV".to_owned(),
            // What banks do unless they are told otherwise.
            batch_booking: true,
            maximum_payment: sepa::MAX_PAYMENT,
        }
    }

    pub fn of(stored: PayingAccount) -> Result<Self, Rejection> {
        let Settings { street, postcode, city, country, .. } = &stored.settings;
        let address = Address::new(
            street.as_deref(),
            postcode.as_deref(),
            city.as_deref(),
            country.as_deref(),
        );
        let account = match stored.account_number {
            Some(number) => Account::Domestic { number, bank_code: stored.bank_code },
            None => Account::Iban(stored.account.clone()),
        };
        let settings = stored.settings;
        let name = BankText::name(&settings.name).ok_or(Rejection::UnwritableName("name"))?;
        let organisation_id =
            settings.organisation_id.and_then(|id| BankText::new(&id, MAX_ORGANISATION_ID_CHARS));
        let mut debtor = Self {
            paying_account_id: Some(stored.id),
            account: stored.account,
            organisation_id,
            currency: *stored.currency,
            scheme: stored.scheme,
            batch_booking: settings.batch_booking,
            ..Self::sepa(Party { name, address, account, bic: settings.bic })
        };
        if stored.scheme != Scheme::Sepa {
            debtor.service_level = settings.service_level;
            debtor.charge_bearer = settings.charge_bearer;
            debtor.maximum_payment = i64::MAX;
        }
        debtor.maximum_payment =
            debtor.maximum_payment.min(settings.maximum_payment.unwrap_or(i64::MAX));
        Ok(debtor)
    }

    pub fn calendar(&self) -> Calendar {
        match self.scheme {
            Scheme::Sepa => Calendar::Target,
            Scheme::Domestic | Scheme::International => Calendar::Weekdays,
        }
    }
}
