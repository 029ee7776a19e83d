use bank_formats::{
    BankText, Calendar,
    pain001::{Account, Address, Order, Party, Transfer},
};
use jiff::{Timestamp, civil::date};
use rand::{RngExt, SeedableRng, rngs::StdRng};

fn party(account: Account, bic: Option<&str>, city: Option<&str>) -> Party {
    Party {
        name: BankText::name("Corner <Books>").unwrap(),
        address: Address::new(Some("Bahnhofstraße 1"), Some("8001"), city, Some("ch")),
        account,
        bic: bic.map(str::to_owned),
    }
}

fn transfer(number: i64, creditor: Party) -> Transfer {
    let end_to_end_id = format!("PAYMENT-{number}");
    Transfer { end_to_end_id, amount: 1000 * number, creditor, remittance: "payout".into() }
}

pub fn sepa_order() -> Order {
    let iban = |iban: &str| Account::Iban(iban.to_owned());
    Order {
        id: "FILE-1".into(),
        created_at: Timestamp::UNIX_EPOCH,
        execution_date: date(2027, 3, 5),
        currency: "EUR".parse().unwrap(),
        service_level: Some("SEPA".into()),
        charge_bearer: "SLEV".into(),
        batch_booking: true,
        organisation_id: BankText::new("B12345678000", 35),
        debtor: party(iban("DE89370400440532013000"), None, Some("Basel")),
        transfers: vec![
            transfer(1, party(iban("CH9300762011623852957"), Some("UBSWCHZH80A"), Some("Zürich"))),
            transfer(2, party(iban("NL91ABNA0417164300"), None, None)),
        ],
    }
}

pub fn yen_order() -> Order {
    let account = Account::Domestic { number: "1234567".into(), bank_code: Some("0005001".into()) };
    Order {
        currency: "JPY".parse().unwrap(),
        service_level: None,
        charge_bearer: "DEBT".into(),
        debtor: party(account.clone(), Some("BOTKJPJT"), None),
        transfers: vec![transfer(1, party(account, None, Some("Tokyo")))],
        ..sepa_order()
    }
}

fn without_indent(order: &Order) -> String {
    String::from_utf8(order.to_xml().unwrap()).unwrap().lines().map(str::trim).collect()
}

#[test]
fn an_order_has_both_ids_and_the_addresses_that_are_known() {
    let xml = without_indent(&sepa_order());
    assert!(xml.contains("<BtchBookg>true</BtchBookg><NbOfTxs>2</NbOfTxs><CtrlSum>30.00<"));
    assert!(xml.contains("<InstrId>PAYMENT-2</InstrId><EndToEndId>PAYMENT-2</EndToEndId>"));
    assert!(xml.contains("<PstCd>8001</PstCd><TwnNm>Zurich</TwnNm><Ctry>CH</Ctry>"));
    assert!(xml.contains("<DbtrAgt><FinInstnId><Othr><Id>NOTPROVIDED<"));
    assert_eq!([xml.matches("<PstlAdr>").count(), xml.matches("<CdtrAgt>").count()], [2, 1]);
}

#[test]
fn an_order_outside_sepa_has_its_own_currency_and_account_numbers() {
    let xml = without_indent(&yen_order());
    assert!(xml.contains("<InstdAmt Ccy=\"JPY\">1000</InstdAmt>"));
    assert!(xml.contains("<CdtrAgt><FinInstnId><ClrSysMmbId><MmbId>0005001<"));
    assert!(xml.contains("<CdtrAcct><Id><Othr><Id>1234567<"));
    assert!(!xml.contains("SvcLvl"));
}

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
        let moved = Calendar::Target.business_day_from(asked.parse().unwrap());
        assert_eq!(moved.to_string(), given, "{asked}");
    }
    assert_eq!(Calendar::Weekdays.business_day_from(date(2027, 3, 26)), date(2027, 3, 26));
    assert_eq!(Calendar::Weekdays.business_day_from(date(2027, 3, 27)), date(2027, 3, 29));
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
        assert_eq!(BankText::name(name).as_ref().map(BankText::as_str), written);
    }
}

#[test]
fn any_text_gives_a_name_that_a_bank_takes_or_none() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..2000 {
        let last = ['0', '\u{7f}', '\u{3000}', char::MAX][random.random_range(0..4)];
        let length = random.random_range(0..120);
        let text: String = (0..length).map(|_| random.random_range('\0'..=last)).collect();
        let Some(name) = BankText::name(&text) else { continue };
        let name = name.as_str();
        assert!(name.len() <= 70 && !name.contains("//"), "{name}");
        assert_eq!(name, name.trim_matches([' ', '/']));
        assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || " /-?:().,'+".contains(c)));
    }
}
