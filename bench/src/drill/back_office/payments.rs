//! Bank files that are paid, cancelled or partly returned, and the proof that money leaves once.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{approvers::Approvers, expect_events};
use crate::{
    api::{Api, cents, unless_refused},
    bank::{self, File, Payment},
    payouts::Disbursement,
};

/// In cents. More than any drill pays out.
const OPENING_BALANCE: i64 = 1_000_000_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fate {
    Paid,
    PaidAndOneReturned,
    Cancelled,
}

/// What becomes of the files, in turn.
const FATES: [Fate; 4] = [Fate::Paid, Fate::PaidAndOneReturned, Fate::Paid, Fate::Cancelled];

#[derive(Default)]
pub struct Payments {
    files: Cell<usize>,
    returns: Cell<usize>,
    /// The sum of the statements' debits, in cents.
    debited: Cell<i64>,
    /// What each merchant has been sent and has kept, in cents.
    received: RefCell<BTreeMap<String, i64>>,
}

impl Payments {
    pub async fn pay_what_is_pending(
        &self,
        api: &Api,
        approvers: &Approvers,
        round: usize,
    ) -> Result<()> {
        let made =
            api.post_once("/v1/bank-files", &format!("file-{round}"), &bank::request()).await;
        let Some(made): Option<Value> = unless_refused("nothing_to_pay", made)? else {
            return Ok(());
        };
        let fate = FATES[self.files.replace(self.files.get() + 1) % FATES.len()];
        approvers.approve(&made).await?;
        let file = File::deserialize(&made)?;
        let path = format!("/v1/bank-files/{}", file.id);
        let xml = api.download(&format!("{path}/xml")).await?;
        let is_in_file = |payment: &Payment| xml.contains(&payment.end_to_end_id);
        ensure!(file.payments.iter().all(is_in_file), "file {} lacks a payment", file.id);
        if fate == Fate::Cancelled {
            api.post::<Value>(&format!("{path}/cancel"), &json!({"confirm": true})).await?;
            return Ok(());
        }

        file.debit_from(api, OPENING_BALANCE - self.debited.get()).await?;
        for payment in &file.payments {
            self.debited.set(self.debited.get() + cents(&payment.amount)?);
            self.note(payment, 1)?;
        }
        if fate == Fate::PaidAndOneReturned {
            let payment = file.payments.iter().cycle().nth(self.returns.get());
            self.send_back(api, payment.context("a file without payments")?).await?;
        }
        Ok(())
    }

    /// Then lifts the hold, so that the next file pays it again.
    async fn send_back(&self, api: &Api, payment: &Payment) -> Result<()> {
        let reference = payment.disbursements.first().context("a payment of nothing")?;
        let word = json!({"end_to_end_id": payment.end_to_end_id, "reason": "AC04"});
        api.post::<Value>(&format!("/v1/disbursements/{reference}/return"), &word).await?;
        self.returns.set(self.returns.get() + 1);
        self.note(payment, -1)?;
        let merchant = format!("/v1/merchants/{}", payment.merchant_reference);
        api.patch(&merchant, &json!({"on_hold": false})).await
    }

    fn note(&self, payment: &Payment, sign: i64) -> Result<()> {
        let mut received = self.received.borrow_mut();
        *received.entry(payment.merchant_reference.clone()).or_default() +=
            sign * cents(&payment.amount)?;
        Ok(())
    }

    pub async fn check(&self, api: &Api) -> Result<()> {
        let all: Vec<Disbursement> = api.list("/v1/disbursements").await?;
        let is_settled = |one: &Disbursement| ["paid", "pending"].contains(&one.status.as_str());
        ensure!(all.iter().all(is_settled), "a payout is still sent or returned");
        let mut paid = BTreeMap::<String, i64>::new();
        for one in all.iter().filter(|one| one.status == "paid") {
            *paid.entry(one.merchant_reference.clone()).or_default() += cents(&one.amount)?;
        }
        let mut received = self.received.borrow().clone();
        for sums in [&mut paid, &mut received] {
            sums.retain(|_, sum| *sum != 0);
        }
        ensure!(paid == received, "the bank paid {received:?}, and the payouts say {paid:?}");

        let (files, returns) = (self.files.get(), self.returns.get());
        let stored = api.list::<Value>("/v1/bank-files").await?.len();
        ensure!(stored == files, "{files} bank files were made, and {stored} are stored");
        let entries: Vec<Value> = api.list("/v1/bank-entries").await?;
        ensure!(entries.iter().all(|one| one["status"] == "matched"), "a debit is not matched");
        expect_events(api, "bank_file.created", files).await?;
        println!(
            "{files} bank files, {} debits and {returns} returns: each merchant's paid payouts are \
             what the bank paid it",
            entries.len()
        );
        Ok(())
    }
}
