//! Measuring, wrapping and shaping text. The font is Inter, which has Latin, Greek and Cyrillic.
//! Any other character is drawn as a box, and is still itself when it is copied or searched for.

use std::{ops::Range, sync::LazyLock};

use krilla::text::Font;
use rustybuzz::{Direction, Face, Feature, ShapePlan, UnicodeBuffer, script, ttf_parser::Tag};

use super::{Colour, INK};

const STAND_IN: char = '□';

static REGULAR: LazyLock<Typeface> =
    LazyLock::new(|| Typeface::load(include_bytes!("../../fonts/Inter-Regular.otf")));
static BOLD: LazyLock<Typeface> =
    LazyLock::new(|| Typeface::load(include_bytes!("../../fonts/Inter-SemiBold.otf")));

#[derive(Debug, Clone, Copy)]
pub struct Style {
    pub(super) size: i32,
    pub(super) colour: Colour,
    is_bold: bool,
    has_even_digits: bool,
}

impl Style {
    pub const fn new(size: i32) -> Self {
        Self { size, colour: INK, is_bold: false, has_even_digits: false }
    }

    pub const fn bold(self) -> Self {
        Self { is_bold: true, ..self }
    }

    pub const fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    /// With digits of one width, so that a column of amounts lines up.
    pub const fn figures(self) -> Self {
        Self { has_even_digits: true, ..self }
    }

    pub(super) fn line_height(self) -> i32 {
        self.size * 145 / 100
    }

    /// From the top of its line.
    pub(super) fn baseline(self) -> i32 {
        self.size * 108 / 100
    }

    pub(super) fn font(self) -> Font {
        self.typeface().font.clone()
    }

    pub(super) fn units_per_em(self) -> i32 {
        self.typeface().face.units_per_em()
    }

    /// How wide those glyphs are on the page.
    pub(super) fn width(self, glyphs: &[Glyph]) -> i32 {
        let advance: i64 = glyphs.iter().map(|glyph| i64::from(glyph.advance)).sum();
        (advance * i64::from(self.size) / i64::from(self.units_per_em())) as i32
    }

    fn typeface(self) -> &'static Typeface {
        if self.is_bold { &BOLD } else { &REGULAR }
    }
}

struct Typeface {
    font: Font,
    face: Face<'static>,
    for_text: ShapePlan,
    for_figures: ShapePlan,
}

impl Typeface {
    fn load(file: &'static [u8]) -> Self {
        let face = Face::from_slice(file, 0).expect("the built-in font can be read");
        let plan = |has_even_digits: bool| {
            let feature = |tag, is_on| Feature::new(Tag::from_bytes(tag), u32::from(is_on), ..);
            // Inter would otherwise turn `->` into an arrow, and the x of `1x2` into a times sign.
            let features = [feature(b"calt", false), feature(b"tnum", has_even_digits)];
            ShapePlan::new(&face, Direction::LeftToRight, Some(script::LATIN), None, &features)
        };
        let (for_text, for_figures) = (plan(false), plan(true));
        let font = Font::new(file.into(), 0).expect("the built-in font can be read");
        Self { font, face, for_text, for_figures }
    }
}

/// Its lengths are in the font's own units.
pub(super) struct Glyph {
    pub id: u32,
    pub advance: i32,
    pub x_offset: i32,
    pub y_offset: i32,
    /// The bytes of the text that it stands for.
    pub text: Range<usize>,
}

pub(super) fn shape(style: Style, text: &str) -> Vec<Glyph> {
    let Typeface { face, for_text, for_figures, .. } = style.typeface();
    let mut buffer = UnicodeBuffer::new();
    buffer.push_str(text);
    buffer.set_direction(Direction::LeftToRight);
    buffer.set_script(script::LATIN);
    let plan = if style.has_even_digits { for_figures } else { for_text };
    let shaped = rustybuzz::shape_with_plan(face, plan, buffer);

    let infos = shaped.glyph_infos();
    let mut glyphs = Vec::with_capacity(infos.len());
    for (index, (info, position)) in infos.iter().zip(shaped.glyph_positions()).enumerate() {
        let next = infos[index..].iter().find(|later| later.cluster != info.cluster);
        let mut glyph = Glyph {
            id: info.glyph_id,
            advance: position.x_advance,
            x_offset: position.x_offset,
            y_offset: position.y_offset,
            text: info.cluster as usize..next.map_or(text.len(), |next| next.cluster as usize),
        };
        if glyph.id == 0
            && let Some(stand_in) = face.glyph_index(STAND_IN)
        {
            glyph.id = stand_in.0.into();
            glyph.advance = face.glyph_hor_advance(stand_in).unwrap_or(0).into();
        }
        glyphs.push(glyph);
    }
    glyphs
}

pub(super) fn lacks_letters(text: &str) -> bool {
    !text.is_ascii() && text.chars().any(|letter| REGULAR.face.glyph_index(letter).is_none())
}

/// The lines that the text takes. A figure is made smaller, since one on two lines is misread.
pub(super) fn fit(style: Style, text: &str, width: i32) -> Vec<(Style, String)> {
    if !style.has_even_digits || text.is_empty() {
        return wrap(style, text, width).into_iter().map(|line| (style, line)).collect();
    }
    let room = width - style.size / 2;
    let is_short = text.len() as i32 * style.size * 2 / 3 <= room;
    let needed = if is_short { room } else { style.width(&shape(style, text)).max(room) };
    vec![(Style { size: style.size * room / needed, ..style }, text.to_owned())]
}

/// Breaks at spaces, and inside a word only if that is wider than a line by itself.
fn wrap(style: Style, text: &str, width: i32) -> Vec<String> {
    let is_break = |c: char| c.is_control() || c == ' ';
    let words: Vec<&str> = text.split(is_break).filter(|word| !word.is_empty()).collect();
    let text = words.join(" ");
    // No ASCII character is much wider than the font's size, so short text needs no measuring.
    if text.is_ascii() && text.len() as i64 * i64::from(style.size) <= i64::from(width) {
        return if text.is_empty() { Vec::new() } else { vec![text] };
    }
    let glyphs = shape(style, &text);
    let mut rest = glyphs.as_slice();
    let mut lines = Vec::new();
    while let Some(first) = rest.first() {
        let after = &rest[line_length(style, &text, rest, width)..];
        let end = after.first().map_or(text.len(), |next| next.text.start);
        lines.push(text[first.text.start..end].trim_matches(' ').to_owned());
        rest = after;
    }
    lines
}

/// How many of the glyphs go on the next line: at least one.
fn line_length(style: Style, text: &str, glyphs: &[Glyph], width: i32) -> usize {
    let room = i64::from(width) * i64::from(style.units_per_em()) / i64::from(style.size);
    let (mut used, mut after_space) = (0, None);
    for (index, glyph) in glyphs.iter().enumerate() {
        used += i64::from(glyph.advance);
        if &text[glyph.text.clone()] == " " {
            after_space = Some(index + 1);
        } else if used > room && index > 0 {
            return after_space.unwrap_or(index);
        }
    }
    glyphs.len()
}
