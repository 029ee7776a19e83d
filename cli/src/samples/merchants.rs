use std::io::{self, Write};

use jiff::{ToSpan, civil::Date};
use money::Currency;

use super::{SHOPS, Written};

/// Name, frequency, minimum monthly fee in euros, and share of the orders.
const TEMPLATES: [(&str, &str, i64, u64); SHOPS] = [
    ("Alder Cycles", "DAILY", 0, 22),
    ("Blue Heron Books", "DAILY", 15, 16),
    ("Casa Lumbre", "WEEKLY", 30, 12),
    ("Driftwood Audio", "DAILY", 0, 11),
    ("Elmfield Garden", "WEEKLY", 15, 9),
    ("Fjordlight Outdoor", "DAILY", 30, 8),
    ("Gingham Kitchen", "WEEKLY", 0, 7),
    ("Harbour Optics", "DAILY", 15, 6),
    ("Inkwell Paper", "WEEKLY", 30, 2),
    ("Juniper Toys", "WEEKLY", 15, 4),
    ("Kestrel Running", "DAILY", 30, 2),
    ("Larkspur Ceramics", "WEEKLY", 30, 1),
];

#[derive(Debug, Clone)]
pub struct Merchant {
    pub reference: String,
    pub name: String,
    pub live_on: Date,
    pub frequency: &'static str,
    /// In cents.
    pub minimum_monthly_fee: i64,
    pub iban: Option<String>,
    /// Its share of the orders, against the other merchants' weights.
    pub weight: u64,
}

/// The first goes live on `first_day`, and the others within the week after.
pub fn merchants(count: usize, first_day: Date) -> Vec<Merchant> {
    let numbered = (0_u32..).zip(TEMPLATES.into_iter().cycle()).take(count);
    let merchants = numbered.map(|(index, (name, frequency, minimum, weight))| {
        let (round, place) = (index as usize / SHOPS, index as usize % SHOPS);
        let name = if round == 0 { name.to_owned() } else { format!("{name} {}", round + 1) };
        Merchant {
            reference: name.to_lowercase().replace(' ', "_"),
            name,
            live_on: first_day.saturating_add(i64::from(index % 7).days()),
            frequency,
            minimum_monthly_fee: minimum * 100,
            // One shop has no bank details, to show what a bank file leaves out.
            iban: (place != SHOPS - 1).then(|| iban(index)),
            weight,
        }
    });
    merchants.collect()
}

/// The sum is that of the minimum fees.
pub fn write_merchants(mut out: impl Write, merchants: &[Merchant]) -> io::Result<Written> {
    let mut written = Written::default();
    writeln!(out, "reference,name,email,live_on,disbursement_frequency,minimum_monthly_fee,iban")?;
    for merchant in merchants {
        let Merchant { reference, name, live_on, frequency, .. } = merchant;
        let email = format!("accounts@{}.example", reference.replace('_', "-"));
        let minimum = Currency::EUR.format(merchant.minimum_monthly_fee);
        let iban = merchant.iban.as_deref().unwrap_or_default();
        writeln!(out, "{reference},{name},{email},{live_on},{frequency},{minimum},{iban}")?;
        written.add(merchant.minimum_monthly_fee);
    }
    Ok(written)
}

/// A German IBAN with right check digits and a made-up bank code.
pub fn iban(index: u32) -> String {
    let account = 999_999_990_000_100_001 + u128::from(index);
    // ISO 13616 moves "DE00" to the end, where it reads as 131400.
    let check = 98 - (account * 1_000_000 + 131_400) % 97;
    format!("DE{check:02}{account}")
}
