//! Writes pages that are laid out as a PDF, with the glyphs that they use embedded.

use krilla::{
    Document,
    color::rgb,
    geom::{PathBuilder, Point, Rect},
    metadata::Metadata,
    page::PageSettings,
    paint::Fill,
    surface::Surface,
    text::{GlyphId, KrillaGlyph},
};

use super::{Align, Colour, Mark, PAGE_HEIGHT, PAGE_WIDTH, typeface};
use crate::Error;

pub fn document(title: &str, pages: Vec<Vec<Mark>>) -> Result<Vec<u8>, Error> {
    let mut document = Document::new();
    let metadata = Metadata::new().title(title.to_owned()).language("en".to_owned());
    document.set_metadata(metadata.creator("Remit".to_owned()));
    let a4 = PageSettings::from_wh(points(PAGE_WIDTH), points(PAGE_HEIGHT)).unwrap_or_default();
    for marks in pages {
        let mut page = document.start_page_with(a4.clone());
        let mut surface = page.surface();
        marks.into_iter().for_each(|mark| draw(&mut surface, mark));
        surface.finish();
        page.finish();
    }
    document.finish().map_err(|error| Error::Pdf(format!("{error:?}")))
}

fn draw(surface: &mut Surface<'_>, mark: Mark) {
    match mark {
        Mark::Box { left, top, right, bottom, colour } => {
            let mut path = PathBuilder::new();
            let edges = Rect::from_ltrb(points(left), points(top), points(right), points(bottom));
            edges.into_iter().for_each(|edges| path.push_rect(edges));
            if let Some(path) = path.finish() {
                fill_with(surface, colour);
                surface.draw_path(&path);
            }
        }
        Mark::Text { x, baseline, align, style, text } => {
            let glyphs = typeface::shape(style, &text);
            let left = if align == Align::Left { x } else { x - style.width(&glyphs) };
            let in_ems = |length| ratio(length, style.units_per_em());
            let placed = glyphs.into_iter().map(|glyph| KrillaGlyph {
                glyph_id: GlyphId::new(glyph.id),
                text_range: glyph.text,
                x_advance: in_ems(glyph.advance),
                x_offset: in_ems(glyph.x_offset),
                y_offset: in_ems(glyph.y_offset),
                y_advance: 0.0,
                location: None,
            });
            let placed: Vec<KrillaGlyph> = placed.collect();
            let start = Point::from_xy(points(left), points(baseline));
            fill_with(surface, style.colour);
            surface.draw_glyphs(start, &placed, style.font(), &text, points(style.size), false);
        }
    }
}

fn fill_with(surface: &mut Surface<'_>, Colour(red, green, blue): Colour) {
    let paint = rgb::Color::new(red, green, blue).into();
    surface.set_fill(Some(Fill { paint, ..Fill::default() }));
}

fn points(tenths: i32) -> f32 {
    ratio(tenths, 10)
}

#[allow(clippy::float_arithmetic, reason = "a length on a page, and no amount")]
fn ratio(length: i32, unit: i32) -> f32 {
    length as f32 / unit as f32
}
