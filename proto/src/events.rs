//! The types of event. The OpenAPI document describes each, and a webhook endpoint can ask for it.

use crate::{
    common, disbursement, imports,
    schema::{Described, Message},
};

#[derive(Debug, Clone, Copy)]
pub struct EventType {
    pub name: &'static str,
    pub summary: &'static str,
    /// The message that its `data` holds.
    pub data: fn() -> &'static Message,
}

const fn event<Data: Described>(name: &'static str, summary: &'static str) -> EventType {
    EventType { name, summary, data: Data::schema }
}

#[rustfmt::skip]
pub const TYPES: &[EventType] = &[
    event::<imports::Import>("import.completed", "An import ended"),
    event::<imports::Import>("import.failed", "A file failed as a whole"),
    event::<disbursement::Run>("run.completed", "A run ended without failures"),
    event::<disbursement::Run>("run.failed", "A run ended with a merchant that could not be run"),
    event::<disbursement::OverdueRun>("run.overdue", "The scheduled run is an hour late"),
    event::<disbursement::MerchantNote>("merchant.needs_run", "A run skipped a merchant that needs a backfill"),
    event::<disbursement::HoldNotice>("merchant.hold_placed", "A person put a merchant on hold"),
    event::<disbursement::HoldNotice>("merchant.hold_lifted", "A merchant's last hold was lifted"),
    event::<disbursement::BankDetailsChange>("merchant.bank_details_changed", "A merchant's bank details were changed"),
    event::<disbursement::Adjustment>("adjustment.created", "An adjustment was made"),
    event::<disbursement::Disbursement>("disbursement.created", "A run made a payout, unless it was a backfill"),
    event::<disbursement::Disbursement>("disbursement.paid", "A payout was paid in full"),
    event::<disbursement::ReturnedDisbursement>("disbursement.returned", "A payout came back from the bank"),
    event::<disbursement::BankFile>("bank_file.created", "A bank file was made"),
    event::<disbursement::BankFile>("bank_file.paid", "A bank file was paid"),
    event::<disbursement::BankFile>("bank_file.unpaid", "A bank file is no longer marked as paid"),
    event::<disbursement::BankFile>("bank_file.cancelled", "A bank file was cancelled"),
    event::<disbursement::BankFile>("bank_file.rejected", "The bank rejected a whole file"),
    event::<disbursement::BankFile>("bank_file.recovered", "A bank file that a restore lost was found again"),
    event::<disbursement::BankEntry>("bank_entry.unmatched", "A statement has an entry that nothing accounts for"),
    event::<disbursement::BankAlert>("bank_alert.raised", "The bank said something that a person must decide on"),
    event::<disbursement::ExternalPayment>("external_payment.created", "Payouts were paid outside a bank file"),
    event::<disbursement::ExternalPayment>("external_payment.reversed", "Such a payment was undone"),
    event::<common::Approval>("approval.requested", "A request waits for a second person"),
    event::<common::AuditDigest>("audit.digest", "The day's digest, to keep for a later verify"),
    event::<disbursement::Period>("period.closed", "A month was closed, and its journal is final"),
    event::<disbursement::PeriodChange>("period.reopened", "A closed month was opened again"),
    event::<disbursement::Invoice>("invoice.issued", "An invoice or a credit note was issued"),
    event::<disbursement::WebhookTest>("webhook_endpoint.test", "A test, which goes to one endpoint and is not listed"),
    event::<disbursement::WebhookEndpointDisabled>("webhook_endpoint.disabled", "Remit gave up on an endpoint"),
];

pub fn find(name: &str) -> Option<&'static EventType> {
    TYPES.iter().find(|event| event.name == name)
}
