//! Invented files to try Remit with, in any size.
//!
//! A row depends only on its seed, merchant and day. So a file that reaches a day further holds
//! the same rows as before and some more, and importing it doubles nothing.

mod collections;
mod merchants;
mod orders;
mod shop_export;

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use anyhow::Context;
pub use collections::Collections;
use jiff::{ToSpan, civil::Date};
pub use merchants::{Merchant, iban, merchants, write_merchants};
pub use orders::Orders;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
pub use shop_export::{Exported, ShopExport};

/// How far back the history of a new set of samples reaches.
pub(crate) const HISTORY_MONTHS: i64 = 14;
pub const SHOPS: usize = 12;

type Writer<'a> = &'a dyn Fn(&mut BufWriter<File>) -> io::Result<Written>;

/// What a file holds.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Written {
    pub rows: u64,
    /// The sum of the amounts, in minor units.
    pub sum: i64,
}

impl Written {
    fn add(&mut self, cents: i64) {
        self.rows += 1;
        self.sum += cents;
    }
}

/// One file of the standard set.
#[derive(Debug)]
pub struct Sample {
    pub kind: &'static str,
    pub path: PathBuf,
    pub written: Written,
}

/// The day on which the first shop of a new set goes live.
pub fn first_day(today: Date) -> Date {
    today.saturating_sub(HISTORY_MONTHS.months())
}

/// Writes the standard set, in the order in which it is imported: orders and refunds from
/// `first_day` up to yesterday, and collections for the week that starts today.
pub fn write_set(folder: &Path, first_day: Date, today: Date) -> anyhow::Result<Vec<Sample>> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let shops = merchants(SHOPS, first_day);
    let orders = Orders { days: first_day..=today.yesterday()?, per_day: 60, seed: 0 };
    let week = today..=today.saturating_add(6.days());
    let collections = Collections { days: week, per_day: 300, payers: 1400, seed: 0 };
    let files: [(_, Writer); 4] = [
        ("merchants", &|out| write_merchants(out, &shops)),
        ("orders", &|out| orders.write(out, &shops)),
        ("refunds", &|out| orders.write_refunds(out, &shops)),
        ("collections", &|out| collections.write(out)),
    ];
    let paths = files.map(|(kind, _)| folder.join(format!("{kind}.csv")));
    // These are the names that people give their real files.
    if let Some(taken) = paths.iter().find(|path| path.exists()) {
        anyhow::bail!("{} exists already: choose an empty directory", taken.display());
    }
    let samples = files.into_iter().zip(paths).map(|((kind, write), path)| {
        let save = || {
            let mut out = BufWriter::new(File::create_new(&path)?);
            let written = write(&mut out)?;
            out.flush().map(|()| written)
        };
        let written = save().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Sample { kind, path, written })
    });
    samples.collect()
}

fn each_day(days: &RangeInclusive<Date>) -> impl Iterator<Item = Date> + use<> {
    let last = *days.end();
    days.start().series(1.day()).take_while(move |day| *day <= last)
}

fn seconds_since_1970(day: Date) -> i64 {
    day.duration_since(Date::constant(1970, 1, 1)).as_secs()
}

/// A named generator gives the same numbers on every machine and in every version.
fn generator(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}
