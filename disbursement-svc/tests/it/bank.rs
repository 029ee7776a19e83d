//! The rules of bank files that need no database.

use std::collections::HashSet;

use bank_formats::{calendar::business_day_from, name::SepaName};
use disbursement_svc::bank::selection::{
    Candidate, MAX_LISTED_OMISSIONS, MAX_PAYMENT_CENTS, MAX_PAYMENTS, Selection,
};
use jiff::civil::{Date, date};
use platform::input::DateRange;
use rand::{RngExt, SeedableRng, rngs::StdRng};

#[test]
fn execution_dates_move_on_to_a_target_business_day() {
    for (asked, given) in [
        ("2027-03-25", "2027-03-25"),
        ("2027-03-27", "2027-03-30"),
        ("2027-05-06", "2027-05-06"), // Ascension Day closes many banks, but not TARGET.
        ("2027-01-01", "2027-01-04"),
        ("2025-05-01", "2025-05-02"),
        ("2025-12-24", "2025-12-24"),
        ("2025-12-25", "2025-12-29"),
        ("2022-12-31", "2023-01-02"),
        // Good Fridays: in leap years, around the earliest and latest Easters, and in the two
        // years that Gauss's rule must treat as exceptions.
        ("2027-03-26", "2027-03-30"),
        ("2024-03-29", "2024-04-02"),
        ("2000-04-21", "2000-04-25"),
        ("2008-03-21", "2008-03-25"),
        ("2038-04-23", "2038-04-27"),
        ("2285-03-20", "2285-03-24"),
        ("1954-04-16", "1954-04-20"),
        ("1981-04-17", "1981-04-21"),
    ] {
        assert_eq!(business_day_from(asked.parse().unwrap()).to_string(), given, "{asked}");
    }
}

#[test]
fn names_are_written_in_the_sepa_character_set() {
    for (name, written) in [
        ("Müller & Søn <Ç>", Some("Muller + Son (C)")),
        ("  Straße_7 \t\"Nord\" ", Some("Strasse-7 'Nord'")),
        ("/A//S/", Some("A/S")),
        ("Лавка", Some("Lavka")),
        ("*** ... \u{E000}", None),
    ] {
        assert_eq!(SepaName::new(name).as_ref().map(SepaName::as_str), written);
    }
}

#[test]
fn any_text_gives_a_name_that_a_bank_takes_or_none() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..2000 {
        let last = ['0', '\u{7f}', '\u{3000}', char::MAX][random.random_range(0..4)];
        let length = random.random_range(0..120);
        let text: String = (0..length).map(|_| random.random_range('\0'..=last)).collect();
        let Some(name) = SepaName::new(&text) else { continue };
        let name = name.as_str();
        assert!(name.len() <= 70 && !name.contains("//"), "{name}");
        assert_eq!(name, name.trim_matches([' ', '/']));
        assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || " /-?:().,'+".contains(c)));
    }
}

const DAY: Date = date(2024, 3, 5);

fn payable() -> Candidate {
    Candidate {
        reference: "AAAAAAAAAAAA20240305".into(),
        date: DAY,
        currency: money::Currency::EUR,
        amount: MAX_PAYMENT_CENTS,
        returned: false,
        earlier_attempts: 2,
        merchant_id: 1,
        merchant_reference: "corner_shop".into(),
        name: Some("***".into()),
        iban: Some("DE89370400440532013000".into()),
        bic: None,
        on_hold: false,
        hold_reason: None,
    }
}

fn select(candidates: impl IntoIterator<Item = Candidate>) -> Selection {
    let in_doubt = HashSet::from(["BBBBBBBBBBBB".to_owned()]);
    let mut selection = Selection::new(DateRange { from: DAY, to: DAY }, in_doubt);
    candidates.into_iter().for_each(|candidate| selection.consider(candidate));
    selection
}

#[test]
fn a_merchant_without_a_usable_name_is_paid_under_its_reference() {
    let transfer = &select([payable()]).transfers[0];
    assert_eq!(transfer.creditor.name.as_str(), "corner-shop");
    assert_eq!(transfer.end_to_end_id, "AAAAAAAAAAAA20240305-3");
}

#[test]
fn each_disbursement_that_is_left_out_has_its_reason() {
    for (candidate, code) in [
        (Candidate { date: date(2024, 3, 4), ..payable() }, "before_range"),
        (Candidate { currency: "USD".parse().unwrap(), ..payable() }, "not_eur"),
        (Candidate { reference: "BBBBBBBBBBBB20240305".into(), ..payable() }, "ledger_ahead"),
        (Candidate { returned: true, on_hold: true, ..payable() }, "returned"),
        (Candidate { on_hold: true, ..payable() }, "on_hold"),
        (Candidate { iban: None, ..payable() }, "no_iban"),
        (Candidate { merchant_reference: "_".into(), ..payable() }, "no_name"),
        (Candidate { amount: MAX_PAYMENT_CENTS + 1, ..payable() }, "above_sepa_maximum"),
    ] {
        let selection = select([candidate]);
        assert!(selection.transfers.is_empty());
        assert_eq!(selection.skipped[0].code, code);
        assert!(selection.why_empty().contains(&selection.skipped[0].reason));
    }
}

#[test]
fn a_full_file_leaves_the_rest_for_the_next() {
    let selection = select(vec![payable(); MAX_PAYMENTS + MAX_LISTED_OMISSIONS + 1]);
    assert_eq!(selection.transfers.len(), MAX_PAYMENTS);
    assert_eq!(selection.total(), MAX_PAYMENTS as i64 * MAX_PAYMENT_CENTS);
    assert_eq!(selection.skipped.len(), MAX_LISTED_OMISSIONS);
    assert_eq!(selection.skipped_count(), MAX_LISTED_OMISSIONS as i64 + 1);
    assert_eq!(selection.skipped[0].code, "file_full");
}
