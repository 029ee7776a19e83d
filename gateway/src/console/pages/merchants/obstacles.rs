//! Whatever stops or lessens a merchant's next payment, and what to do about it.

use proto::disbursement::{Merchant, MerchantBalance};

use crate::console::format;

pub struct Obstacle {
    pub what: String,
    pub for_merchant: &'static str,
    pub for_staff: &'static str,
}

pub fn of(merchant: &Merchant, balance: Option<&MerchantBalance>) -> Vec<Obstacle> {
    let money = |amount: &str| format::money(amount, &merchant.currency).text();
    let has_hold = |kind: &str| merchant.holds.iter().any(|hold| hold == kind);
    let reason = merchant.hold_reason.as_ref().map(|reason| format!(" Reason: {reason}"));
    let reason = reason.unwrap_or_default();
    let mut obstacles = Vec::new();
    if has_hold("person") {
        obstacles.push(Obstacle {
            what: format!("Payouts are on hold.{reason}"),
            for_merchant: "They go on adding up. Ask us what is needed to lift the hold.",
            for_staff: "They go on adding up, and are left out of bank files until it is lifted.",
        });
    }
    if has_hold("return") {
        let reason = if has_hold("person") { "" } else { &reason };
        obstacles.push(Obstacle {
            what: format!("Payouts are on hold, since the bank sent one back.{reason}"),
            for_merchant: "Check your bank details below. It is sent again once they are right.",
            for_staff: "Correct the bank details, then lift the hold. It is then sent again.",
        });
    }
    if merchant.iban.is_none() && merchant.account_number.is_none() {
        obstacles.push(Obstacle {
            what: "There is no bank account to pay to.".to_owned(),
            for_merchant: "Give us your bank details below.",
            for_staff: "An administrator can add bank details below.",
        });
    }
    if let Some(minimum) = &merchant.minimum_payout
        && let Some(pending) = balance.map(|balance| &balance.pending)
        && !format::is_zero(pending)
        && format::minor_units(pending) < format::minor_units(minimum)
    {
        obstacles.push(Obstacle {
            what: format!("{} is below the minimum payout of {}.", money(pending), money(minimum)),
            for_merchant: "It is sent once your payouts together reach the minimum.",
            for_staff: "It is sent once the payouts together reach the minimum.",
        });
    }
    if !format::is_zero(&merchant.debt) {
        obstacles.push(Obstacle {
            what: format!("Refunds and fees came to {} more than sales.", money(&merchant.debt)),
            for_merchant: "That is taken from your next payouts.",
            for_staff: "That debt is taken from the next payouts.",
        });
    }
    obstacles
}
