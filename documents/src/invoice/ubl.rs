//! An invoice for programs: UBL 2.1, within EN 16931. The schema fixes the order of the elements.
//! Names such as BR-27 are those of the standard's rules.

use std::io;

use quick_xml::{
    Writer,
    events::{BytesDecl, BytesStart, BytesText, Event},
};

use super::{Invoice, Kind, Line, Subtotal, Treatment};
use crate::{Party, wording};

type Xml = Writer<Vec<u8>>;

const NAMESPACE: &str = "urn:oasis:names:specification:ubl:schema:xsd";
const CREDIT_TRANSFER: &str = "30";
const UNIT_ONE: &str = "C62";

pub fn write(invoice: &Invoice) -> io::Result<Vec<u8>> {
    let root = root(invoice);
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element(root)
        .with_attribute(("xmlns", format!("{NAMESPACE}:{root}-2").as_str()))
        .with_attribute(("xmlns:cac", format!("{NAMESPACE}:CommonAggregateComponents-2").as_str()))
        .with_attribute(("xmlns:cbc", format!("{NAMESPACE}:CommonBasicComponents-2").as_str()))
        .write_inner_content(|xml| {
            heading(xml, invoice)?;
            party(xml, invoice, Side::Seller)?;
            party(xml, invoice, Side::Buyer)?;
            payment(xml, invoice)?;
            totals(xml, invoice)?;
            (1..).zip(invoice.lines()).try_for_each(|(id, one)| line(xml, invoice, id, one))
        })?;
    let mut bytes = xml.into_inner();
    bytes.push(b'\n');
    Ok(bytes)
}

fn root(invoice: &Invoice) -> &'static str {
    match invoice.kind {
        Kind::Invoice => "Invoice",
        Kind::CreditNote => "CreditNote",
    }
}

