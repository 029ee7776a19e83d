//! The files that are imported.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    ops::RangeInclusive,
};

use jiff::{ToSpan, civil::Date};
use remit::samples::{self, Collections, Orders, Sample, Written};
use tempfile::TempDir;

/// With 50 merchants, these days give about 11,900 disbursements.
const FIRST_DAY: Date = Date::constant(2024, 1, 1);
const LAST_DAY: Date = Date::constant(2025, 3, 1);
pub const DAYS: RangeInclusive<Date> = FIRST_DAY..=LAST_DAY;
const MERCHANTS: usize = 50;
const ORDERS_PER_DAY: u64 = 3_160;
const COLLECTION_DAYS: i64 = 4;
const COLLECTIONS: u64 = 130_000;
const PAYERS: u64 = 85_000;

pub struct Input {
    pub scale: u64,
    pub merchants: Sample,
    pub orders: Sample,
    /// The orders of the day after the last, as many at either scale.
    pub next_day: Sample,
    /// As many as at the normal scale, for days that have been run.
    pub late_orders: Sample,
    pub collections: Sample,
    _folder: TempDir,
}

impl Input {
    pub fn write(scale: u64) -> anyhow::Result<Self> {
        let folder = tempfile::Builder::new().prefix("remit-bench-").tempdir()?;
        let save = |kind, name, write: &dyn Fn(&mut BufWriter<File>) -> io::Result<Written>| {
            let path = folder.path().join(name);
            let mut out = BufWriter::new(File::create(&path)?);
            let written = write(&mut out)?;
            out.flush()?;
            // Otherwise the kernel writes the file out during a measurement.
            out.get_ref().sync_all()?;
            io::Result::Ok(Sample { kind, path, written })
        };
        let shops = samples::merchants(MERCHANTS, FIRST_DAY);
        let orders = |name, days, scale, seed| {
            let orders = Orders { days, per_day: ORDERS_PER_DAY * scale, seed };
            save("orders", name, &|out| orders.write(out, &shops))
        };
        let collections = Collections {
            days: FIRST_DAY..=FIRST_DAY + (COLLECTION_DAYS - 1).days(),
            per_day: COLLECTIONS * scale / COLLECTION_DAYS.unsigned_abs(),
            payers: PAYERS * scale,
            seed: 0,
        };
        let day_after = LAST_DAY.tomorrow()?;
        Ok(Self {
            scale,
            merchants: save("merchants", "merchants", &|out| {
                samples::write_merchants(out, &shops)
            })?,
            orders: orders("orders", DAYS, scale, 0)?,
            next_day: orders("next-day", day_after..=day_after, 1, 0)?,
            late_orders: orders("late-orders", DAYS, 1, 1)?,
            collections: save("collections", "collections", &|out| collections.write(out))?,
            _folder: folder,
        })
    }

    /// The first payout day that takes the last orders, and then `days` more.
    pub fn last_day_after(&self, days: i64) -> Date {
        LAST_DAY + (1 + days).days()
    }
}
