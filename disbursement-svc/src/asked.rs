//! The requests that may have to wait for a second person, as they are stored meanwhile.
//! `approved.rs` does the work of each. Their JSON is stored data: add, and do not rename.

use jiff::civil::Date;
use proto::disbursement::{
    Company, CorrectionRequest, CreateAdjustmentRequest, CreateExternalPaymentRequest,
    CreateMerchantRequest, CreatePayingAccountRequest, CreatePlanRequest, ExplainBankEntryRequest,
    MatchBankEntryRequest, NewBankDetails, UpdateMerchantRequest, UpdatePayingAccountRequest,
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// `today` is the day of asking, so that a record gets the date that its approver was shown.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Asked {
    CreateMerchant(Box<CreateMerchantRequest>),
    UpdateMerchant(Box<UpdateMerchantRequest>),
    NewBankDetails(NewBankDetails),
    ReleaseReserve { reference: String },
    CreatePlan(CreatePlanRequest),
    WithdrawPlan { id: String },
    CreateAdjustment { request: CreateAdjustmentRequest, today: Date },
    ReverseAdjustment { request: CorrectionRequest, today: Date },
    ReverseRefund { request: CorrectionRequest, today: Date },
    MerchantRows(HeldRows),
    AdjustmentRows(HeldRows),
    Bank(Box<BankStep>),
    SetCompany(Box<Company>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BankStep {
    DownloadFile { id: Uuid },
    CreatePayingAccount(CreatePayingAccountRequest),
    UpdatePayingAccount(UpdatePayingAccountRequest),
    CreateExternalPayment(CreateExternalPaymentRequest),
    ReverseExternalPayment { id: Uuid },
    MatchEntry(MatchBankEntryRequest),
    ExplainEntry(ExplainBankEntryRequest),
    UnexplainEntry { id: Uuid },
}

/// The rows of a file that were not stored with the rest.
#[derive(Serialize, Deserialize)]
pub struct HeldRows {
    pub import_id: String,
    pub intake_id: i64,
    pub default_currency: String,
    pub today: Date,
    /// A `MerchantRows` or an `AdjustmentRows` message, in hexadecimal.
    pub encoded: String,
}

impl From<BankStep> for Asked {
    fn from(step: BankStep) -> Self {
        Self::Bank(Box::new(step))
    }
}
