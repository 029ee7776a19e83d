//! Does the work of a request that a second person approves, by the use case that took it.

use platform::{
    Result,
    approvals::{Applier, Gate, Rejecting},
};

use crate::{
    asked::{Asked, BankStep},
    bank::{self, Bank},
    books::company,
    merchants::{self, bank_requests, holds::HoldChange},
    payouts::{balance, merchant_changes},
    sales::{adjustments, intake::held, plan_changes, reversals},
};

pub struct Approved {
    pub bank: Bank,
}

#[tonic::async_trait]
impl Applier for Approved {
    async fn apply(&self, gate: &Gate) -> Result<()> {
        let pool = &self.bank.pool;
        match gate.request::<Asked>()? {
            Asked::CreateMerchant(request) => {
                merchants::create(pool, gate, merchants::wire::new_terms(*request)).await.map(drop)
            }
            Asked::UpdateMerchant(request) => {
                let hold = HoldChange::parse(&request)?;
                let draft = merchants::wire::changed_terms(*request);
                merchant_changes::update(pool, self.bank.events, gate, &draft, &hold)
                    .await
                    .map(drop)
            }
            Asked::NewBankDetails(details) => bank_requests::apply(pool, gate, &details).await,
            Asked::ReleaseReserve { reference } => {
                balance::release_reserve(pool, gate, &reference).await
            }
            Asked::CreatePlan(request) => plan_changes::add(pool, gate, &request).await.map(drop),
            Asked::WithdrawPlan { id } => plan_changes::withdraw(pool, gate, &id).await.map(drop),
            Asked::CreateAdjustment { request, today } => {
                adjustments::create(pool, gate, request, today).await.map(drop)
            }
            Asked::ReverseAdjustment { request, today } => {
                reversals::reverse_adjustment(pool, gate, &request, today).await.map(drop)
            }
            Asked::ReverseRefund { request, today } => {
                reversals::reverse_refund(pool, gate, &request, today).await.map(drop)
            }
            Asked::MerchantRows(rows) => held::store_merchants(pool, gate, &rows).await,
            Asked::AdjustmentRows(rows) => held::store_adjustments(pool, gate, &rows).await,
            Asked::Bank(step) => self.bank.take_approved_step(gate, *step).await,
            Asked::SetCompany(given) => company::set(pool, gate, &given).await.map(drop),
        }
    }

    async fn reject(&self, rejecting: &Rejecting) -> Result<()> {
        if let Asked::Bank(step) = rejecting.request::<Asked>()?
            && let BankStep::DownloadFile { id } = *step
        {
            return bank::file_approval::reject(&self.bank, rejecting, id).await;
        }
        rejecting.commit_alone().await
    }
}
