//! A person's word on what an entry is. What the choice does not cover stays open.

use super::{Entry, Known, entries::total};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Choice {
    /// An end-to-end id.
    Payment(String),
    /// A message id. It stands for those payments of the file that have no debit and no reject.
    File(String),
    /// Disbursements in no live payment.
    Payouts(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("there is no such payment, file or disbursement as {0:?}")]
    Unknown(String),
    #[error("{0} is of another account or currency than the entry")]
    OtherAccount(String),
    #[error("{0} is matched to another entry already")]
    AlreadyMatched(String),
    #[error("the debit is less than what it is said to have paid")]
    TooLittle,
    #[error("the file of payment {0} was never downloaded, so the bank cannot have returned it")]
    NeverSent(String),
    #[error("{0} is in another payment, which must be cancelled or returned first")]
    SentAgain(String),
    #[error("a credit is matched to the one payment that came back, by its end-to-end id")]
    NotADebit,
}

impl Known {
    /// After a refusal, the findings must not be stored.
    pub fn match_by_hand(&mut self, mut entry: Entry, choice: &Choice) -> Result<(), Unfit> {
        match choice {
            Choice::Payment(id) => self.match_payment_by_hand(&mut entry, id),
            Choice::File(_) | Choice::Payouts(_) if !entry.is_debit() => Err(Unfit::NotADebit),
            Choice::File(file) => {
                let ids = self.files.get(file).ok_or_else(|| Unfit::Unknown(file.clone()))?;
                let is_open = |id: &&String| {
                    self.payments[*id].debit.is_none() && !self.payments[*id].rejected
                };
                let open: Vec<String> = ids.iter().filter(is_open).cloned().collect();
                if open.is_empty() {
                    return Err(Unfit::AlreadyMatched(format!("each payment of {file}")));
                }
                open.iter().try_for_each(|id| self.match_payment_by_hand(&mut entry, id))
            }
            Choice::Payouts(references) => self.match_payouts_by_hand(&mut entry, references),
        }
    }

    fn match_payment_by_hand(&mut self, entry: &mut Entry, id: &str) -> Result<(), Unfit> {
        let payment = self.payments.get(id).ok_or_else(|| Unfit::Unknown(id.to_owned()))?;
        let amount = payment.amount.min(entry.open_amount.abs());
        if !payment.is_from_account_of(entry) {
            return Err(Unfit::OtherAccount(id.to_owned()));
        }
        if payment.entry_like(entry).is_some() {
            return Err(Unfit::AlreadyMatched(id.to_owned()));
        }
        if !entry.is_debit() {
            if !payment.has_left {
                return Err(Unfit::NeverSent(id.to_owned()));
            }
            let reason = entry.details.iter().find_map(|detail| detail.return_reason.clone());
            self.take_back(entry, id, amount, &reason.unwrap_or_default());
            return Ok(());
        }
        if amount < payment.amount {
            return Err(Unfit::TooLittle);
        }
        if !self.execute(id, entry.booked_on) {
            return Err(Unfit::SentAgain(format!("a disbursement of {id}")));
        }
        self.link(entry, id, amount);
        Ok(())
    }

    fn match_payouts_by_hand(
        &mut self,
        entry: &mut Entry,
        references: &[String],
    ) -> Result<(), Unfit> {
        let mut amounts = Vec::new();
        for reference in references {
            let payout = self.payouts.get(reference);
            let payout = payout.ok_or_else(|| Unfit::Unknown(reference.clone()))?;
            if payout.currency != entry.currency {
                return Err(Unfit::OtherAccount(reference.clone()));
            }
            if payout.unsent == 0 {
                return Err(Unfit::SentAgain(reference.clone()));
            }
            amounts.push((reference.clone(), payout.unsent));
        }
        amounts.sort();
        amounts.dedup();
        // A disbursement may have been paid in parts. The rest of it stays owed.
        if let [(_, amount)] = &mut amounts[..] {
            *amount = entry.open_amount.abs().min(*amount);
        }
        if total(&amounts) > entry.open_amount.abs() {
            return Err(Unfit::TooLittle);
        }
        self.recover_each(entry, &amounts);
        Ok(())
    }
}
