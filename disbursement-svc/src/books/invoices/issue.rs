//! Issuing a closed month's invoices, some hundreds of merchants to a commit.

use std::{collections::BTreeMap, time::Duration};

use jiff::civil::Date;
use money::Currency;
use platform::{Error, Result, audit, error::Refusal, identity::Caller, input};
use proto::disbursement::{Company, InvoiceTotal, IssuedInvoices, SkippedInvoice};
use rules::{
    calendar,
    invoice::{self, Charges},
    vat::VatCategory,
};
use serde_json::json;
use sqlx::PgPool;
use uuid::Uuid;

use super::{
    begin_numbering,
    record::{Buyer, Frozen, Kind},
    store::{self, Charged},
    write,
};
use crate::{books::company, journal::Journal};

const MERCHANTS_PER_COMMIT: i32 = 500;
const MAX_SKIPPED_LISTED: usize = 1000;
const WAIT_WHILE_BUSY: Duration = Duration::from_millis(100);

/// What the invoices of one commit share.
struct Issuer<'a> {
    caller: &'a Caller,
    company: Company,
    period_id: i32,
    month: Date,
    today: Date,
}

pub async fn issue(
    pool: &PgPool,
    journal: &Journal,
    caller: &Caller,
    month: Date,
    dry_run: bool,
) -> Result<IssuedInvoices> {
    let name = calendar::month_name(month);
    let mut answer = IssuedInvoices { month: name.clone(), dry_run, ..IssuedInvoices::default() };
    let mut totals: BTreeMap<Currency, Totals> = BTreeMap::new();
    let mut after = 0;
    loop {
        let (mut transaction, mut sequence) = match begin_numbering(pool).await {
            // The call would be sent again, and its answer would not count what is committed.
            Err(Error::Refused(refusal)) if refusal == Refusal::busy() && answer.issued > 0 => {
                tokio::time::sleep(WAIT_WHILE_BUSY).await;
                continue;
            }
            begun => begun?,
        };
        let period_id = store::closed_period(&mut transaction, month).await?.ok_or_else(|| {
            Refusal::conflict("month_not_closed", format!("{name} is not closed; close it first"))
        })?;
        let company = company::store::find(&mut *transaction).await?.ok_or_else(|| {
            Refusal::conflict("no_company", "an admin must first set up the company that invoices")
        })?;
        let issuer = Issuer { caller, company, period_id, month, today: input::today() };
        let merchants =
            store::charged(&mut transaction, period_id, month, after, MERCHANTS_PER_COMMIT).await?;
        let Some(last) = merchants.last() else { break };
        after = last.merchant_id;

        let mut documents = Vec::new();
        for merchant in merchants {
            if merchant.has_invoice() {
                answer.already_issued += 1;
                continue;
            }
            match issuer.draw_up(&merchant, sequence + 1) {
                Ok(document) => {
                    sequence += 1;
                    totals.entry(document.currency).or_default().add(&document);
                    documents.push((document, merchant.code));
                }
                Err(skipped) => {
                    answer.skipped_count += 1;
                    if answer.skipped.len() < MAX_SKIPPED_LISTED {
                        answer.skipped.push(skipped);
                    }
                }
            }
        }
        answer.issued += documents.len() as u64;
        if dry_run || documents.is_empty() {
            continue;
        }
        let issued = write(&mut transaction, documents).await?;
        let (count, first, last) =
            (issued.len(), &issued[0].number, &issued[issued.len() - 1].number);
        audit::Entry::new("invoices.issued", &name)
            .detail(format!("{first} to {last}"))
            .after(&json!({"count": count, "first": first, "last": last}))
            .record(&mut transaction, caller)
            .await?;
        transaction.commit().await?;
        journal.wake();
    }
    answer.totals = totals.into_iter().map(|(currency, sums)| sums.show(currency)).collect();
    Ok(answer)
}

