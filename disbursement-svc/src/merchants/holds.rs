//! Holds, which keep a merchant's disbursements out of bank files.

use platform::{
    Result,
    error::Refusal,
    events::Events,
    identity::{Caller, Role},
    input,
};
use proto::disbursement::{HoldNotice, UpdateMerchantRequest};
use serde_json::{Value, json};
use sqlx::PgConnection;
use strum::{Display, EnumString, VariantNames};

use super::{Merchant, fields::filled, store};
use crate::{
    locks::{self, Lock, MerchantLock},
    rejection::{Rejection, word},
};

const MAX_REASON_CHARS: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Hold {
    Person,
    Return,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct Holds {
    pub person_hold: bool,
    /// Which payment came back.
    pub return_hold: Option<String>,
    /// The merchant sees the reason, and never the note.
    pub hold_reason: Option<String>,
    pub hold_note: Option<String>,
    pub hold_locked: bool,
}

/// What it leaves out stays as it is.
#[derive(Debug, Clone, Default)]
pub struct HoldChange {
    on_hold: Option<bool>,
    lift: Option<Hold>,
    reason: Option<String>,
    note: Option<String>,
    locked: Option<bool>,
}

impl HoldChange {
    pub fn parse(request: &UpdateMerchantRequest) -> Result<Self, Refusal> {
        let text = |field, given: &Option<String>| {
            let checked = given.as_deref().map(|text| input::text(field, text, MAX_REASON_CHARS));
            checked.transpose().map(|text| text.map(str::to_owned))
        };
        Ok(Self {
            on_hold: request.on_hold,
            lift: filled(&request.lift_hold).map(|text| word("lift_hold", text)).transpose()?,
            reason: text("hold_reason", &request.hold_reason)?,
            note: text("hold_note", &request.hold_note)?,
            locked: request.hold_locked,
        })
    }

    pub fn lifts(&self, hold: Hold) -> bool {
        self.on_hold == Some(false) || self.lift == Some(hold)
    }
}

impl Holds {
    pub fn any(&self) -> bool {
        !self.in_force().is_empty()
    }

    pub fn in_force(&self) -> Vec<Hold> {
        let person = self.person_hold.then_some(Hold::Person);
        person.into_iter().chain(self.return_hold.as_ref().map(|_| Hold::Return)).collect()
    }

    pub fn reason(&self) -> Option<&str> {
        self.hold_reason.as_deref().or(self.return_hold.as_deref())
    }

    /// Whether going from these holds to `after` touches a person's hold that is, or gets, locked.
    pub fn change_needs_admin(&self, after: &Self) -> bool {
        let changes_persons =
            *self != Self { return_hold: self.return_hold.clone(), ..after.clone() };
        changes_persons && (self.hold_locked || after.hold_locked)
    }

    fn changed_by(&self, change: &HoldChange) -> Result<Self, Rejection> {
        let text = |given: &Option<String>, stored: &Option<String>| {
            given.clone().or(stored.clone()).filter(|text| !text.is_empty())
        };
        let mut holds = Self {
            person_hold: change.on_hold.unwrap_or(self.person_hold),
            return_hold: self.return_hold.clone(),
            hold_reason: text(&change.reason, &self.hold_reason),
            hold_note: text(&change.note, &self.hold_note),
            hold_locked: change.locked.unwrap_or(self.hold_locked),
        };
        // A lock is on a person's hold, so locking a return's makes it a person's too.
        holds.person_hold |= holds.hold_locked && holds.any();
        let lifts = |hold| change.lifts(hold);
        if lifts(Hold::Return) {
            holds.return_hold = None;
        }
        if lifts(Hold::Person) || lifts(Hold::Return) && !holds.person_hold {
            holds = Self { return_hold: holds.return_hold, ..Self::default() };
        }
        if !holds.any() && holds != Self::default() {
            return Err(Rejection::ReasonWithoutHold);
        }
        Ok(holds)
    }

    pub fn audited_values(&self) -> Value {
        json!({
            "on_hold": self.any(),
            "holds": Vec::from_iter(self.in_force().iter().map(Hold::to_string)),
            "hold_reason": self.reason(),
            "hold_note": self.hold_note,
            "hold_locked": self.hold_locked,
        })
    }

    /// For the audit log.
    pub fn describe(&self) -> String {
        let names: Vec<String> = self.in_force().iter().map(|hold| format!("a {hold}'s")).collect();
        if names.is_empty() {
            return "no hold".to_owned();
        }
        let lock = if self.hold_locked { ", locked" } else { "" };
        format!("{} hold{lock}: {}", names.join(" and "), self.reason().unwrap_or("no reason"))
    }
}

/// The merchant's holds, which then stay as they are but for a new return's. It waits for no file.
pub async fn lock(transaction: &mut PgConnection, merchant: &Merchant) -> Result<Holds> {
    locks::shared(transaction, Lock::Holds).await?;
    locks::exclusive_on(transaction, MerchantLock::Holds, merchant.id).await?;
    Ok(super::get(transaction, &merchant.terms.reference).await?.holds)
}

/// Gives the holds as they now are. The caller has called `lock`. To lift a return's hold, it also
/// holds the merchant's row.
pub async fn change(
    transaction: &mut PgConnection,
    events: Events,
    caller: &Caller,
    stored: &Merchant,
    change: &HoldChange,
) -> Result<Holds> {
    let before = &stored.holds;
    let after = before.changed_by(change)?;
    if before.change_needs_admin(&after) && caller.role != Role::Admin {
        return Err(Rejection::HoldLocked.into());
    }
    if *before != (Holds { return_hold: before.return_hold.clone(), ..after.clone() }) {
        store::set_holds(transaction, stored.id, &after).await?;
    }
    if after.return_hold != before.return_hold {
        store::lift_return_hold(transaction, stored.id).await?;
    }
    if after.any() == before.any() {
        return Ok(after);
    }
    let kind = if after.any() { "merchant.hold_placed" } else { "merchant.hold_lifted" };
    let data = HoldNotice {
        merchant_reference: stored.terms.reference.clone(),
        reason: after.reason().map(str::to_owned),
    };
    events.emit(transaction, kind, &data).await?;
    Ok(after)
}
