//! A4 pages that are filled from top to bottom with rows of text. Lengths are tenths of a point.

mod paint;
pub mod parts;
mod typeface;

pub use self::typeface::Style;
use crate::Error;

const PAGE_WIDTH: i32 = 5953;
const PAGE_HEIGHT: i32 = 8419;
pub const LEFT: i32 = 560;
pub const RIGHT: i32 = PAGE_WIDTH - LEFT;
const TOP: i32 = 600;
const BOTTOM: i32 = PAGE_HEIGHT - 700;
const RULE_THICKNESS: i32 = 5;
const LACKS_LETTERS: &str = "□ stands for a character that this document's font does not have.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Colour(u8, u8, u8);

pub const INK: Colour = Colour(0x17, 0x22, 0x1f);
pub const MUTED: Colour = Colour(0x5a, 0x67, 0x63);
pub const HAIRLINE: Colour = Colour(0xd8, 0xde, 0xdc);
pub const ACCENT: Colour = Colour(0x11, 0x59, 0x4d);
pub const TINT: Colour = Colour(0xe9, 0xf3, 0xf0);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

/// A strip of the page that text is wrapped in.
#[derive(Debug, Clone, Copy)]
pub struct Column {
    left: i32,
    right: i32,
    align: Align,
}

impl Column {
    pub const fn left(left: i32, right: i32) -> Self {
        Self { left, right, align: Align::Left }
    }

    pub const fn right(left: i32, right: i32) -> Self {
        Self { left, right, align: Align::Right }
    }

    pub fn with(self, style: Style, text: impl AsRef<str>) -> Cell {
        Cell { column: self, lines: Vec::new() }.and(style, text)
    }
}

#[derive(Debug, Clone)]
pub struct Cell {
    column: Column,
    lines: Vec<(Style, String)>,
}

impl Cell {
    /// Adds a paragraph below those that it has.
    pub fn and(mut self, style: Style, text: impl AsRef<str>) -> Self {
        let width = self.column.right - self.column.left;
        self.lines.extend(typeface::fit(style, text.as_ref(), width));
        self
    }

    fn height(&self) -> i32 {
        self.lines.iter().map(|(style, _)| style.line_height()).sum()
    }
}

/// Cells side by side. A row is never split between pages.
#[derive(Debug, Clone)]
pub struct Row {
    cells: Vec<Cell>,
    padding: i32,
    is_tinted: bool,
    /// The colour of a line below it, and where that line starts.
    rule: Option<(Colour, i32)>,
}

impl Row {
    pub fn new(cells: impl Into<Vec<Cell>>) -> Self {
        Self { cells: cells.into(), padding: 0, is_tinted: false, rule: None }
    }

    /// Adds room above and below the text.
    pub fn padded(self, padding: i32) -> Self {
        Self { padding, ..self }
    }

    pub fn tinted(self) -> Self {
        Self { is_tinted: true, ..self }
    }

    /// Draws a line below it, from its first cell on.
    pub fn ruled(self, colour: Colour) -> Self {
        let start = self.cells.first().map_or(LEFT, |cell| cell.column.left);
        Self { rule: Some((colour, start)), ..self }
    }

    fn height(&self) -> i32 {
        self.cells.iter().map(Cell::height).max().unwrap_or(0) + 2 * self.padding
    }
}

/// Something that has its place on a page.
enum Mark {
    /// One line. `x` is where it starts or ends, as `align` says.
    Text {
        x: i32,
        baseline: i32,
        align: Align,
        style: Style,
        text: String,
    },
    Box {
        left: i32,
        top: i32,
        right: i32,
        bottom: i32,
        colour: Colour,
    },
}

pub struct Pages {
    full: Vec<Vec<Mark>>,
    current: Vec<Mark>,
    /// How far down the current page is filled.
    y: i32,
    /// Starts each new page while a table goes on.
    table_heading: Option<Row>,
}

impl Pages {
    pub fn new() -> Self {
        let band = Mark::Box { left: 0, top: 0, right: PAGE_WIDTH, bottom: 70, colour: ACCENT };
        Self { full: Vec::new(), current: vec![band], y: TOP, table_heading: None }
    }

    pub fn skip(&mut self, height: i32) {
        self.y += height;
    }

    pub fn add(&mut self, row: Row) {
        self.make_room(row.height());
        self.place(row);
    }

    /// Adds rows that stay on one page.
    pub fn add_together(&mut self, rows: Vec<Row>) {
        self.make_room(rows.iter().map(Row::height).sum());
        rows.into_iter().for_each(|row| self.place(row));
    }

    pub fn add_table(&mut self, heading: Row, mut rows: impl Iterator<Item = Row>) {
        self.add_together([heading.clone()].into_iter().chain(rows.next()).collect());
        self.table_heading = Some(heading);
        rows.for_each(|row| self.add(row));
        self.table_heading = None;
    }

    /// `title` is what a PDF reader calls the document, and stands at the foot of each page.
    pub fn finish(mut self, title: &str) -> Result<Vec<u8>, Error> {
        let lacks_letters = |mark: &Mark| match mark {
            Mark::Text { text, .. } => typeface::lacks_letters(text),
            Mark::Box { .. } => false,
        };
        self.full.push(self.current);
        let count = self.full.len();
        for (number, page) in (1..).zip(&mut self.full) {
            let mut footer = vec![(LEFT, 0, Align::Left, title.to_owned())];
            footer.push((RIGHT, 0, Align::Right, format!("Page {number} of {count}")));
            if page.iter().any(lacks_letters) {
                footer.push((LEFT, 1, Align::Left, LACKS_LETTERS.to_owned()));
            }
            page.extend(footer.into_iter().map(|(x, line, align, text)| {
                let baseline = BOTTOM + 300 + line * parts::FINE.line_height();
                Mark::Text { x, baseline, align, style: parts::FINE, text }
            }));
        }
        paint::document(title, self.full)
    }

    fn make_room(&mut self, height: i32) {
        if self.y + height <= BOTTOM {
            return;
        }
        self.full.push(std::mem::take(&mut self.current));
        self.y = TOP;
        if let Some(heading) = self.table_heading.clone() {
            self.place(heading);
        }
    }

    fn place(&mut self, row: Row) {
        let (top, bottom) = (self.y, self.y + row.height());
        if row.is_tinted {
            self.current.push(Mark::Box { left: LEFT, top, right: RIGHT, bottom, colour: TINT });
        }
        if let Some((colour, left)) = row.rule {
            let top = bottom - RULE_THICKNESS;
            self.current.push(Mark::Box { left, top, right: RIGHT, bottom, colour });
        }
        for Cell { column: Column { left, right, align }, lines } in row.cells {
            let x = if align == Align::Left { left } else { right };
            let mut line_top = top + row.padding;
            for (style, text) in lines {
                let baseline = line_top + style.baseline();
                self.current.push(Mark::Text { x, baseline, align, style, text });
                line_top += style.line_height();
            }
        }
        self.y = bottom;
    }
}
