//! Merchants that are paid out.

use platform::{error::Refusal, input};
use proto::disbursement::{MerchantRow, MerchantRows, intake_request::Part};

use super::{Batch, Column, Holds, Warning};
use crate::{
    cell::{amount, email},
    options::Options,
    row::{Cell, Row},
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
    Column::text("payout_day").optional(),
    Column::text("payout_delay_days").optional(),
    Column::text("reserve_rate").optional(),
    Column::text("reserve_days").optional(),
    Column::text("vat_rate").optional(),
    Column::text("vat_category").optional(),
    Column::new("ends_on", Holds::Dates).optional(),
    Column::text("legal_name").optional(),
    Column::text("street").optional(),
    Column::text("postcode").optional(),
    Column::text("city").optional(),
    Column::text("country").optional(),
    Column::text("vat_id").optional(),
    Column::text("tax_id").optional(),
    Column::text("tax_country").optional(),
    Column::text("registration_number").optional(),
    Column::new("date_of_birth", Holds::Dates).optional(),
    Column::text("account_number").optional(),
    Column::text("bank_code").optional(),
    Column::new("minimum_payout", Holds::Amounts).optional(),
];

/// An update needs only the columns that it changes.
fn creates(options: &Options) -> bool {
    !options.update
}

#[derive(Debug, Default, PartialEq)]
pub struct Merchants(pub Vec<MerchantRow>);

impl Batch for Merchants {
    fn push(&mut self, row: Row) -> Result<Vec<Warning>, Refusal> {
        #[rustfmt::skip]
        let [
            id, reference, email, live_on, frequency, fee, currency, name, iban, bic, mode,
            payout_day, payout_delay_days, reserve_rate, reserve_days, vat_rate, vat_category,
            ends_on, legal_name, street, postcode, city, country, vat_id, tax_id, tax_country,
            registration_number, date_of_birth, account_number, bank_code, minimum_payout,
        ] = row.cells()?;
        let named = currency.currencies()?;
        let mut merchant = MerchantRow {
            line: row.record.line,
            reference: reference.needed()?.id()?.to_owned(),
            id: optional_id(id)?,
            email: None,
            live_on: row.optional_date(live_on)?,
            disbursement_frequency: frequency.optional()?.map(|text| text.to_uppercase()),
            minimum_monthly_fee: fee.optional()?,
            currency: named.only().map(|only| only.to_string()).or(currency.optional()?),
            name: name.one_line()?,
            iban: iban.optional()?,
            bic: bic.optional()?,
            minimum_fee_mode: mode.word()?,
            sign_currencies: String::new(),
            payout_day: payout_day.optional()?,
            payout_delay_days: payout_delay_days.optional()?,
            reserve_rate: fraction(reserve_rate)?,
            reserve_days: reserve_days.optional()?,
            vat_rate: fraction(vat_rate)?,
            vat_category: vat_category.word()?,
            ends_on: row.optional_date(ends_on)?,
            legal_name: legal_name.one_line()?,
            street: street.one_line()?,
            postcode: postcode.optional()?,
            city: city.one_line()?,
            country: country.optional()?,
            vat_id: vat_id.optional()?,
            tax_id: tax_id.optional()?,
            tax_country: tax_country.optional()?,
            registration_number: registration_number.optional()?,
            date_of_birth: row.optional_date(date_of_birth)?,
            account_number: optional_id(account_number)?,
            bank_code: bank_code.optional()?,
            minimum_payout: minimum_payout.optional()?,
        };
        let mut allowed = named;
        for (cell, field) in [
            (fee, &mut merchant.minimum_monthly_fee),
            (minimum_payout, &mut merchant.minimum_payout),
        ] {
            if !cell.text.is_empty() {
                let number;
                (number, allowed) = row.amount(cell, allowed)?;
                *field = Some(number.to_string());
                merchant.sign_currencies = allowed.0.to_owned();
            }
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

fn optional_id(cell: Cell) -> Result<Option<String>, Refusal> {
    Ok(cell.written.and(Some(cell.id()?.to_owned())))
}

/// Any other text is passed on, to be refused with the rule that it breaks.
fn fraction(cell: Cell) -> Result<Option<String>, Refusal> {
    let plain = |text: String| amount::fraction(&text).map_or(text, |number| number.to_string());
    Ok(cell.optional()?.map(plain))
}

impl From<Merchants> for Part {
    fn from(Merchants(rows): Merchants) -> Self {
        Self::Merchants(MerchantRows { rows })
    }
}
