//! Which disbursements go into a bank file. None of this needs a database.

use std::collections::HashSet;

use bank_formats::{
    BankText,
    pain001::{Account, Party},
    sepa,
};
use disbursement_svc::bank::selection::{
    Candidate, Criteria, Debtor, MAX_DISBURSEMENTS, MAX_LISTED_OMISSIONS, MAX_PARTS, Omissions,
    Payee, Payment, Selection,
};
use jiff::civil::{Date, date};
use platform::input::DateRange;

const DAY: Date = date(2024, 3, 5);
const RANGE: DateRange = DateRange { from: date(2024, 3, 4), to: DAY };
const IBAN: &str = "DE89370400440532013000";

fn payee() -> Payee {
    Payee {
        merchant_reference: "corner_shop".into(),
        name: Some("***".into()),
        iban: Some(IBAN.into()),
        ..Payee::default()
    }
}

fn payable() -> Candidate {
    Candidate {
        reference: "AAAAAAAAAAAA20240305".into(),
        date: DAY,
        currency: money::Currency::EUR,
        unsent: sepa::MAX_PAYMENT,
        attempts: 2,
        returned: false,
        in_doubt: false,
        covers_debt: false,
        payee: payee(),
    }
}

fn to(payee: Payee) -> Candidate {
    Candidate { payee, ..payable() }
}

fn select(candidates: impl IntoIterator<Item = Candidate>) -> (Vec<Payment>, Omissions) {
    let (name, account) = (BankText::name("Us").unwrap(), Account::Iban(IBAN.into()));
    let debtor = &Debtor::sepa(Party { name, address: None, account, bic: None });
    let ledger_ahead = &HashSet::from(["BBBBBBBBBBBB".to_owned()]);
    let mut selection =
        Selection::new(Criteria { range: RANGE, debtor, combine: false, ledger_ahead, today: DAY });
    candidates.into_iter().for_each(|candidate| selection.consider(candidate));
    selection.finish()
}

#[test]
fn a_merchant_without_a_usable_name_is_paid_under_its_reference() {
    let payment = &select([payable()]).0[0];
    assert_eq!(payment.creditor.name.as_str(), "corner-shop");
    assert_eq!(payment.transfer.end_to_end_id, "AAAAAAAAAAAA20240305-3");
}

#[test]
fn each_disbursement_that_is_left_out_has_its_most_lasting_reason() {
    let old = || Candidate { date: date(2024, 3, 1), ..payable() };
    for (candidate, code) in [
        (old(), "before_range"),
        (Candidate { currency: "USD".parse().unwrap(), ..old() }, "not_eur"),
        (Candidate { reference: "BBBBBBBBBBBB20240305".into(), ..payable() }, "ledger_ahead"),
        (Candidate { in_doubt: true, ..payable() }, "in_doubt"),
        (Candidate { covers_debt: true, ..old() }, "owes_debt"),
        (Candidate { returned: true, ..to(Payee { on_hold: true, ..payee() }) }, "returned"),
        (to(Payee { on_hold: true, ..payee() }), "on_hold"),
        (to(Payee { iban: None, account_number: Some("1".into()), ..payee() }), "no_iban"),
        (to(Payee { iban: Some("TR330006100519786457841326".into()), ..payee() }), "not_sepa"),
        (to(Payee { merchant_reference: "_".into(), ..payee() }), "no_name"),
        (to(Payee { minimum_payout: Some(sepa::MAX_PAYMENT + 1), ..payee() }), "below_minimum"),
        (Candidate { unsent: sepa::MAX_PAYMENT * MAX_PARTS + 1, ..payable() }, "too_many_parts"),
    ] {
        let (payments, omissions) = select([candidate]);
        assert!(payments.is_empty());
        assert_eq!(omissions.listed[0].code, code);
        assert!(omissions.why_empty(RANGE).contains(&omissions.listed[0].reason));
    }
}

#[test]
fn a_merchant_with_a_minimum_is_paid_combined_once_that_is_reached() {
    let second = Candidate { unsent: 2500, ..to(Payee { minimum_payout: Some(5000), ..payee() }) };
    let reference = "AAAAAAAAAAAA20240304".into();
    let (payments, _) =
        select([Candidate { reference, date: RANGE.from, ..second.clone() }, second]);
    assert_eq!(payments.len(), 1);
    assert_eq!(payments[0].transfer.end_to_end_id, "AAAAAAAAAAAA20240305-3-20240304");
    assert_eq!(payments[0].transfer.amount(), 5000);
}

#[test]
fn a_full_file_leaves_the_rest_for_the_next() {
    let most = MAX_DISBURSEMENTS as usize;
    let (payments, omissions) = select(vec![payable(); most + MAX_LISTED_OMISSIONS + 1]);
    assert_eq!(payments.len(), most);
    assert_eq!(omissions.listed.len(), MAX_LISTED_OMISSIONS);
    assert_eq!(omissions.count(), MAX_LISTED_OMISSIONS as u64 + 1);
    assert_eq!(omissions.listed[0].code, "file_full");
}