fn heading(xml: &mut Xml, invoice: &Invoice) -> io::Result<()> {
    text(xml, "CustomizationID", "urn:cen.eu:en16931:2017")?;
    text(xml, "ID", &invoice.number)?;
    text(xml, "IssueDate", &invoice.issued_on.to_string())?;
    match invoice.kind {
        Kind::Invoice => {
            optional(xml, "DueDate", invoice.due_on.map(|day| day.to_string()).as_deref())?;
            text(xml, "InvoiceTypeCode", "380")?;
        }
        Kind::CreditNote => text(xml, "CreditNoteTypeCode", "381")?,
    }
    let correction = invoice.earlier.as_ref().map(|earlier| earlier.sentence());
    for note in [&correction, &invoice.note].into_iter().flatten() {
        // What stands between the first two # is read as a subject code. AAI is "general".
        let subject = if note.contains('#') { "#AAI#" } else { "" };
        text(xml, "Note", &format!("{subject}{note}"))?;
    }
    text(xml, "DocumentCurrencyCode", invoice.currency.code())?;
    text(xml, "BuyerReference", &invoice.merchant_reference)?;
    group(xml, "InvoicePeriod", |xml| {
        text(xml, "StartDate", &invoice.month.to_string())?;
        text(xml, "EndDate", &invoice.month.last_of_month().to_string())
    })?;
    let Some(earlier) = &invoice.earlier else { return Ok(()) };
    group(xml, "BillingReference/InvoiceDocumentReference", |xml| {
        text(xml, "ID", &earlier.number)?;
        text(xml, "IssueDate", &earlier.issued_on.to_string())
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Seller,
    Buyer,
}

fn party(xml: &mut Xml, invoice: &Invoice, side: Side) -> io::Result<()> {
    let (element, party): (_, &Party) = match side {
        Side::Seller => ("AccountingSupplierParty/Party", &invoice.seller),
        Side::Buyer => ("AccountingCustomerParty/Party", &invoice.buyer),
    };
    group(xml, element, |xml| {
        // BR-O-02 forbids VAT ids as such, but BR-CO-26 still wants some id of the seller.
        let is_out_of_scope = is_wholly_out_of_scope(invoice);
        if is_out_of_scope && side == Side::Seller && party.registration_number.is_none() {
            optional(xml, "PartyIdentification/ID", party.vat_id.as_deref())?;
        }
        group(xml, "PostalAddress", |xml| {
            optional(xml, "StreetName", party.street.as_deref())?;
            optional(xml, "CityName", party.city.as_deref())?;
            optional(xml, "PostalZone", party.postcode.as_deref())?;
            // The standard has a code of its own for Kosovo.
            let country = party.country.as_ref().map(|code| code.replace("XK", "1A"));
            optional(xml, "Country/IdentificationCode", country.as_deref())
        })?;
        if let Some(vat_id) = party.vat_id.as_ref().filter(|_| !is_out_of_scope) {
            group(xml, "PartyTaxScheme", |xml| {
                text(xml, "CompanyID", vat_id)?;
                text(xml, "TaxScheme/ID", "VAT")
            })?;
        }
        group(xml, "PartyLegalEntity", |xml| {
            text(xml, "RegistrationName", &party.name)?;
            optional(xml, "CompanyID", party.registration_number.as_deref())
        })?;
        optional(xml, "Contact/ElectronicMail", party.email.as_deref())
    })
}

fn payment(xml: &mut Xml, invoice: &Invoice) -> io::Result<()> {
    if let Some(iban) = invoice.iban.as_ref().filter(|_| invoice.owed_by_merchant() > 0) {
        group(xml, "PaymentMeans", |xml| {
            text(xml, "PaymentMeansCode", CREDIT_TRANSFER)?;
            text(xml, "PaymentID", &invoice.number)?;
            group(xml, "PayeeFinancialAccount", |xml| {
                text(xml, "ID", iban)?;
                optional(xml, "FinancialInstitutionBranch/ID", invoice.bic.as_deref())
            })
        })?;
    }
    text(xml, "PaymentTerms/Note", &invoice.payment_terms())
}

fn totals(xml: &mut Xml, invoice: &Invoice) -> io::Result<()> {
    let totals = invoice.totals();
    group(xml, "TaxTotal", |xml| {
        amount(xml, invoice, "TaxAmount", totals.vat)?;
        for (Subtotal { treatment, net, vat }, reason) in breakdown(invoice) {
            group(xml, "TaxSubtotal", |xml| {
                amount(xml, invoice, "TaxableAmount", net)?;
                amount(xml, invoice, "TaxAmount", vat)?;
                category(xml, "TaxCategory", treatment, reason.as_deref())
            })?;
        }
        Ok(())
    })?;
    group(xml, "LegalMonetaryTotal", |xml| {
        amount(xml, invoice, "LineExtensionAmount", totals.net)?;
        amount(xml, invoice, "TaxExclusiveAmount", totals.net)?;
        amount(xml, invoice, "TaxInclusiveAmount", totals.total)?;
        amount(xml, invoice, "PrepaidAmount", totals.taken + totals.paid_before)?;
        amount(xml, invoice, "PayableAmount", totals.due)
    })
}

/// One subtotal for each category and rate, with the reason where it bears no VAT.
fn breakdown(invoice: &Invoice) -> Vec<(Subtotal, Option<String>)> {
    let mut merged: Vec<(Subtotal, Option<String>)> = Vec::new();
    for subtotal in invoice.subtotals() {
        let treatment = as_declared(invoice, subtotal.treatment);
        let reason = invoice.reason_for(subtotal.treatment);
        match merged.iter_mut().find(|(other, _)| other.treatment == treatment) {
            Some((other, reasons)) => {
                other.net += subtotal.net;
                other.vat += subtotal.vat;
                *reasons = reasons.take().zip(reason).map(|(one, two)| format!("{one}; {two}"));
            }
            None => merged.push((Subtotal { treatment, ..subtotal }, reason.map(str::to_owned))),
        }
    }
    merged
}

fn is_wholly_out_of_scope(invoice: &Invoice) -> bool {
    invoice.charges.iter().all(|charges| charges.treatment == Treatment::OutOfScope)
}

/// BR-O-11 lets nothing stand beside "out of scope". In a month in which a merchant's category
/// changed, those charges go as exempt, with their own reason.
fn as_declared(invoice: &Invoice, treatment: Treatment) -> Treatment {
    let stands_beside_others =
        treatment == Treatment::OutOfScope && !is_wholly_out_of_scope(invoice);
    if stands_beside_others { Treatment::Exempt } else { treatment }
}

fn category(
    xml: &mut Xml,
    element: &str,
    treatment: Treatment,
    reason: Option<&str>,
) -> io::Result<()> {
    let (code, percent) = match treatment {
        Treatment::Standard(rate) => ("S", Some(wording::percentage(rate))),
        Treatment::ReverseCharge => ("AE", Some("0".to_owned())),
        Treatment::Exempt => ("E", Some("0".to_owned())),
        Treatment::OutOfScope => ("O", None),
    };
    group(xml, element, |xml| {
        text(xml, "ID", code)?;
        optional(xml, "Percent", percent.as_deref())?;
        optional(xml, "TaxExemptionReason", reason)?;
        text(xml, "TaxScheme/ID", "VAT")
    })
}

fn line(xml: &mut Xml, invoice: &Invoice, id: u32, line: Line) -> io::Result<()> {
    let (element, quantity_element) = match invoice.kind {
        Kind::Invoice => ("InvoiceLine", "cbc:InvoicedQuantity"),
        Kind::CreditNote => ("CreditNoteLine", "cbc:CreditedQuantity"),
    };
    group(xml, element, |xml| {
        text(xml, "ID", &id.to_string())?;
        // BR-27 forbids a price below zero, so the quantity has the sign.
        let quantity = if line.amount < 0 { "-1" } else { "1" };
        xml.create_element(quantity_element)
            .with_attribute(("unitCode", UNIT_ONE))
            .write_text_content(BytesText::new(quantity))?;
        amount(xml, invoice, "LineExtensionAmount", line.amount)?;
        group(xml, "Item", |xml| {
            text(xml, "Name", line.title)?;
            category(xml, "ClassifiedTaxCategory", as_declared(invoice, line.treatment), None)
        })?;
        group(xml, "Price", |xml| amount(xml, invoice, "PriceAmount", line.amount.abs()))
    })
}

fn amount(xml: &mut Xml, invoice: &Invoice, name: &str, minor: i64) -> io::Result<()> {
    xml.create_element(format!("cbc:{name}"))
        .with_attribute(("currencyID", invoice.currency.code()))
        .write_text_content(BytesText::new(&invoice.currency.format(minor)))
        .map(drop)
}

/// `content` inside the nested elements of `path`, as in `AccountingSupplierParty/Party`.
fn group(
    xml: &mut Xml,
    path: &str,
    content: impl FnOnce(&mut Xml) -> io::Result<()>,
) -> io::Result<()> {
    let names: Vec<BytesStart<'_>> =
        path.split('/').map(|name| BytesStart::new(format!("cac:{name}"))).collect();
    names.iter().try_for_each(|name| xml.write_event(Event::Start(name.borrow())))?;
    content(xml)?;
    names.iter().rev().try_for_each(|name| xml.write_event(Event::End(name.to_end())))
}

/// `value` inside the nested elements of `path`, as in `TaxScheme/ID`.
fn text(xml: &mut Xml, path: &str, value: &str) -> io::Result<()> {
    let write = |xml: &mut Xml, name: &str| {
        let is_not_xml = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        let value = value.replace(is_not_xml, " ");
        xml.create_element(format!("cbc:{name}"))
            .write_text_content(BytesText::new(&value))
            .map(drop)
    };
    match path.rsplit_once('/') {
        Some((outer, name)) => group(xml, outer, |xml| write(xml, name)),
        None => write(xml, path),
    }
}

fn optional(xml: &mut Xml, path: &str, value: Option<&str>) -> io::Result<()> {
    value.map_or(Ok(()), |value| text(xml, path, value))
}
