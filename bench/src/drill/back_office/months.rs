//! Closing each month and invoicing it, and the proof that each merchant is invoiced once.

use std::cell::RefCell;

use anyhow::{Result, ensure};
use jiff::{ToSpan, civil::Date};
use serde::Deserialize;
use serde_json::{Value, json};

use super::expect_events;
use crate::{
    api::{Api, cents, unless_refused},
    payouts::{self, Disbursement, LIVE_ON},
};

#[derive(Deserialize)]
struct Invoice {
    number: String,
    merchant_reference: String,
    month: String,
    net: String,
}

#[derive(Default)]
pub struct Months {
    /// As `YYYY-MM`, in order.
    closed: RefCell<Vec<String>>,
}

impl Months {
    /// The merchant with the corrections gets no legal details, so invoicing skips it.
    pub async fn set_up_invoicing(api: &Api) -> Result<Self> {
        let company = json!({
            "name": "Drill", "street": "Calle Mayor 1", "city": "Madrid", "country": "ES",
            "vat_id": "ESB12345674",
        });
        api.put("/v1/company", &company).await?;
        for reference in payouts::merchants() {
            let details = json!({
                "legal_name": reference, "street": "Calle Mayor 2", "postcode": "28013",
                "city": "Madrid", "country": "ES", "vat_rate": "0.21",
            });
            api.patch(&format!("/v1/merchants/{reference}"), &details).await?;
        }
        Ok(Self::default())
    }

    /// Stops at a month that is not ready, as when a run or its postings are held up.
    pub async fn close_those_before(&self, api: &Api, day: Date) -> Result<()> {
        loop {
            let first_day =
                LIVE_ON.checked_add(i32::try_from(self.closed.borrow().len())?.months())?;
            if first_day.last_of_month() >= day {
                return Ok(());
            }
            let month = first_day.strftime("%Y-%m").to_string();
            let closed = api.post::<Value>(&format!("/v1/periods/{month}/close"), &json!({})).await;
            if let Err(refusal) = &closed {
                ensure!(!format!("{refusal:#}").contains("verify_failed"), "{refusal:#}");
            }
            if unless_refused("month_not_ready", closed)?.is_none() {
                return Ok(());
            }
            api.post::<Value>("/v1/invoices", &json!({"month": month})).await?;
            self.closed.borrow_mut().push(month);
        }
    }

    pub async fn check(&self, api: &Api) -> Result<()> {
        let closed = self.closed.borrow().clone();
        ensure!(!closed.is_empty(), "no month was closed");
        let periods: Vec<Value> = api.list("/v1/periods").await?;
        let is_closed = |period: &&Value| period["status"] == "closed";
        let stored = periods.iter().filter(is_closed).filter_map(|period| period["month"].as_str());
        ensure!(stored.eq(&closed), "{closed:?} were closed, and the books say {periods:?}");

        let invoices: Vec<Invoice> = api.list("/v1/invoices").await?;
        let disbursements: Vec<Disbursement> = api.list("/v1/disbursements").await?;
        for month in &closed {
            for merchant in payouts::merchants() {
                check_invoice(&invoices, &disbursements, month, &merchant)?;
            }
        }
        let mut numbers: Vec<&str> = invoices.iter().map(|one| one.number.as_str()).collect();
        numbers.sort_unstable();
        let expected =
            (1..=closed.len() * payouts::merchants().count()).map(|n| format!("INV-{n:06}"));
        ensure!(expected.eq(numbers), "the invoices' numbers have a gap, or one too many");
        expect_events(api, "period.closed", closed.len()).await?;
        expect_events(api, "invoice.issued", invoices.len()).await?;
        println!(
            "{} months closed, each once. {} invoices, numbered with no gap, each for its month's \
             commission",
            closed.len(),
            invoices.len()
        );
        Ok(())
    }
}

fn check_invoice(
    invoices: &[Invoice],
    disbursements: &[Disbursement],
    month: &str,
    merchant: &str,
) -> Result<()> {
    let own = disbursements.iter().filter(|one| one.merchant_reference == merchant);
    let of_month = own.filter(|one| one.date.starts_with(month));
    let commission = of_month.map(|one| cents(&one.fees)).sum::<Result<i64>>()?;
    let issued =
        invoices.iter().filter(|it| it.merchant_reference == merchant && it.month == month);
    let invoiced = issued.map(|invoice| cents(&invoice.net)).collect::<Result<Vec<i64>>>()?;
    ensure!(
        invoiced == [commission],
        "{merchant} paid {commission} cents in {month}, and its invoices are for {invoiced:?}"
    );
    Ok(())
}
