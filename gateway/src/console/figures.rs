//! The figures that a table has no column for. Most contracts have no VAT or reserve, so a row
//! that has such figures gets a line of them beneath it.

use proto::disbursement::{Disbursement, RunTotal};

use super::format;

/// Such as `VAT €26.62, reserve held €1,397.07`. Empty where all of them are zero.
pub fn of_disbursement(payout: &Disbursement) -> String {
    let figures = [
        ("adjustments", &payout.adjustments),
        ("VAT", &payout.vat),
        ("reserve held", &payout.reserve_held),
        ("reserve released", &payout.reserve_released),
    ];
    line(&figures, &payout.currency)
}

pub fn of_run(total: &RunTotal) -> String {
    let figures = [
        ("adjustments", &total.adjustments),
        ("VAT", &total.vat),
        ("reserve held", &total.reserve_held),
        ("reserve released", &total.reserve_released),
        ("deducted fees and debt", &total.minimum_fees_and_debt),
    ];
    line(&figures, &total.currency)
}

fn line(figures: &[(&str, &String)], currency: &str) -> String {
    let mut parts = Vec::new();
    for (label, amount) in figures {
        if !format::is_zero(amount) {
            parts.push(format!("{label} {}", format::money(amount, currency).text()));
        }
    }
    format::sentence(&parts.join(", "))
}
