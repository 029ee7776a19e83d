//! Which countries the Single Euro Payments Area reaches, by the first two letters of an IBAN.

/// The most that one SEPA payment may be, in cents.
pub const MAX_PAYMENT: i64 = 99_999_999_999;

/// The European Union, Iceland, Liechtenstein and Norway.
const EEA: [&str; 30] = [
    "AT", "BE", "BG", "CY", "CZ", "DE", "DK", "EE", "ES", "FI", "FR", "GR", "HR", "HU", "IE", "IS",
    "IT", "LI", "LT", "LU", "LV", "MT", "NL", "NO", "PL", "PT", "RO", "SE", "SI", "SK",
];
const SEPA_OUTSIDE_EEA: [&str; 12] =
    ["AD", "AL", "CH", "GB", "GI", "MC", "MD", "ME", "MK", "RS", "SM", "VA"];

/// A payment to or from a bank outside the European Economic Area needs addresses.
pub fn is_in_eea(iban: &str) -> bool {
    EEA.iter().any(|country| iban.starts_with(country))
}

pub fn reaches(iban: &str) -> bool {
    is_in_eea(iban) || SEPA_OUTSIDE_EEA.iter().any(|country| iban.starts_with(country))
}
