//! What goes on a month's invoice, how it is numbered, and how a payment names it.

use money::Rate;

use crate::vat::{self, Vat, VatCategory};

const NUMBER_DIGITS: usize = 6;

/// A merchant's charges in one month, under the same VAT terms.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Charges {
    pub terms: Vat,
    pub commission: i64,
    pub minimum_fees: i64,
    pub other_fees: i64,
    pub vat: i64,
}

impl Charges {
    pub fn net(&self) -> i64 {
        self.commission + self.minimum_fees + self.other_fees
    }

    pub fn negated(self) -> Self {
        Self {
            terms: self.terms,
            commission: -self.commission,
            minimum_fees: -self.minimum_fees,
            other_fees: -self.other_fees,
            vat: -self.vat,
        }
    }
}

/// `standard` at a rate of 0 is what a merchant has until someone says how it is taxed.
fn is_undecided(terms: Vat) -> bool {
    terms.category == VatCategory::Standard && terms.rate == Rate::ZERO
}

/// The booked charges as they are invoiced. Those that were made while the merchant's VAT was
/// undecided come under its `present` terms. None while those are undecided too.
pub fn as_invoiced(booked: &[Charges], present: Vat) -> Option<Vec<Charges>> {
    let mut invoiced: Vec<Charges> = Vec::new();
    for charges in booked {
        let terms = if is_undecided(charges.terms) { present } else { charges.terms };
        if is_undecided(terms) {
            return None;
        }
        match invoiced.iter_mut().find(|other| other.terms == terms) {
            Some(same) => {
                same.commission += charges.commission;
                same.minimum_fees += charges.minimum_fees;
                same.other_fees += charges.other_fees;
            }
            None => invoiced.push(Charges { terms, ..*charges }),
        }
    }
    for charges in &mut invoiced {
        charges.vat = vat::on(charges.net(), charges.terms.rate);
    }
    Some(invoiced)
}

/// `INV-000042`. The prefix does not end in a digit, so no two sequences give the same number.
pub fn number(prefix: &str, sequence: i64) -> String {
    format!("{prefix}{sequence:0NUMBER_DIGITS$}")
}

/// The sequences of the invoices that a payment's text may name.
pub fn sequences_in(text: &str) -> impl Iterator<Item = i64> {
    let digits = text.split(|letter: char| !letter.is_ascii_digit());
    digits.filter(|digits| digits.len() >= NUMBER_DIGITS).filter_map(|digits| digits.parse().ok())
}

/// Whether the text holds the number, in either case. Payers and banks drop its hyphens, or put
/// other marks in their place.
pub fn is_named_in(text: &str, number: &str) -> bool {
    let plain = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric(), "").to_uppercase();
    let prefix = number.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let digits = &number[prefix.len()..];
    text.match_indices(digits).any(|(start, _)| {
        let goes_on = text[start + digits.len()..].starts_with(|c: char| c.is_ascii_digit());
        !goes_on && plain(&text[..start]).ends_with(&plain(prefix))
    })
}
