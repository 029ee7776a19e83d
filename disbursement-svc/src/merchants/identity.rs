//! Who a merchant is, for bank files, invoices and the seller report.

use jiff::civil::Date;
use platform::{
    db::Sql,
    error::Refusal,
    input::{self, quoted},
};

use super::{
    Draft,
    fields::{MAX_TEXT_CHARS, optional},
};
use crate::rejection::invalid_field;

#[derive(Debug, Clone, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct Identity {
    pub legal_name: Option<String>,
    pub street: Option<String>,
    pub postcode: Option<String>,
    pub city: Option<String>,
    /// Two upper-case letters, as is `tax_country`.
    pub country: Option<String>,
    pub vat_id: Option<String>,
    pub tax_id: Option<String>,
    pub tax_country: Option<String>,
    pub registration_number: Option<String>,
    pub date_of_birth: Option<Sql<Date>>,
}

impl Identity {
    pub(super) fn changed_by(self, draft: &Draft) -> Result<Self, Refusal> {
        let text = |field, given, stored| {
            optional(given, stored, |text| Ok(input::id(field, text, MAX_TEXT_CHARS)?.to_owned()))
        };
        let country =
            |field, given, stored| optional(given, stored, |text| country_code(field, text));
        Ok(Self {
            legal_name: text("legal_name", &draft.legal_name, self.legal_name)?,
            street: text("street", &draft.street, self.street)?,
            postcode: text("postcode", &draft.postcode, self.postcode)?,
            city: text("city", &draft.city, self.city)?,
            country: country("country", &draft.country, self.country)?,
            vat_id: text("vat_id", &draft.vat_id, self.vat_id)?,
            tax_id: text("tax_id", &draft.tax_id, self.tax_id)?,
            tax_country: country("tax_country", &draft.tax_country, self.tax_country)?,
            registration_number: text(
                "registration_number",
                &draft.registration_number,
                self.registration_number,
            )?,
            date_of_birth: optional(&draft.date_of_birth, self.date_of_birth, |text| {
                input::date_or_time("date_of_birth", text).map(Sql)
            })?,
        })
    }
}

pub fn country_code(field: &str, text: &str) -> Result<String, Refusal> {
    if text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return Ok(text.to_ascii_uppercase());
    }
    let detail = format!("{field} {} is not a code of two letters, such as DE", quoted(text));
    Err(invalid_field(field, detail))
}
