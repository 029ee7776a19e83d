//! Stores what matching has found.

use std::mem::discriminant;

use platform::Result;
use rules::{
    matching::{Findings, Match, Step, explanation::BANK_CHARGES},
    posting::{Account, Legs, Posting, PostingKind},
};

use super::store::{self, Charge};
use crate::{
    bank::{
        Change, alerts,
        file::{self, Status},
        payment::{self, Ending, NewPayment, Via},
        settle,
    },
    journal,
};

pub async fn store(change: &mut Change<'_>, findings: Findings) -> Result<()> {
    let Findings { steps, matches, alerts, statuses, rejected_files } = findings;
    for alike in steps.chunk_by(|a, b| discriminant(a) == discriminant(b)) {
        take_steps(change, alike).await?;
    }
    if !matches.is_empty() {
        link(change, &matches).await?;
    }
    if !statuses.is_empty() {
        store::set_bank_statuses(&mut change.db, &statuses).await?;
    }
    for mut file in file::store::live_by_message_ids(&mut change.db, &rejected_files).await? {
        settle::set_status(change, &mut file, Status::Rejected).await?;
    }
    alerts::raise(change, &alerts).await
}

/// The steps are all of one kind, so they can be taken together.
async fn take_steps(change: &mut Change<'_>, steps: &[Step]) -> Result<()> {
    let (mut recovered, mut paid, mut returned, mut released) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for step in steps {
        match step {
            Step::Recover { payment, account, shares, on } => {
                let references: Vec<&str> = shares.iter().map(|it| it.reference.as_str()).collect();
                let detail =
                    format!("the bank paid {}, which no live payment had", references.join(", "));
                change.audit("payment.recovered", payment, detail);
                recovered.push(NewPayment {
                    end_to_end_id: payment.clone(),
                    account: Some(account.clone()),
                    creditor_account: None,
                    shares: shares.clone(),
                    on: *on,
                });
            }
            Step::Pay { payment, on } => paid.push((payment.as_str(), *on)),
            Step::Return { payment, reason, rejected, on } => {
                returned.push(Ending {
                    rejected: *rejected,
                    ..Ending::returned(payment.clone(), *on, reason)
                });
            }
            Step::Release { payment, on } => released.push(Ending::cancelled(payment.clone(), *on)),
        }
    }
    payment::send(change, Via::BanksWord, &recovered).await?;
    payment::take_back(change, &returned).await?;
    payment::cancel(change, &released).await?;
    if !paid.is_empty() {
        payment::store::set_executed(&mut change.db, &paid).await?;
        let ids: Vec<String> = paid.into_iter().map(|(id, _)| id.to_owned()).collect();
        payment::follow_statuses(change, &ids).await?;
    }
    Ok(())
}

async fn link(change: &mut Change<'_>, matches: &[Match]) -> Result<()> {
    let (debits, credits): (Vec<&Match>, Vec<&Match>) =
        matches.iter().partition(|one| one.amount < 0);
    store::link_debits(&mut change.db, &debits).await?;
    let charges = store::link_credits(&mut change.db, &credits).await?;
    store::reduce_open_amounts(&mut change.db, matches).await?;

    let posting = |Charge { end_to_end_id, charge, account, merchant_id, currency, booked_on }| {
        let mut legs = Legs::default();
        legs.transfer(BANK_CHARGES, (Account::Bank, ""), charge);
        Posting {
            key: format!("bank-charge:{end_to_end_id}"),
            kind: PostingKind::ReturnCharge,
            effective_date: *booked_on,
            actor: change.caller.subject.clone(),
            message: format!("Charge on the return of payment {end_to_end_id}"),
            merchant_id: Some(merchant_id),
            currency: *currency,
            legs: legs.finish(),
        }
        .through_account(Some(&account))
    };
    let postings = charges.into_iter().map(posting).collect();
    journal::enqueue(&mut change.db, postings).await
}
