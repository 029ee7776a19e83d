use jiff::civil::{Date, date};
use rules::{
    matching::{
        AlertKind, Choice, Detail, Doubt, Entry, Findings, Known, Payment, Payout, Report,
        ReportedPayment, ReportedStatus, Step, Unfit,
        names::{self, Name},
        repeats::{Booking, OurNames, pair},
    },
    payment_state::PaymentStatus,
};

const DAY: Date = date(2027, 3, 5);
const FILE: &str = "20270304-20270305-0123456789ABCDEF0";
/// Two disbursements of one merchant, and one of another.
const A: &str = "ADAADAADAADA20270304";
const B: &str = "ADAADAADAADA20270305";
const C: &str = "BOBOBOBOBOBO20270305";
const AMOUNTS: [(&str, i64); 3] = [(A, 1000), (B, 2000), (C, 4000)];

fn id(reference: &str) -> String {
    names::single_id(reference, 1)
}

fn payouts(are_sent: bool, attempts: i32) -> Vec<Payout> {
    let payout = |(reference, amount): (&str, i64)| Payout {
        reference: reference.into(),
        date: if reference == A { date(2027, 3, 4) } else { DAY },
        currency: "EUR".into(),
        unsent: if are_sent { 0 } else { amount },
        attempts,
        is_payable: true,
    };
    AMOUNTS.map(payout).into()
}

fn payments(status: PaymentStatus) -> Vec<Payment> {
    let payment = |(reference, amount): (&str, i64)| Payment {
        id: id(reference),
        file: Some(FILE.into()),
        account: Some("OURS".into()),
        currency: "EUR".into(),
        amount,
        status,
        payouts: vec![(reference.into(), amount)],
        has_left: true,
        rejected: false,
        executed: false,
        debit: None,
        credit: None,
    };
    AMOUNTS.map(payment).into()
}

fn sent_file() -> Known {
    Known::new(payments(PaymentStatus::Sent), payouts(true, 1), vec![FILE.into()])
}

fn lost_file() -> Known {
    Known::new(Vec::new(), payouts(false, 0), Vec::new())
}

fn entry(amount: i64, text: &str) -> Entry {
    Entry {
        id: format!("{amount} {text}"),
        account: "OURS".into(),
        currency: "EUR".into(),
        booked_on: DAY,
        amount,
        open_amount: amount,
        details: vec![Detail { names: Name::all_in([], text), ..Detail::default() }],
    }
}

fn status(code: &str, reason: &str) -> ReportedStatus {
    let reason_codes = reason.split_whitespace().map(str::to_owned).collect();
    ReportedStatus { code: code.into(), reason_codes, reason: reason.into() }
}

fn report(of_file: ReportedStatus, of_a: Option<ReportedStatus>) -> Report {
    let payments = of_a.map(|status| ReportedPayment { ids: vec![id(A)], status });
    Report { file_ids: vec![FILE.into()], status: of_file, payments: Vec::from_iter(payments) }
}

/// Each step as its kind and the letter of its payment's last disbursement.
fn steps(findings: &Findings) -> String {
    let step = |step: &Step| {
        let (kind, payment) = match step {
            Step::Recover { payment, .. } => ("recover", payment),
            Step::Pay { payment, .. } => ("pay", payment),
            Step::Return { payment, .. } => ("return", payment),
            Step::Release { payment, .. } => ("release", payment),
        };
        let index = [A, B, C].iter().position(|reference| payment.starts_with(reference));
        format!("{kind} {}", ["A", "B", "C"][index.unwrap()])
    };
    findings.steps.iter().map(step).collect::<Vec<_>>().join(", ")
}

fn alerts(findings: &Findings) -> Vec<AlertKind> {
    findings.alerts.iter().map(|alert| alert.kind).collect()
}

#[test]
fn each_id_says_what_it_pays() {
    let combined = names::combined_id(B, 9999, date(2027, 3, 4));
    let message = names::message_id(date(2027, 3, 4), DAY, 0x0_1234_5678_9ABC_DEF0);
    assert!(combined.len() <= 35 && message.len() == 35);
    let payment =
        Name::Payment { id: combined.clone(), first: A.into(), last: B.into(), attempt: 9999 };
    assert_eq!(Name::parse(&combined.to_lowercase()), Some(payment));
    let days = Some((date(2027, 3, 4), DAY));
    assert_eq!(Name::parse(FILE), Some(Name::File { id: message, days }));
    for other in ["NOTPROVIDED", "ADAADAADAADA20271305", "ADAADAADAADA20270305-0", "ééééééééé-1"]
    {
        assert_eq!(Name::parse(other), None, "{other}");
    }
    assert_eq!(Name::all_in([], "REF:ADAADAAD AADA20270304payout"), [Name::Payout(A.into())]);
}