impl Issuer<'_> {
    fn draw_up(&self, merchant: &Charged, sequence: i64) -> Result<Frozen, SkippedInvoice> {
        let mut lacks = Lacks::default();
        let charges = invoice::as_invoiced(&merchant.charges, merchant.vat);
        let buyer = self.buyer(merchant, charges.as_deref().unwrap_or_default(), &mut lacks);
        if charges.is_none() {
            lacks.add("vat_rate", "is 0 under the standard category: set a rate, or vat_category");
        }
        let Some(charges) = charges.filter(|_| lacks.0.is_empty()) else {
            return Err(lacks.into_skipped(&merchant.reference));
        };

        let net: i64 = charges.iter().map(Charges::net).sum();
        let vat_of = |all: &[Charges]| all.iter().map(|charges| charges.vat).sum::<i64>();
        let is_settled = net + vat_of(&charges) == merchant.taken + merchant.paid;
        let due_on = calendar::add_days(self.today, self.company.payment_days() as i32);
        Ok(Frozen {
            id: Uuid::now_v7(),
            sequence,
            number: invoice::number(self.company.invoice_prefix(), sequence),
            kind: if net < 0 { Kind::CreditNote } else { Kind::Invoice },
            period_id: self.period_id,
            month: self.month,
            merchant_id: merchant.merchant_id,
            revision: merchant.revision + 1,
            reason: None,
            issued_on: self.today,
            issued_by: self.caller.subject.clone(),
            due_on: (!is_settled).then_some(due_on),
            currency: merchant.currency,
            seller: self.company.clone(),
            buyer,
            late_vat: vat_of(&charges) - vat_of(&merchant.charges),
            charges,
            taken: merchant.taken,
            paid_before: merchant.paid,
        })
    }

    /// It is whole only if nothing is added to `lacks`.
    fn buyer(&self, merchant: &Charged, charges: &[Charges], lacks: &mut Lacks) -> Buyer {
        let identity = &merchant.identity;
        let buyer = Buyer {
            legal_name: lacks.required("legal_name", &identity.legal_name),
            street: lacks.required("street", &identity.street),
            postcode: identity.postcode.clone(),
            city: lacks.required("city", &identity.city),
            country: lacks.required("country", &identity.country),
            vat_id: identity.vat_id.as_deref().and_then(documents::vat_id),
            registration_number: identity.registration_number.clone(),
        };
        if identity.country.as_ref().is_some_and(|code| !documents::is_country(code)) {
            lacks.add("country", "is no ISO 3166 country");
        }
        let categories = || charges.iter().map(|charges| charges.terms.category);
        let is_in_scope = categories().any(|category| category != VatCategory::OutOfScope);
        let is_reversed = categories().any(|category| category == VatCategory::ReverseCharge);
        match (&identity.vat_id, &buyer.vat_id) {
            (None, _) if is_reversed => {
                lacks.add("vat_id", "is missing, and reverse charge needs it")
            }
            (Some(_), None) if is_in_scope => {
                lacks.add("vat_id", "must start with its country, as DE123456789")
            }
            _ => {}
        }
        if is_in_scope && self.company.vat_id.is_none() {
            lacks.add("company.vat_id", "is missing");
        }
        buyer
    }
}

/// The fields that stand in an invoice's way, each with what is wrong.
#[derive(Default)]
struct Lacks(Vec<(&'static str, &'static str)>);

impl Lacks {
    fn add(&mut self, field: &'static str, fault: &'static str) {
        self.0.push((field, fault));
    }

    fn required(&mut self, field: &'static str, value: &Option<String>) -> String {
        if value.is_none() {
            self.add(field, "is missing");
        }
        value.clone().unwrap_or_default()
    }

    fn into_skipped(self, reference: &str) -> SkippedInvoice {
        let faults: Vec<_> =
            self.0.iter().map(|(field, fault)| format!("{field} {fault}")).collect();
        SkippedInvoice {
            merchant_reference: reference.to_owned(),
            fields: self.0.iter().map(|(field, _)| (*field).to_owned()).collect(),
            reason: faults.join("; "),
        }
    }
}

#[derive(Default)]
struct Totals {
    net: i128,
    vat: i128,
    due: i128,
    late_vat: i128,
}

impl Totals {
    fn add(&mut self, document: &Frozen) {
        self.net += i128::from(document.net());
        self.vat += i128::from(document.vat());
        self.due += i128::from(document.due());
        self.late_vat += i128::from(document.late_vat);
    }

    fn show(self, currency: Currency) -> InvoiceTotal {
        InvoiceTotal {
            currency: currency.to_string(),
            net: currency.format(self.net),
            vat: currency.format(self.vat),
            total: currency.format(self.net + self.vat),
            due: currency.format(self.due),
            late_vat: currency.format(self.late_vat),
        }
    }
}
