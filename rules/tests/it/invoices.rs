use rules::{
    invoice::{self, Charges},
    vat::{Vat, VatCategory},
};

fn standard(rate: &str) -> Vat {
    Vat { rate: rate.parse().unwrap(), category: VatCategory::Standard }
}

fn commission(terms: Vat, commission: i64, vat: i64) -> Charges {
    Charges { terms, commission, vat, ..Charges::default() }
}

#[test]
fn charges_keep_the_terms_that_they_were_made_under() {
    let booked = [commission(standard("0.1"), 105, 11), commission(standard("0.21"), -50, -11)];
    assert_eq!(invoice::as_invoiced(&booked, standard("0")).unwrap(), booked);
}

#[test]
fn charges_from_before_vat_was_decided_take_the_present_terms() {
    let booked = [commission(standard("0"), 50, 0), commission(standard("0.21"), 50, 11)];
    assert_eq!(invoice::as_invoiced(&booked, standard("0")), None);
    let rounded_once = commission(standard("0.21"), 100, 21);
    assert_eq!(invoice::as_invoiced(&booked, standard("0.21")).unwrap(), [rounded_once]);
    let exempt = Vat { category: VatCategory::Exempt, ..Vat::default() };
    let apart = [commission(exempt, 50, 0), booked[1]];
    assert_eq!(invoice::as_invoiced(&booked, exempt).unwrap(), apart);
}

#[test]
fn a_payment_names_an_invoice_by_its_whole_number() {
    let number = invoice::number("INV-", 42);
    for text in
        ["INV-000042", "für inv 000042, danke", "RG INV000042 2024", "INV-000041+INV/000042"]
    {
        assert!(invoice::is_named_in(text, &number), "{text}");
        assert!(invoice::sequences_in(text).any(|sequence| sequence == 42), "{text}");
    }
    for text in ["000042", "INV-0000421", "INV-1000042", "INV-42", "order 000042 INV"] {
        assert!(!invoice::is_named_in(text, &number), "{text}");
    }
}