#[test]
fn a_debit_is_matched_by_id_by_reference_or_by_file_and_total() {
    for (amount, text, expected) in [
        (-1000, id(A), "pay A"),
        (-2000, format!("{B} payout of 2027-03-05"), "pay B"),
        (-7000, FILE.to_owned(), "pay A, pay B, pay C"),
        (-7000, format!("{FILE} {}", id(A)), "pay A, pay B, pay C"),
    ] {
        let mut known = sent_file();
        assert_eq!(known.match_entry(entry(amount, &text)), None);
        assert_eq!(steps(&known.into_findings()), expected);
    }
}

#[test]
fn another_amount_or_account_only_suggests() {
    let mut known = sent_file();
    let short = known.match_entry(entry(-999, &id(A))).unwrap();
    assert_eq!(short.suggestions[0].choice, Choice::Payment(id(A)));
    assert_eq!(short.doubts, [Doubt::Payouts { first: A.into(), last: A.into() }]);
    assert_eq!(known.match_entry(entry(-6000, FILE)).unwrap().doubts, [Doubt::File(FILE.into())]);
    for (amount, text) in [(-1000, id(A)), (-7000, FILE.to_owned()), (-1000, A.to_owned())] {
        let foreign = Entry { account: "THEIRS".into(), ..entry(amount, &text) };
        assert_eq!(known.match_entry(foreign).unwrap().doubts, []);
    }
    for unclear in [entry(-1000, ""), entry(1001, &id(A)), entry(100, &id(A)), entry(900, A)] {
        assert!(known.match_entry(unclear).is_some());
    }
    assert_eq!(known.into_findings(), Findings::default());
}

#[test]
fn details_that_add_up_to_more_than_their_entry_take_no_more_than_it() {
    let detail =
        |reference| Detail { names: Name::all_in([], &id(reference)), ..Detail::default() };
    let mut known = sent_file();
    let details = vec![detail(A), detail(C)];
    assert!(known.match_entry(Entry { details, ..entry(-4500, "") }).is_some());
    assert_eq!(steps(&known.into_findings()), "pay A");
}

#[test]
fn a_return_is_credited_in_full_and_once() {
    let mut known = sent_file();
    assert_eq!(known.match_entry(entry(1500, &id(B))), None);
    assert!(known.match_entry(entry(2000, &id(B))).is_some());
    known.take_report(&report(status("PART", ""), Some(status("RJCT", "AC01"))), DAY);
    assert_eq!(known.match_entry(entry(-6000, FILE)), None);
    assert_eq!(known.match_entry(entry(1000, &id(A))), None);

    let findings = known.into_findings();
    assert_eq!(steps(&findings), "return B, return A, pay B, pay C");
    assert_eq!((findings.matches[0].amount, findings.matches[0].charge), (1500, 500));
}

#[test]
fn a_second_debit_of_a_payment_is_a_double_payment() {
    let mut known = sent_file();
    assert_eq!(known.match_entry(entry(-7000, FILE)), None);
    let again = known.match_entry(entry(-1000, &id(A))).unwrap();
    assert_eq!(again.alerts[0].kind, AlertKind::DoublePayment);
}

#[test]
fn a_debit_of_a_cancelled_payment_pays_it_unless_it_was_sent_again() {
    let cancelled = |are_sent| {
        Known::new(payments(PaymentStatus::Cancelled), payouts(are_sent, 1), vec![FILE.into()])
    };
    let mut known = cancelled(false);
    assert_eq!(known.match_entry(entry(-1000, &id(A))), None);
    let findings = known.into_findings();
    assert_eq!(steps(&findings), "recover A");
    assert_eq!(alerts(&findings), [AlertKind::CancelledFileExecuted]);

    let mut known = cancelled(true);
    let unsettled = known.match_entry(entry(-1000, &id(A))).unwrap();
    assert_eq!(unsettled.alerts[0].kind, AlertKind::DoublePayment);
    assert_eq!(known.into_findings().steps, []);
}

#[test]
fn the_payments_of_a_lost_file_are_recovered_from_their_ids() {
    let combined = names::combined_id(B, 3, date(2027, 3, 4));
    let mut known = lost_file();
    assert_eq!(known.match_entry(entry(-3000, &combined)), None);
    assert_eq!(known.match_entry(entry(3000, &combined)), None);
    let findings = known.into_findings();
    assert_eq!(steps(&findings), "recover B, return B");
    let Step::Recover { shares, .. } = &findings.steps[0] else { panic!("{findings:?}") };
    assert_eq!([shares[0].attempt, shares[1].attempt], [1, 3]);

    let mut known = lost_file();
    let unsure = known.match_entry(entry(-6999, FILE)).unwrap();
    assert_eq!(unsure.doubts, [Doubt::Days { first: date(2027, 3, 4), last: DAY }]);
    assert_eq!(known.match_entry(entry(-7000, FILE)), None);
    assert_eq!(known.match_entry(entry(3000, &combined)), None);
    let expected = "recover A, recover B, recover C, return A, return B";
    assert_eq!(steps(&known.into_findings()), expected);
}

