//! A payout's statement: how it adds up, and then each of its lines.

use jiff::civil::Date;
use money::{Currency, Rate};

use crate::{
    Error, Party,
    pdf::{
        Column, HAIRLINE, INK, LEFT, MUTED, Pages, RIGHT, Row, Style,
        parts::{self, BODY, GAP, LABEL, STRONG},
    },
    wording,
};

/// About 600 pages. A PDF is put together in memory, so this bounds what one takes.
pub const MAX_LINES: usize = 25_000;

const SMALL: Style = Style::new(82);
const DATE: Column = Column::left(LEFT, LEFT + 600);
const ITEM: Column = Column::left(LEFT + 600, RIGHT - 2450);
const GROSS: Column = Column::right(RIGHT - 2420, RIGHT - 1830);
const RATE: Column = Column::right(RIGHT - 1830, RIGHT - 1180);
const COMMISSION: Column = Column::right(RIGHT - 1180, RIGHT - 620);
const AMOUNT: Column = Column::right(RIGHT - 620, RIGHT);

#[derive(Debug, Clone)]
pub struct Statement {
    pub reference: String,
    pub date: Date,
    pub currency: Currency,
    /// None until the company is set up.
    pub payer: Option<Party>,
    pub merchant: Party,
    pub merchant_reference: String,
    pub order_count: u64,
    /// Where its payment stands, as a sentence.
    pub status: String,
    /// What each figure is called, and the minor units that it adds to the payout.
    pub figures: Vec<(&'static str, i64)>,
    pub amount: i64,
    pub lines: Vec<Line>,
}

/// Its amounts are decimal numbers, such as `-12.50`.
#[derive(Debug, Clone, Default)]
pub struct Line {
    pub date: Option<Date>,
    pub description: String,
    pub gross: Option<String>,
    pub rate: Option<Rate>,
    pub fixed: Option<String>,
    pub commission: Option<String>,
    pub amount: String,
}

impl Statement {
    pub fn into_pdf(self) -> Result<Vec<u8>, Error> {
        let facts = [
            ("Payout day", wording::day(self.date)),
            ("Orders", wording::grouped(&self.order_count.to_string())),
            ("Merchant", self.merchant_reference.clone()),
            ("Currency", self.currency.to_string()),
        ];
        let mut parties: Vec<_> = self.payer.iter().map(|payer| ("From", payer)).collect();
        parties.push(("To", &self.merchant));
        let payout = wording::money(self.amount, self.currency);

        let mut pages = Pages::new();
        parts::masthead(&mut pages, "Payout statement", &self.reference, &facts);
        parts::parties(&mut pages, &parties);
        parts::headline(&mut pages, &payout, &self.status);
        pages.add_together(self.summary());
        pages.skip(GAP);
        pages.add_table(heading(), self.lines.into_iter().map(row));
        pages.add(total_row(STRONG, "Payout", &payout).padded(60));
        pages.finish(&format!("Payout statement {}. This is not an invoice.", self.reference))
    }

    fn summary(&self) -> Vec<Row> {
        let amount = |minor| wording::amount(minor, self.currency);
        let mut rows = vec![total_row(LABEL, "How it adds up", "").padded(45).ruled(INK)];
        for &(title, minor) in &self.figures {
            rows.push(total_row(BODY, title, &amount(minor)).padded(35).ruled(HAIRLINE));
        }
        rows.push(total_row(STRONG, "Payout", &amount(self.amount)).padded(45));
        rows
    }
}

fn total_row(style: Style, title: &str, amount: &str) -> Row {
    Row::new([
        Column::left(LEFT, RIGHT - 2000).with(style, title),
        Column::right(RIGHT - 2000, RIGHT).with(style.figures(), amount),
    ])
}

fn heading() -> Row {
    let titles = [
        (DATE, "Date"),
        (ITEM, "Item"),
        (GROSS, "Gross"),
        (RATE, "Rate"),
        (COMMISSION, "Commission"),
        (AMOUNT, "Amount"),
    ];
    Row::new(titles.map(|(column, title)| column.with(LABEL, title))).padded(45).ruled(INK)
}

fn row(line: Line) -> Row {
    let figure = |decimal: Option<&str>| decimal.map(wording::grouped).unwrap_or_default();
    let rate = line.rate.map(|rate| format!("{}%", wording::percentage(rate))).unwrap_or_default();
    let fixed = line.fixed.map(|fixed| format!(" +\u{a0}{fixed}")).unwrap_or_default();
    let quiet = SMALL.coloured(MUTED);
    let cells = [
        DATE.with(quiet, line.date.map(wording::day).unwrap_or_default()),
        ITEM.with(SMALL, line.description),
        GROSS.with(SMALL.figures(), figure(line.gross.as_deref())),
        RATE.with(quiet, rate + &fixed),
        COMMISSION.with(SMALL.figures(), figure(line.commission.as_deref())),
        AMOUNT.with(SMALL.figures(), wording::grouped(&line.amount)),
    ];
    Row::new(cells).padded(22).ruled(HAIRLINE)
}
