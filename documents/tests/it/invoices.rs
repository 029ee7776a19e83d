use std::io::{Cursor, Read};

use documents::{
    Archive, Error,
    invoice::{Charges, Earlier, Invoice, Kind, Treatment},
};
use jiff::civil::date;
use money::Currency;

use crate::{assert_holds, company, keep, merchant, read_pdf};

fn standard() -> Invoice {
    Invoice {
        kind: Kind::Invoice,
        number: "INV-000042".into(),
        issued_on: date(2024, 2, 2),
        due_on: Some(date(2024, 2, 16)),
        month: date(2024, 1, 1),
        currency: Currency::EUR,
        seller: company(),
        buyer: merchant("Βιβλιοπωλείο Γωνία Α.Ε.", "Οδός Ερμού 12", "Αθήνα"),
        merchant_reference: "corner_books".into(),
        charges: vec![Charges {
            treatment: Treatment::Standard("0.21".parse().unwrap()),
            commission: 123_456,
            minimum_fees: 1_500,
            other_fees: -500,
            vat: 26_136,
        }],
        taken: 148_777,
        paid_before: 0,
        earlier: None,
        iban: Some("ES9121000418450200051332".into()),
        bic: Some("CAIXESBBXXX".into()),
        exemption_reason: None,
        note: None,
    }
}

fn untaxed(treatment: Treatment, commission: i64) -> Charges {
    Charges { treatment, commission, minimum_fees: 0, other_fees: 0, vat: 0 }
}

fn cancellation() -> Invoice {
    let original = standard();
    let Charges { treatment, commission, minimum_fees, other_fees, vat } = original.charges[0];
    Invoice {
        kind: Kind::CreditNote,
        number: "INV-000043".into(),
        due_on: None,
        charges: vec![Charges {
            treatment,
            commission: -commission,
            minimum_fees: -minimum_fees,
            other_fees: -other_fees,
            vat: -vat,
        }],
        taken: -original.taken,
        earlier: Some(Earlier {
            number: original.number.clone(),
            issued_on: original.issued_on,
            cancelled_because: Some("Wrong address".into()),
        }),
        ..original
    }
}

/// Without the spaces between elements.
fn ubl(name: &str, invoice: &Invoice) -> String {
    let xml = invoice.to_ubl().unwrap();
    keep(&format!("{name}.xml"), &xml);
    String::from_utf8(xml).unwrap().lines().map(str::trim).collect()
}

#[test]
fn pdftotext_reads_an_invoice_with_a_greek_name() {
    let pdf = standard().to_pdf().unwrap();
    let pages = read_pdf("greek", &pdf);
    assert_eq!(pages.len(), 1);
    assert_holds(
        &pages[0],
        &[
            "Βιβλιοπωλείο Γωνία Α.Ε.",
            "18.15 EUR due",
            "Other fees 21% −5.00",
            "VAT at 21% on 1,244.56 261.36",
            "Total 1,505.92",
            "Taken from payouts −1,487.77",
            "IBAN ES91 2100 0418 4502 0005 1332",
            "Page 1 of 1",
        ],
    );
    assert!(!pages[0].contains("stands for"));
    assert_eq!(pdf, standard().to_pdf().unwrap());
}

#[test]
fn pdftotext_finds_all_of_a_long_name_and_both_ids_of_a_reverse_charge() {
    let name = "Общество с ограниченной ответственностью «Первая международная торгово-промышленная \
                компания редких книг, карт и гравюр имени Жёлтой реки»";
    let street = "W".repeat(140);
    let invoice = Invoice {
        buyer: merchant(name, &street, "София"),
        merchant_reference: "a_reference_that_goes_on_for_rather_longer_than_its_column".into(),
        charges: vec![untaxed(Treatment::ReverseCharge, 99_999_999_999)],
        taken: 99_999_999_999,
        due_on: None,
        note: Some("Registered in Barcelona, volume 1, sheet B-2.".into()),
        ..standard()
    };
    let page = read_pdf("cyrillic", &invoice.to_pdf().unwrap()).remove(0);
    assert_holds(&page, &[name, "Nothing to pay", "ESB12345674, and yours is EL123456783"]);
    assert_holds(&page.replace(' ', ""), &[&street, &invoice.merchant_reference]);
    assert!(!page.contains("IBAN"));
}

