use documents::statement::{Line, Statement};
use jiff::civil::date;
use money::Currency;

use crate::{assert_holds, company, merchant, read_pdf};

const ORDERS: usize = 300;

#[test]
fn pdftotext_finds_each_line_of_a_long_statement_once() {
    let order = |number: usize| Line {
        date: Some(date(2024, 1, 28)),
        description: format!("Order A-{number:05}"),
        gross: Some("1250.00".into()),
        rate: Some("0.0249".parse().unwrap()),
        fixed: Some("0.35".into()),
        commission: Some("31.48".into()),
        amount: "1218.52".into(),
    };
    let mut lines: Vec<Line> = (0..ORDERS).map(order).collect();
    lines.push(Line {
        description: format!("Chargeback of order A-7: {}", "το δέμα δεν έφτασε ποτέ ".repeat(8)),
        amount: "-56.00".into(),
        ..Line::default()
    });
    lines.push(Line { amount: "-9999999999999.00".into(), ..Line::default() });
    let statement = Statement {
        reference: "A7K2M9QX4TB520240129".into(),
        date: date(2024, 1, 29),
        currency: Currency::EUR,
        payer: Some(company()),
        merchant: merchant("Книжарница Ъгъл ЕООД", "бул. Витоша 1", "София"),
        merchant_reference: "corner_books".into(),
        order_count: ORDERS as u64,
        status: "Paid on 30 Jan 2024.".into(),
        figures: vec![("Orders", 37_500_000), ("Commission", -944_400), ("Adjustments", -5_600)],
        amount: 36_550_000,
        lines,
    };
    let pages = read_pdf("statement", &statement.into_pdf().unwrap());

    assert!(pages.len() > 5);
    for (number, page) in (1..).zip(&pages) {
        let footer = format!("Page {number} of {}", pages.len());
        assert_holds(page, &["Date Item Gross Rate Commission Amount", &footer]);
    }
    let whole = pages.join(" ");
    for number in 0..ORDERS {
        let line = format!("Order A-{number:05} 1,250.00 2.49% + 0.35 31.48 1,218.52");
        assert_eq!(whole.matches(&line).count(), 1, "{line} in {}", pages[1]);
    }
    assert_holds(
        pages.last().unwrap(),
        &["−56.00", "−9,999,999,999,999.00", "Payout 365,500.00 EUR"],
    );
}
