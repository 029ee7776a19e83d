//! The styles and blocks that invoices and statements share.

use super::{ACCENT, Cell, Column, HAIRLINE, LEFT, MUTED, Pages, RIGHT, Row, Style};
use crate::Party;

pub const BODY: Style = Style::new(95);
pub const STRONG: Style = BODY.bold();
pub const LABEL: Style = Style::new(80).bold().coloured(MUTED);
pub const FINE: Style = Style::new(75).coloured(MUTED);
const TITLE: Style = Style::new(240).bold().coloured(ACCENT);
const HEADLINE: Style = Style::new(150).bold().coloured(ACCENT);

/// Between one block and the next.
pub const GAP: i32 = 260;
const GUTTER: i32 = 200;
const MIDDLE: i32 = (LEFT + RIGHT) / 2;
pub const WHOLE_WIDTH: Column = Column::left(LEFT, RIGHT);

/// The title, and below it a line of up to four facts, each with its label.
pub fn masthead(pages: &mut Pages, title: &str, subtitle: &str, facts: &[(&str, String)]) {
    let heading = WHOLE_WIDTH.with(TITLE, title).and(Style::new(110).coloured(MUTED), subtitle);
    pages.add(Row::new([heading]));
    pages.skip(GAP / 2);
    pages.add(Row::new(Vec::new()).padded(5).ruled(HAIRLINE));
    let width = (RIGHT - LEFT) / 4;
    let fact = |(index, (label, value)): (i32, &(&str, String))| {
        let left = LEFT + index * width;
        Column::left(left, left + width - GUTTER / 2).with(LABEL, label).and(BODY, value)
    };
    let facts: Vec<Cell> = (0..).zip(facts).map(fact).collect();
    pages.add(Row::new(facts).padded(100).ruled(HAIRLINE));
    pages.skip(GAP);
}

/// One or two parties side by side, each under its label.
pub fn parties(pages: &mut Pages, parties: &[(&str, &Party)]) {
    let columns = [Column::left(LEFT, MIDDLE - GUTTER), Column::left(MIDDLE, RIGHT)];
    let cell = |(column, (label, party)): (Column, &(&str, &Party))| {
        let named = column.with(LABEL, label).and(Style::new(105).bold(), &party.name);
        party.details().iter().fold(named, |cell, line| cell.and(BODY, line))
    };
    pages.add(Row::new(columns.into_iter().zip(parties).map(cell).collect::<Vec<_>>()));
    pages.skip(GAP);
}

/// What the reader most wants to know.
pub fn headline(pages: &mut Pages, text: &str, explanation: &str) {
    let inside = Column::left(LEFT + 160, RIGHT - 160);
    pages.add(Row::new([inside.with(HEADLINE, text).and(BODY, explanation)]).padded(130).tinted());
    pages.skip(GAP);
}

/// A line of a sum at the right of the page.
pub fn sum_line(style: Style, label: &str, amount: &str) -> Row {
    let label = Column::left(MIDDLE, RIGHT - 900).with(style, label);
    Row::new([label, Column::right(RIGHT - 900, RIGHT).with(style.figures(), amount)]).padded(35)
}

pub fn note(pages: &mut Pages, label: &str, text: &str) {
    pages.add(Row::new([WHOLE_WIDTH.with(LABEL, label).and(BODY, text)]));
    pages.skip(GAP / 2);
}
