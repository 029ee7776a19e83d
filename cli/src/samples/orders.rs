use std::{
    io::{self, Write},
    ops::RangeInclusive,
};

use jiff::{ToSpan, civil::Date};
use money::Currency;
use rand::RngExt;

use super::{Merchant, Written, each_day, generator, seconds_since_1970};

/// An id is these fields and the order's place in its day: 48 bits, so no two orders share one.
const SEED_BITS: u32 = 6;
const MERCHANT_BITS: u32 = 10;
const DAY_BITS: u32 = 16;
const PLACE_BITS: u32 = 16;
const ID_MASK: u64 = (1 << (SEED_BITS + MERCHANT_BITS + DAY_BITS + PLACE_BITS)) - 1;

/// Each month's trade, in percent of the average.
const SEASON: [u64; 12] = [90, 80, 88, 94, 100, 97, 92, 86, 98, 105, 130, 140];
const REFUND_ONE_IN: u64 = 400;
const REFUND_AFTER_DAYS: i64 = 4;

/// Orders in EUR, by merchant and then by day, with scattered ids of 12 hex digits.
#[derive(Debug, Clone)]
pub struct Orders {
    /// A merchant has none before it goes live.
    pub days: RangeInclusive<Date>,
    /// Of all merchants together, on average over a year.
    pub per_day: u64,
    /// Below 64. Files with different seeds share no id.
    pub seed: u8,
}

struct Order<'a> {
    id: u64,
    merchant: &'a str,
    cents: i64,
    day: Date,
}

impl Orders {
    pub fn write(&self, mut out: impl Write, merchants: &[Merchant]) -> io::Result<Written> {
        let mut written = Written::default();
        writeln!(out, "id,merchant_reference,amount,created_at")?;
        self.each(merchants, |Order { id, merchant, cents, day }| {
            written.add(cents);
            writeln!(out, "{id:012x},{merchant},{},{day}", Currency::EUR.format(cents))
        })?;
        Ok(written)
    }

    /// Refunds, whole or half, of a few of the same orders.
    pub fn write_refunds(
        &self,
        mut out: impl Write,
        merchants: &[Merchant],
    ) -> io::Result<Written> {
        let mut written = Written::default();
        writeln!(out, "id,order_id,amount,created_at")?;
        self.each(merchants, |Order { id, cents, day, .. }| {
            let day = day.saturating_add(REFUND_AFTER_DAYS.days());
            if !id.is_multiple_of(REFUND_ONE_IN) || !self.days.contains(&day) {
                return Ok(());
            }
            let cents = if cents % 2 == 0 { cents / 2 } else { cents };
            written.add(cents);
            writeln!(out, "r-{id:012x},{id:012x},{},{day}", Currency::EUR.format(cents))
        })?;
        Ok(written)
    }

    fn each(
        &self,
        merchants: &[Merchant],
        mut visit: impl FnMut(Order) -> io::Result<()>,
    ) -> io::Result<()> {
        let all_weights: u64 = merchants.iter().map(|merchant| merchant.weight).sum();
        for (index, merchant) in (0..).zip(merchants) {
            let shop = pack(pack(0, self.seed.into(), SEED_BITS)?, index, MERCHANT_BITS)?;
            for day in each_day(&self.days).filter(|day| *day >= merchant.live_on) {
                let lot = pack(shop, (seconds_since_1970(day) / 86_400).cast_unsigned(), DAY_BITS)?;
                let mut random = generator(lot);
                let season = SEASON[usize::from(day.month().unsigned_abs()) - 1];
                let trade = self.per_day * merchant.weight * season * random.random_range(60..=140);
                // Rounding at random keeps the average of a shop with under one order a day.
                let unit = all_weights * 100 * 100;
                for place in 0..(trade + random.random_range(0..unit)) / unit {
                    let cents = match random.random_range(0..10) {
                        0..4 => random.random_range(500..5_000),
                        4..9 => random.random_range(5_000..30_000),
                        _ => random.random_range(30_000..90_000),
                    };
                    let id = scatter(pack(lot, place, PLACE_BITS)?);
                    visit(Order { id, merchant: &merchant.reference, cents, day })?;
                }
            }
        }
        Ok(())
    }
}

fn pack(high: u64, field: u64, bits: u32) -> io::Result<u64> {
    if field >> bits != 0 {
        return Err(io::Error::other("the seed, date or size is too large for ids of 12 digits"));
    }
    Ok(high << bits | field)
}

/// Each step can be undone, so different serials give different ids.
fn scatter(serial: u64) -> u64 {
    let mixed = serial.wrapping_mul(0xD6E8_FEB8_6659) & ID_MASK;
    (mixed ^ (mixed >> 24)).wrapping_mul(0xA24B_AED4_963F) & ID_MASK
}
