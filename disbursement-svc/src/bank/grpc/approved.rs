//! The steps that may wait for a second person: the gate for each, and its work on approval.

use platform::{Result, approvals::Gate, identity::Caller};

use super::{
    external::instruction,
    statements::{explanation, target},
};
use crate::{
    asked::{Asked, BankStep},
    bank::{
        Bank, accounts, entries, explanations, external, file_approval, matching,
        rejection::parse_id,
    },
};

impl Bank {
    pub(super) fn gate(&self, caller: &Caller, step: BankStep) -> Result<Gate> {
        self.approvals.gate(caller, &Asked::from(step))
    }

    pub(crate) async fn take_approved_step(&self, gate: &Gate, step: BankStep) -> Result<()> {
        match step {
            BankStep::DownloadFile { id } => file_approval::approve(self, gate, id).await,
            BankStep::CreatePayingAccount(request) => {
                accounts::create(self, gate, request).await.map(drop)
            }
            BankStep::UpdatePayingAccount(request) => {
                let id = parse_id(accounts::WHAT, &request.id)?;
                accounts::update(self, gate, id, &request).await.map(drop)
            }
            BankStep::CreateExternalPayment(request) => {
                let key = Some(request.request_id.as_str());
                external::create(self, gate, key, &instruction(&request)?).await.map(drop)
            }
            BankStep::ReverseExternalPayment { id } => {
                external::reverse(self, gate, id).await.map(drop)
            }
            BankStep::MatchEntry(request) => {
                let id = parse_id(entries::WHAT, &request.id)?;
                matching::match_by_hand(self, gate, id, target(&request)?).await.map(drop)
            }
            BankStep::ExplainEntry(request) => {
                let id = parse_id(entries::WHAT, &request.id)?;
                explanations::explain(self, gate, id, explanation(&request)?).await.map(drop)
            }
            BankStep::UnexplainEntry { id } => explanations::undo(self, gate, id).await.map(drop),
        }
    }
}
