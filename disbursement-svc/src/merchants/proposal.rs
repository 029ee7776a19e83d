//! Which changes to a merchant need a second person, and what that person is shown.

use platform::{
    approvals::{Change, Kind, Proposal, differences},
    identity::Role,
};
use rules::reserve::Reserve;
use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::{Merchant, bank_details::BankDetails, holds::Holds, terms::Terms};

pub fn of_new(terms: &Terms) -> Proposal {
    let reference = &terms.reference;
    Proposal {
        kinds: kinds(None, terms),
        summary: format!("Add the merchant {reference}, with bank details"),
        changes: changes(None, terms),
        ..Proposal::new("merchant.create", Kind::BankDetails, Role::Admin, reference)
    }
}

pub fn of_change(before: &Merchant, after: &Merchant) -> Proposal {
    let reference = &after.terms.reference;
    let mut kinds = kinds(Some(&before.terms), &after.terms);
    let mut steps: Vec<&str> = kinds.iter().map(|&kind| step(kind)).collect();
    // A hold may be placed while new bank details are being checked, so only a release rests on it.
    let mut holds = Value::Null;
    if lifts(&before.holds, &after.holds) {
        kinds.push(Kind::Releases);
        steps.push("lift a hold");
        holds = hold_values(&before.holds);
    }
    let mut changes = changes(Some(&before.terms), &after.terms);
    let (holds_before, holds_after) = (hold_values(&before.holds), hold_values(&after.holds));
    changes.extend(differences(reference, Some(&holds_before), Some(&holds_after)));
    let needs_admin =
        kinds.contains(&Kind::BankDetails) || before.holds.change_needs_admin(&after.holds);
    let role = if needs_admin { Role::Admin } else { Role::Operator };
    Proposal {
        kinds,
        summary: format!("For {reference}: {}", steps.join(", and ")),
        changes,
        basis: json!([before.terms.values(), holds]),
        outdates_rivals: true,
        ..Proposal::new("merchant.update", Kind::BankDetails, role, reference)
    }
}

/// The kinds of approval that these terms fall under. A new merchant's first price is no change.
pub fn kinds(before: Option<&Terms>, after: &Terms) -> Vec<Kind> {
    let mut kinds = Vec::new();
    if after.bank != before.map_or_else(BankDetails::default, |before| before.bank.clone()) {
        kinds.push(Kind::BankDetails);
    }
    let Some(before) = before else { return kinds };
    if before.contract.minimum_fee != after.contract.minimum_fee {
        kinds.push(Kind::Plans);
    }
    if holds_back_less(before.contract.reserve, after.contract.reserve) {
        kinds.push(Kind::Releases);
    }
    kinds
}

pub fn changes(before: Option<&Terms>, after: &Terms) -> Vec<Change> {
    differences(&after.reference, before.map(Terms::values).as_ref(), Some(&after.values()))
}

fn step(kind: Kind) -> &'static str {
    match kind {
        Kind::BankDetails => "change the bank details",
        Kind::Plans => "change the minimum monthly fee",
        _ => "lower the reserve",
    }
}

fn holds_back_less(before: Reserve, after: Reserve) -> bool {
    let (rate_before, rate_after) = (Decimal::from(before.rate), Decimal::from(after.rate));
    rate_after < rate_before || !rate_before.is_zero() && after.days < before.days
}

fn lifts(before: &Holds, after: &Holds) -> bool {
    let left = after.in_force();
    before.in_force().iter().any(|hold| !left.contains(hold))
}

fn hold_values(holds: &Holds) -> Value {
    let state = |is_in_force| if is_in_force { "in force" } else { "none" };
    json!({
        "hold": state(holds.person_hold),
        "hold_after_a_return": holds.return_hold,
        "hold_reason": holds.hold_reason,
        "hold_note": holds.hold_note,
        "hold_locked": holds.hold_locked,
    })
}
