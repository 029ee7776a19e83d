use std::{
    io::{self, Write},
    ops::RangeInclusive,
};

use jiff::{Timestamp, civil::Date};
use money::Currency;
use rand::{
    RngExt,
    distr::{Alphanumeric, SampleString},
};
use sha2::{Digest, Sha256};

use super::{Written, each_day, generator, seconds_since_1970};

const HEADER: &str = "ReceivedUTC,MerchantId,MerchantName,MerchantPubKey,PayerId,PayerPubKey,\
                      DebitPermissionId,DueUTC,DueEpoc,Currency,Amount,SHA256";
const BILLERS: [&str; 6] = [
    "Millrace Water",
    "Northlamp Energy",
    "Oakline Mobile",
    "Pennant Insurance",
    "Quayside Gym",
    "Redwing Broadband",
];
const DAY: i64 = 86_400;

/// Collections in GBP for six merchants, each with its right hash.
#[derive(Debug, Clone)]
pub struct Collections {
    /// The days on which they are due.
    pub days: RangeInclusive<Date>,
    pub per_day: u64,
    /// Each row draws one of this many payers. A payer's key is the same in every file.
    pub payers: u64,
    pub seed: u8,
}

impl Collections {
    pub fn write(&self, mut out: impl Write) -> io::Result<Written> {
        let key = |owner: u64| Alphanumeric.sample_string(&mut generator(owner), 20);
        let time = |second| Timestamp::from_second(second).map_err(io::Error::other);
        let billers: Vec<_> = (1..).zip(BILLERS).map(|(id, name)| (id, name, key(!id))).collect();
        let mut written = Written::default();
        writeln!(out, "{HEADER}")?;
        for midnight in each_day(&self.days).map(seconds_since_1970) {
            let mut random = generator((midnight << 8).cast_unsigned() | u64::from(self.seed));
            for _ in 0..self.per_day {
                let (biller, name, biller_key) = &billers[random.random_range(0..billers.len())];
                let payer = random.random_range(1..=self.payers.max(1));
                let (payer_key, permission) = (key(payer), 1_000_000 + payer * 10 + biller);
                let due = midnight + random.random_range(0..DAY);
                let received = due - random.random_range(8 * DAY..12 * DAY);
                let pence = random.random_range(500..12_000);
                // Pounds are written with two decimals, as euros are.
                let amount = Currency::EUR.format(pence);
                let signed = format!("{biller_key}{payer_key}{permission}{due}{amount}");
                writeln!(
                    out,
                    "{},{biller},{name},{biller_key},{payer},{payer_key},{permission},{},{due},\
                     GBP,{amount},{}",
                    time(received)?,
                    time(due)?,
                    hex::encode(Sha256::digest(signed)),
                )?;
                written.add(pence);
            }
        }
        Ok(written)
    }
}