#[test]
fn the_lowest_level_of_a_report_that_has_a_status_counts() {
    let none = ReportedStatus::default;
    let duplicate = vec![AlertKind::RejectedAsDuplicate];
    for (of_file, of_a, expected, alerted) in [
        (status("RJCT", "FF01"), None, "release A, release B, release C", vec![]),
        (
            status("RJCT", ""),
            Some(status("RJCT", "AC04")),
            "return A, release B, release C",
            vec![],
        ),
        (status("ACSC", ""), Some(status("CANC", "")), "return A, pay B, pay C", vec![]),
        (status("PART", ""), Some(status("ACCC", "")), "pay A", vec![]),
        (status("ACSP", ""), Some(status("RVNM", "")), "", vec![]),
        (status("RJCT", "DU01"), None, "", duplicate.clone()),
        (none(), Some(status("RJCT", "AM05")), "", duplicate.clone()),
        (status("RJCT", "DU02"), Some(status("RJCT", "")), "", duplicate.repeat(2)),
    ] {
        let mut known = sent_file();
        assert!(known.take_report(&report(of_file, of_a), DAY).is_empty());
        let findings = known.into_findings();
        assert_eq!((steps(&findings).as_str(), alerts(&findings)), (expected, alerted));
        assert_eq!(findings.rejected_files.is_empty(), !expected.contains("release"));
    }
}

#[test]
fn a_reject_after_a_debit_frees_nothing() {
    let mut known = sent_file();
    known.match_entry(entry(-1000, &id(A)));
    known.take_report(&report(status("PART", ""), Some(status("RJCT", "AC04"))), DAY);
    known.take_report(&report(status("RJCT", "FF01"), None), DAY);
    let findings = known.into_findings();
    assert_eq!(steps(&findings), "pay A");
    assert_eq!(alerts(&findings), [AlertKind::RejectedAfterDebit; 2]);
}

#[test]
fn a_person_can_match_no_more_than_the_entry_holds() {
    let by_hand = |mut known: Known, amount, choice| {
        known.match_by_hand(entry(amount, ""), &choice).map(|()| steps(&known.into_findings()))
    };
    let both = || Choice::Payouts(vec![A.into(), C.into()]);
    assert_eq!(by_hand(sent_file(), -1200, Choice::Payment(id(A))).unwrap(), "pay A");
    assert_eq!(by_hand(sent_file(), 100, Choice::Payment(id(A))).unwrap(), "return A");
    assert_eq!(by_hand(lost_file(), -5000, both()).unwrap(), "recover A, recover C");
    assert_eq!(by_hand(lost_file(), -4999, both()), Err(Unfit::TooLittle));
    assert_eq!(by_hand(sent_file(), -6999, Choice::File(FILE.into())), Err(Unfit::TooLittle));
    assert_eq!(by_hand(sent_file(), -5000, both()), Err(Unfit::SentAgain(A.into())));
}

#[test]
fn a_booking_that_comes_again_is_paired_once() {
    let booking = |format: &str, bank_reference: &str, text: &str| Booking {
        booked_on: DAY,
        amount: -1000,
        format: format.into(),
        fingerprint: format!("{bank_reference} {text}"),
        bank_reference: bank_reference.into(),
        ours: OurNames::among(&Name::all_in([], text)),
    };
    let notice = booking("camt.054", "B1", &format!("{FILE} {}", id(A)));
    for (incoming, is_repeat) in [
        (booking("camt.053", "B1", ""), true),
        (booking("camt.053", "B2", FILE), true),
        (booking("mt940", "SHORT", ""), true),
        (booking("camt.053", "B2", ""), false),
        (booking("camt.053", "B1", &names::single_id(A, 2)), false),
        (booking("camt.054", "B1", "another"), false),
        (Booking { amount: 1000, ..notice.clone() }, false),
    ] {
        let paired = pair(std::slice::from_ref(&notice), std::slice::from_ref(&incoming));
        assert_eq!(paired[0].is_some(), is_repeat, "{incoming:?}");
    }
    let twins = [booking("camt.053", "", ""), notice.clone(), notice.clone()];
    assert_eq!(pair(&[notice], &twins), [None, Some(0), None]);
}
