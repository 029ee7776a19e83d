//! Which entries of a statement are bookings that earlier statements have shown.
//!
//! No field that a bank writes is unique, and one booking is written differently in a notice, a
//! report and a statement. So bookings of one day and amount are paired off, the likeliest first.
//! Each is paired once, which keeps two equal entries of one statement two.

use std::collections::HashMap;

use jiff::civil::Date;

use super::names::Name;

/// How many stored bookings are looked at for each entry in each pass.
const MAX_CANDIDATES: usize = 32;

/// What tells a booking from others of its account. A text is empty where the bank gave none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Booking {
    pub booked_on: Date,
    pub amount: i64,
    /// Such as `camt.053`.
    pub format: String,
    /// Of all that the bank wrote of it.
    pub fingerprint: String,
    pub bank_reference: String,
    pub ours: OurNames,
}

/// The first of each kind of name that a booking has.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OurNames {
    pub payment: String,
    pub payout: String,
    pub file: String,
}

impl OurNames {
    pub fn among<'a>(names: impl IntoIterator<Item = &'a Name>) -> Self {
        let keep_first = |kept: &mut String, name: &String| {
            if kept.is_empty() || name < kept {
                kept.clone_from(name);
            }
        };
        let mut ours = Self::default();
        for name in names {
            match name {
                Name::Payment { id, last, .. } => {
                    keep_first(&mut ours.payment, id);
                    keep_first(&mut ours.payout, last);
                }
                Name::Payout(reference) => keep_first(&mut ours.payout, reference),
                Name::File { id, .. } => keep_first(&mut ours.file, id),
            }
        }
        ours
    }
}

/// For each of `incoming`, the index of the stored booking that it repeats.
pub fn pair(stored: &[Booking], incoming: &[Booking]) -> Vec<Option<usize>> {
    let passes: [fn(&Booking) -> &str; 6] = [
        |booking| &booking.fingerprint,
        |booking| &booking.ours.payment,
        |booking| &booking.bank_reference,
        |booking| &booking.ours.payout,
        |booking| &booking.ours.file,
        |_| "any",
    ];
    let mut paired = vec![None; incoming.len()];
    let mut is_taken = vec![false; stored.len()];
    for key in passes {
        let mut free: HashMap<_, Vec<usize>> = HashMap::new();
        // From the last, so that the first is the cheapest to take.
        for (index, booking) in stored.iter().enumerate().rev() {
            if !is_taken[index] && !key(booking).is_empty() {
                let group = (booking.booked_on, booking.amount, key(booking));
                free.entry(group).or_default().push(index);
            }
        }
        for (booking, paired) in incoming.iter().zip(&mut paired) {
            let group = (booking.booked_on, booking.amount, key(booking));
            let Some(candidates) = free.get_mut(&group).filter(|_| paired.is_none()) else {
                continue;
            };
            let mut nearest = (0..candidates.len()).rev().take(MAX_CANDIDATES);
            if let Some(at) = nearest.find(|&at| are_one(&stored[candidates[at]], booking)) {
                let index = candidates.remove(at);
                is_taken[index] = true;
                *paired = Some(index);
            }
        }
    }
    paired
}

fn are_one(a: &Booking, b: &Booking) -> bool {
    if a.fingerprint == b.fingerprint {
        return true;
    }
    let names = [
        agree(&a.ours.payment, &b.ours.payment),
        agree(&a.ours.payout, &b.ours.payout),
        agree(&a.ours.file, &b.ours.file),
    ];
    if names.contains(&Some(false)) {
        return false;
    }
    // In one format, a bank writes a booking the same way each time.
    if a.format == b.format {
        return agree(&a.ours.payment, &b.ours.payment) == Some(true);
    }
    // MT940 has no room for the whole of the reference that camt gives.
    let is_camt = |booking: &Booking| booking.format.starts_with("camt");
    let references_differ =
        is_camt(a) && is_camt(b) && agree(&a.bank_reference, &b.bank_reference) == Some(false);
    names.contains(&Some(true)) || !references_differ
}

/// None unless both are given.
fn agree(a: &str, b: &str) -> Option<bool> {
    (!a.is_empty() && !b.is_empty()).then(|| a == b)
}
