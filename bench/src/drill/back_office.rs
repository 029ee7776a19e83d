//! A back office's round of work, over and over: corrections, a bank file and its statement, and
//! the month's close and invoices. Adjustments and bank files need a second person.

mod approvers;
mod corrections;
mod months;
mod payments;

use std::cell::Cell;

use anyhow::{Result, ensure};
use serde_json::Value;

use self::{approvers::Approvers, corrections::Corrections, months::Months, payments::Payments};
use crate::{api::Api, payouts::Payouts};

/// The stack's settings that this work needs.
pub const SETTINGS: [(&str, &str); 1] = [("REMIT_APPROVALS", "adjustments,bank_files")];

pub struct BackOffice {
    rounds: Cell<usize>,
    approvers: Approvers,
    corrections: Corrections,
    payments: Payments,
    months: Months,
}

impl BackOffice {
    pub async fn prepare(api: &Api) -> Result<Self> {
        Ok(Self {
            rounds: Cell::new(0),
            approvers: Approvers::make_keys(api).await?,
            corrections: Corrections::add_merchant(api).await?,
            payments: Payments::default(),
            months: Months::set_up_invoicing(api).await?,
        })
    }

    pub async fn work_one_round(&self, api: &Api, payouts: &Payouts) -> Result<()> {
        let round = self.rounds.replace(self.rounds.get() + 1);
        self.corrections.make_some(api, &self.approvers, round, payouts.next_day()?).await?;
        self.payments.pay_what_is_pending(api, &self.approvers, round).await?;
        self.months.close_those_before(api, payouts.next_day()?).await
    }

    /// Call it once every order has been run and posted. It first closes the months that are left.
    pub async fn check(&self, api: &Api, payouts: &Payouts) -> Result<()> {
        self.months.close_those_before(api, payouts.next_day()?).await?;
        self.corrections.check(api).await?;
        self.payments.check(api).await?;
        self.months.check(api).await?;
        self.approvers.check(api).await?;
        let verification = api.verify().await?;
        ensure!(verification.ok, "verify failed: {:?}", verification.failed_checks());
        Ok(())
    }
}

/// Work that was done once must have told of itself once.
async fn expect_events(api: &Api, kind: &str, expected: usize) -> Result<()> {
    let stored = api.list::<Value>(&format!("/v1/events?type={kind}")).await?.len();
    ensure!(stored == expected, "there are {stored} {kind} events, and not {expected}");
    Ok(())
}
