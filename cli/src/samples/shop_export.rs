use std::{
    io::{self, Write},
    ops::RangeInclusive,
};

use jiff::civil::Date;
use money::Currency;
use rand::RngExt;

use super::{Written, each_day, generator, seconds_since_1970};

const HEADER: &str = "Name,Email,Financial Status,Paid at,Fulfillment Status,Currency,Subtotal,\
    Shipping,Taxes,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,Cancelled at,\
    Refunded Amount,Vendor,Id";
/// The name and the price in cents.
const ITEMS: [(&str, i64); 5] = [
    ("Inner tube", 790),
    ("Brass bell", 1_450),
    ("Front light", 3_495),
    ("Leather saddle", 11_900),
    ("Pannier bag", 6_450),
];
const SHIPPING_CENTS: i64 = 490;

/// One shop's orders as Shopify exports them: a row for each line item, with the order's own
/// figures in the first. A few are not paid, and a few are refunded.
#[derive(Debug, Clone)]
pub struct ShopExport {
    pub days: RangeInclusive<Date>,
    pub orders_per_day: u32,
}

/// What an import of the file should find.
#[derive(Debug, Default, Clone, Copy)]
pub struct Exported {
    pub lines: u64,
    pub paid_orders: Written,
    /// In cents.
    pub refunded: i64,
}

impl ShopExport {
    pub fn write(&self, mut out: impl Write) -> io::Result<Exported> {
        let mut exported = Exported::default();
        writeln!(out, "{HEADER}")?;
        for day in each_day(&self.days) {
            let unix_day = (seconds_since_1970(day) / 86_400).cast_unsigned();
            let first = unix_day * u64::from(self.orders_per_day);
            for number in (first..).take(self.orders_per_day as usize) {
                write_order(&mut out, number, day, &mut exported)?;
            }
        }
        Ok(exported)
    }
}

fn write_order(
    out: &mut impl Write,
    number: u64,
    day: Date,
    exported: &mut Exported,
) -> io::Result<()> {
    let mut random = generator(number);
    let items: Vec<(&str, i64)> = (0..random.random_range(1..=3))
        .map(|_| ITEMS[random.random_range(0..ITEMS.len())])
        .collect();
    let subtotal: i64 = items.iter().map(|(_, price)| price).sum();
    let total = subtotal + SHIPPING_CENTS;
    let (status, refunded) = match random.random_range(0..100) {
        0..3 => ("pending", 0),
        3..5 => ("refunded", total),
        5..7 => ("partially_refunded", SHIPPING_CENTS),
        _ => ("paid", 0),
    };
    exported.lines += items.len() as u64;
    exported.refunded += refunded;
    if status != "pending" {
        exported.paid_orders.add(total);
    }

    let [subtotal, shipping, taxes, total, refunded] =
        [subtotal, SHIPPING_CENTS, total * 19 / 119, total, refunded]
            .map(|cents| Currency::EUR.format(cents));
    let (hour, minute) = (random.random_range(8..23), random.random_range(0..60));
    let time = format!("{day} {hour:02}:{minute:02}:00 +0100");
    let buyer = format!("#{number},buyer{}@example.com", number % 9_973);
    for (place, (item, price)) in items.into_iter().enumerate() {
        let item = format!("{time},1,{item},{}", Currency::EUR.format(price));
        if place == 0 {
            let figures = format!("EUR,{subtotal},{shipping},{taxes},{total}");
            let id = 5_800_000_000_000 + number;
            writeln!(
                out,
                "{buyer},{status},{time},fulfilled,{figures},{item},,{refunded},Own,{id}"
            )?;
        } else {
            writeln!(out, "{buyer},,,,,,,,,{item},,,Own,")?;
        }
    }
    Ok(())
}
