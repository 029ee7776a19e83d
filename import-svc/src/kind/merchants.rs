//! Merchants that are paid out.

use platform::{error::Refusal, input};
use proto::disbursement::{MerchantRow, MerchantRows, intake_request::Part};

use super::{Batch, Column, Holds, Warning};
use crate::{
    cell::{date, email, sign::Currencies},
    options::Options,
    row::Row,
};

pub const COLUMNS: &[Column] = &[
    Column::text("id").optional(),
    Column::text("reference"),
    Column::text("email").needed_if(creates),
    Column::new("live_on", Holds::Dates).needed_if(creates),
    Column::text("disbursement_frequency").needed_if(creates),
    Column::new("minimum_monthly_fee", Holds::Amounts).needed_if(creates),
    Column::text("currency").optional(),
    Column::text("name").optional(),
    Column::text("iban").optional(),
    Column::text("bic").optional(),
    Column::text("minimum_fee_mode").optional(),
];

/// An update needs only the columns that it changes.
fn creates(options: &Options) -> bool {
    !options.update
}

#[derive(Debug, Default, PartialEq)]
pub struct Merchants(pub Vec<MerchantRow>);

impl Batch for Merchants {
    fn push(&mut self, row: Row) -> Result<Vec<Warning>, Refusal> {
        let [id, reference, email, live_on, frequency, fee, currency, name, iban, bic, mode] =
            row.cells()?;
        let named = currency.currencies()?;
        let mut merchant = MerchantRow {
            line: row.record.line,
            reference: reference.needed()?.id()?.to_owned(),
            id: id.written.and(Some(id.id()?.to_owned())),
            email: None,
            live_on: live_on.optional(),
            disbursement_frequency: frequency.optional().map(|text| text.to_uppercase()),
            minimum_monthly_fee: fee.optional(),
            currency: named.only().map(|only| only.to_string()).or_else(|| currency.optional()),
            // Pasted names bring line breaks and no-break spaces along.
            name: name
                .optional()
                .map(|name| name.replace("\r\n", " ").replace(char::is_whitespace, " ")),
            iban: iban.optional(),
            bic: bic.optional(),
            minimum_fee_mode: mode.optional().map(|text| text.to_lowercase()),
            sign_currencies: String::new(),
        };
        if !live_on.text.is_empty() {
            merchant.live_on = Some(date::iso_date(row.moment(live_on)?));
        }
        if !fee.text.is_empty() {
            let (number, Currencies(allowed)) = row.amount(fee, named)?;
            merchant.minimum_monthly_fee = Some(number.to_string());
            merchant.sign_currencies = allowed.to_owned();
        }
        let mut changes = Vec::new();
        if let Some(written) = email.written {
            let address;
            (address, changes) = email::clean(platform::spreadsheet::unguard(written));
            merchant.email = Some(input::email(&address)?.to_owned());
        }
        self.0.push(merchant);
        Ok(changes.into_iter().map(|detail| Warning { code: "email_cleaned", detail }).collect())
    }
}

impl From<Merchants> for Part {
    fn from(Merchants(rows): Merchants) -> Self {
        Self::Merchants(MerchantRows { rows })
    }
}
