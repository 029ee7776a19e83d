//! A bar chart as inline SVG. Widths are percentages, so it fits any screen without scaling its text.

use std::fmt;

use askama::Template;
use money::Currency;

use super::format;

const MOST_LABELS: usize = 12;
const MOST_TICKS: i128 = 4;
/// Fewer bars than this are centred, and not stretched to fill the chart.
const FEWEST_SLOTS: usize = 6;
const WHOLE_WIDTH: usize = 10_000;

pub struct Point {
    /// Goes under the bar, where there is room.
    pub label: String,
    /// Names the bar in full when it is pointed at.
    pub name: String,
    pub minor: i128,
}

#[derive(Template)]
#[template(path = "parts/chart.html")]
pub struct Chart {
    caption: &'static str,
    ticks: Vec<Tick>,
    bars: Vec<Bar>,
}

struct Tick {
    y: i128,
    label: String,
}

struct Bar {
    left: Share,
    middle: Share,
    width: Share,
    height: i128,
    title: String,
    label: Option<String>,
    /// A narrow screen leaves this label out.
    alternate: bool,
}

/// Hundredths of a percent of the chart's width.
struct Share(usize);

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:02}%", self.0 / 100, self.0 % 100)
    }
}

impl Chart {
    const HEIGHT: i128 = 168;

    pub fn new(caption: &'static str, currency: Currency, points: Vec<Point>) -> Self {
        let unit = 10_i128.pow(currency.decimals());
        let highest = points.iter().map(|point| point.minor).max().unwrap_or(0).max(1);
        let step = round_step(highest, unit);
        let steps = (highest + step - 1) / step;
        let height = |minor: i128| minor.max(0) * Self::HEIGHT / (steps * step);
        let ticks = (0..=steps).map(|index| Tick {
            y: Self::HEIGHT - height(index * step),
            label: abbreviated(index * step / unit),
        });

        let (count, slots) = (points.len(), points.len().max(FEWEST_SLOTS));
        let label_every = count.div_ceil(MOST_LABELS);
        let width = (WHOLE_WIDTH * 2 / 3 / slots).max(1);
        let bars = points.into_iter().enumerate().map(|(index, point)| {
            let middle = (slots - count + 2 * index + 1) * WHOLE_WIDTH / (2 * slots);
            let amount = format::money(&currency.format(point.minor), currency.code());
            Bar {
                left: Share(middle - width / 2),
                middle: Share(middle),
                width: Share(width),
                height: height(point.minor).max(i128::from(point.minor > 0)),
                title: format!("{}: {}", point.name, amount.text()),
                label: index.is_multiple_of(label_every).then_some(point.label),
                alternate: count > FEWEST_SLOTS && !index.is_multiple_of(2 * label_every),
            }
        });
        Self { caption, ticks: ticks.collect(), bars: bars.collect() }
    }
}

/// The smallest of 1, 2, 5, 10, 20... whole units that reaches `highest` in a few steps.
fn round_step(highest: i128, unit: i128) -> i128 {
    std::iter::successors(Some(unit), |power| power.checked_mul(10))
        .flat_map(|power| [power, 2 * power, 5 * power])
        .find(|step| step * MOST_TICKS >= highest)
        .unwrap_or(highest)
}

/// `1.5k`. Exact for a tick, which has at most two digits that are not zero.
fn abbreviated(units: i128) -> String {
    let scales = [(12, "T"), (9, "B"), (6, "M"), (3, "k")];
    let scales = scales.map(|(zeros, letter)| (10_i128.pow(zeros), letter));
    let Some((scale, letter)) = scales.into_iter().find(|(scale, _)| units >= *scale) else {
        return units.to_string();
    };
    match units % scale * 10 / scale {
        0 => format!("{}{letter}", units / scale),
        tenths => format!("{}.{tenths}{letter}", units / scale),
    }
}