#[test]
fn pdftotext_finds_the_characters_that_the_font_lacks() {
    let invoice =
        Invoice { buyer: merchant("東京書店 Ltd", "Phố Huế 1", "Hà Nội"), ..standard() };
    let page = read_pdf("missing-letters", &invoice.to_pdf().unwrap()).remove(0);
    assert_holds(&page, &["東京書店 Ltd", "Phố Huế 1", "stands for a character"]);
}

#[test]
fn pdftotext_reads_what_a_credit_note_cancels() {
    let page = read_pdf("credit-note", &cancellation().to_pdf().unwrap()).remove(0);
    let parts = ["Credit note", "Cancels INV-000042 of 2 Feb 2024: Wrong", "credited 1,505.92"];
    assert_holds(&page, &parts);
}

#[test]
fn a_credit_note_has_the_other_sign_and_no_price_is_below_zero() {
    assert_holds(
        &ubl("credit-note", &cancellation()),
        &[
            "<cac:InvoiceDocumentReference><cbc:ID>INV-000042</cbc:ID>",
            r#"<cbc:TaxInclusiveAmount currencyID="EUR">1505.92<"#,
            r#">-1</cbc:CreditedQuantity><cbc:LineExtensionAmount currencyID="EUR">-5.00<"#,
            r#"<cbc:PriceAmount currencyID="EUR">5.00<"#,
        ],
    );
}

#[test]
fn a_name_stays_text_in_xml() {
    let invoice = Invoice { buyer: merchant("<b>&\u{ffff}]]>", "1", "2"), ..standard() };
    assert_holds(&ubl("markup", &invoice), &[">&lt;b&gt;&amp; ]]&gt;</cbc:RegistrationName>"]);
}

#[test]
fn out_of_scope_stands_alone_and_without_vat_ids() {
    let mut invoice = Invoice { charges: vec![untaxed(Treatment::OutOfScope, 700)], ..standard() };
    let alone = ubl("out-of-scope", &invoice);
    assert!(alone.contains("<cbc:ID>O</cbc:ID>") && !alone.contains("PartyTaxScheme"));

    invoice.charges.push(untaxed(Treatment::Exempt, 300));
    let mixed = ubl("mixed", &invoice);
    assert!(!mixed.contains("<cbc:ID>O</cbc:ID>"));
    assert_holds(&mixed, &[">10.00</cbc:TaxableAmount>", "Not subject to VAT; Exempt from VAT"]);
}

#[test]
fn a_currency_with_three_decimals_has_no_xml() {
    let invoice = Invoice { currency: "KWD".parse().unwrap(), ..standard() };
    assert!(matches!(invoice.to_ubl(), Err(Error::TooManyDecimals(_))));
}

#[test]
fn a_vat_id_starts_with_its_country() {
    assert_eq!(documents::vat_id("de 123.456-789").as_deref(), Some("DE123456789"));
    assert_eq!(documents::vat_id("EL123456783").as_deref(), Some("EL123456783"));
    for wrong in ["B12345674", "DE", "ZZ1", "Δ1", "€", ""] {
        assert_eq!(documents::vat_id(wrong), None, "{wrong}");
    }
}

#[test]
fn the_pieces_of_an_archive_are_a_zip_file() {
    let mut archive = Archive::default();
    let mut file = archive.add("one.txt", date(2024, 2, 2), b"first").unwrap();
    assert!(!file.is_empty());
    file.extend(archive.add("two.txt", date(2024, 2, 2), b"second").unwrap());
    file.extend(archive.finish().unwrap());

    let mut zip = zip::ZipArchive::new(Cursor::new(file)).unwrap();
    let mut second = String::new();
    zip.by_name("two.txt").unwrap().read_to_string(&mut second).unwrap();
    assert_eq!((zip.len(), second.as_str()), (2, "second"));
}
