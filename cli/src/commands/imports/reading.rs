//! The options that say how to read a file, for an upload and for a profile.

use std::collections::BTreeMap;

use proto::imports::ImportOptions;

type Pair = (String, String);

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "How to read the file")]
pub struct Reading {
    /// The merchant of rows that name none
    #[arg(long, value_name = "REFERENCE")]
    merchant: Option<String>,
    /// Reads a field from that column. A date may name two: created_at=Date,Time
    #[arg(long, value_name = "FIELD=HEADER", value_parser = pair)]
    column: Vec<Pair>,
    /// Skips the rows with another value in that column: Status=paid,refunded
    #[arg(long, value_name = "HEADER=VALUES", value_parser = pair)]
    keep: Vec<Pair>,
    /// Says that a column means nothing here
    #[arg(long, value_name = "HEADER")]
    ignore: Vec<String>,
    /// With per_merchant, each id becomes REFERENCE:ID
    #[arg(long, value_parser = ["per_merchant", "global"])]
    ids: Option<String>,
    /// Makes one order of neighbouring rows with one id
    #[arg(long, value_parser = ["sum", "first", "each"])]
    lines: Option<String>,
    /// What a row below zero is
    #[arg(long, value_parser = ["refund", "reject"])]
    negative: Option<String>,
    /// Marks the rows that are chargebacks
    #[arg(long, value_name = "HEADER=VALUES", value_parser = pair)]
    chargeback: Vec<Pair>,
    /// Rejects the rows that a person must book
    #[arg(long, value_name = "HEADER=VALUES", value_parser = pair)]
    review: Vec<Pair>,
    /// For times with no offset, such as Europe/Berlin [default: UTC]
    #[arg(long)]
    timezone: Option<String>,
    /// For a file that is not UTF-8, such as windows-1252
    #[arg(long)]
    encoding: Option<String>,
    /// How to read a date such as 02/03/2023
    #[arg(long, value_parser = ["dmy", "mdy"])]
    date_order: Option<String>,
    /// The decimal mark, for amounts such as 1.000
    #[arg(long, value_parser = ["point", "comma"])]
    decimal: Option<String>,
    /// The currency of rows that name none
    #[arg(long)]
    currency: Option<String>,
}

impl Reading {
    pub fn for_merchant(reference: &str) -> Self {
        Self { merchant: Some(reference.to_owned()), ..Self::default() }
    }

    /// By their names in a query or a profile, such as `column.amount`.
    pub fn named(&self) -> BTreeMap<String, String> {
        let map = |pairs: &[Pair]| pairs.iter().cloned().collect();
        let options = ImportOptions {
            merchant: self.merchant.clone(),
            column: map(&self.column),
            keep: map(&self.keep),
            ignore: (!self.ignore.is_empty()).then(|| self.ignore.join(",")),
            ids: self.ids.clone(),
            lines: self.lines.clone(),
            negative: self.negative.clone(),
            chargeback: map(&self.chargeback),
            review: map(&self.review),
            timezone: self.timezone.clone(),
            encoding: self.encoding.clone(),
            date_order: self.date_order.clone(),
            decimal: self.decimal.clone(),
            currency: self.currency.clone(),
            ..ImportOptions::default()
        };
        options.named()
    }
}

fn pair(text: &str) -> Result<Pair, &'static str> {
    let (name, value) = text.split_once('=').ok_or("put = between the two parts")?;
    Ok((name.to_owned(), value.to_owned()))
}
