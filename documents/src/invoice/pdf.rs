//! An invoice for people.

use super::{Invoice, Kind, Line, Subtotal, Treatment};
use crate::{
    Error,
    pdf::{
        Column, HAIRLINE, INK, LEFT, Pages, RIGHT, Row,
        parts::{self, BODY, GAP, LABEL, STRONG, sum_line},
    },
    wording,
};

const DESCRIPTION: Column = Column::left(LEFT, RIGHT - 2000);
const VAT: Column = Column::right(RIGHT - 2000, RIGHT - 1100);
const AMOUNT: Column = Column::right(RIGHT - 1100, RIGHT);

pub fn write(invoice: &Invoice) -> Result<Vec<u8>, Error> {
    let title = match invoice.kind {
        Kind::Invoice => "Invoice",
        Kind::CreditNote => "Credit note",
    };
    let mut facts = vec![
        ("Issued", wording::day(invoice.issued_on)),
        ("Period of supply", wording::month(invoice.month)),
        ("Merchant", invoice.merchant_reference.clone()),
    ];
    let due_on = invoice.due_on.filter(|_| invoice.owed_by_merchant() != 0);
    facts.extend(due_on.map(|day| ("Due", wording::day(day))));

    let mut pages = Pages::new();
    parts::masthead(&mut pages, title, &invoice.number, &facts);
    parts::parties(&mut pages, &[("From", &invoice.seller), ("To", &invoice.buyer)]);
    parts::headline(&mut pages, &headline(invoice), &invoice.payment_terms());
    lines(&mut pages, invoice);
    pages.skip(GAP / 4);
    pages.add_together(sums(invoice));
    pages.skip(GAP);
    notes(&mut pages, invoice);
    pages.finish(&format!("{title} {}", invoice.number))
}

fn headline(invoice: &Invoice) -> String {
    let owed = invoice.owed_by_merchant();
    let amount = wording::money(owed.abs(), invoice.currency);
    match (&invoice.earlier, owed) {
        (Some(earlier), _) if invoice.is_cancellation() => format!("Cancels {}", earlier.number),
        (_, 1..) => format!("{amount} due"),
        (_, ..0) => format!("{amount} due to you"),
        (_, 0) => "Nothing to pay".to_owned(),
    }
}

fn lines(pages: &mut Pages, invoice: &Invoice) {
    let heading = Row::new([
        DESCRIPTION.with(LABEL, "Description"),
        VAT.with(LABEL, "VAT"),
        AMOUNT.with(LABEL, format!("Amount in {}", invoice.currency)),
    ]);
    let row = |Line { title, treatment, amount }| {
        let vat = match treatment {
            Treatment::Standard(rate) => format!("{}%", wording::percentage(rate)),
            Treatment::ReverseCharge => "Reverse charge".to_owned(),
            Treatment::Exempt => "Exempt".to_owned(),
            Treatment::OutOfScope => "Out of scope".to_owned(),
        };
        let cells = [
            DESCRIPTION.with(BODY, title),
            VAT.with(BODY, vat),
            AMOUNT.with(BODY.figures(), wording::amount(amount, invoice.currency)),
        ];
        Row::new(cells).padded(60).ruled(HAIRLINE)
    };
    pages.add_table(heading.padded(45).ruled(INK), invoice.lines().into_iter().map(row));
}

fn sums(invoice: &Invoice) -> Vec<Row> {
    let totals = invoice.totals();
    let amount = |minor| wording::amount(minor, invoice.currency);
    let mut rows = vec![sum_line(BODY, "Net", &amount(totals.net))];
    for Subtotal { treatment, net, vat } in invoice.subtotals() {
        let label = match treatment {
            Treatment::Standard(rate) => format!("VAT at {}%", wording::percentage(rate)),
            Treatment::ReverseCharge => "Reverse charge".to_owned(),
            Treatment::Exempt | Treatment::OutOfScope => "No VAT".to_owned(),
        };
        rows.push(sum_line(BODY, &format!("{label} on {}", amount(net)), &amount(vat)));
    }
    let last = rows.pop().map(|row| row.ruled(HAIRLINE));
    rows.extend(last);
    let total = if invoice.kind == Kind::Invoice { "Total" } else { "Total credited" };
    rows.push(sum_line(STRONG, total, &amount(totals.total)));
    if invoice.is_cancellation() {
        return rows;
    }

    let taken = if invoice.taken < 0 { "Given back in payouts" } else { "Taken from payouts" };
    if totals.paid_before != 0 {
        rows.push(sum_line(BODY, "Paid before", &amount(-totals.paid_before)));
    }
    rows.push(sum_line(BODY, taken, &amount(-totals.taken)).ruled(INK));
    let owed = invoice.owed_by_merchant();
    let due = if owed < 0 { "Due to you" } else { "Due" };
    rows.push(sum_line(STRONG, &format!("{due} in {}", invoice.currency), &amount(owed.abs())));
    rows
}

fn notes(pages: &mut Pages, invoice: &Invoice) {
    if let Some(earlier) = &invoice.earlier {
        parts::note(pages, "Correction", &earlier.sentence());
    }
    for charges in &invoice.charges {
        let Some(reason) = invoice.reason_for(charges.treatment) else { continue };
        let text = match (charges.treatment, &invoice.seller.vat_id, &invoice.buyer.vat_id) {
            (Treatment::ReverseCharge, Some(ours), Some(yours)) => {
                format!("{reason}. Our VAT id is {ours}, and yours is {yours}.")
            }
            _ => reason.to_owned(),
        };
        parts::note(pages, "VAT", &text);
    }
    if let Some(iban) = invoice.iban.as_ref().filter(|_| invoice.owed_by_merchant() > 0) {
        let letters: Vec<char> = iban.chars().collect();
        let groups: Vec<String> = letters.chunks(4).map(String::from_iter).collect();
        let bic = invoice.bic.as_ref().map(|bic| format!(", BIC {bic}")).unwrap_or_default();
        parts::note(pages, "Pay to", &format!("IBAN {}{bic}", groups.join(" ")));
    }
    if let Some(note) = &invoice.note {
        parts::note(pages, "Note", note);
    }
}
