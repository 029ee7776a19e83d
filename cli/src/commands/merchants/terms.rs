//! The options that `merchants create` and `merchants update` share.

use serde::Serialize;

use crate::{commands::rate, session::day};

const VAT_CATEGORIES: [&str; 4] = ["standard", "reverse_charge", "exempt", "out_of_scope"];

#[derive(Debug, clap::Args, Serialize)]
pub struct Terms {
    /// Its email address
    #[arg(long)]
    email: Option<String>,
    /// The currency of its orders; a new merchant's is EUR
    #[arg(long)]
    currency: Option<String>,
    /// Whether a minimum fee is only recorded, or deducted from a payout
    #[arg(long, value_name = "MODE", value_parser = ["record", "deduct"])]
    minimum_fee_mode: Option<String>,
    /// 1 (Monday) to 7 if weekly, 1 to 31 if monthly; without it, that of its live-on date
    #[arg(long, value_name = "DAY")]
    payout_day: Option<i32>,
    /// How many days later than usual its orders are paid, up to 90
    #[arg(long, value_name = "DAYS")]
    payout_delay_days: Option<i32>,
    /// The share of each payout's gross that is held back, such as 10%
    #[arg(long, value_name = "RATE", value_parser = rate)]
    reserve_rate: Option<String>,
    /// For how long that is held, up to 365
    #[arg(long, value_name = "DAYS")]
    reserve_days: Option<i32>,
    /// VAT on its commission and fees, such as 21%
    #[arg(long, value_name = "RATE", value_parser = rate)]
    vat_rate: Option<String>,
    /// Only standard may have a rate above 0
    #[arg(long, value_name = "CATEGORY", value_parser = VAT_CATEGORIES)]
    vat_category: Option<String>,
    /// Its last day of trading. An empty value clears it
    #[arg(long, value_name = "DATE", value_parser = day)]
    ends_on: Option<String>,
    /// Payouts wait until they come to this much, and then go as one payment
    #[arg(long, value_name = "AMOUNT")]
    minimum_payout: Option<String>,
    #[command(flatten, next_help_heading = "Legal details (an empty value clears one)")]
    #[serde(flatten)]
    identity: Identity,
}

#[derive(Debug, clap::Args, Serialize)]
struct Identity {
    /// Its registered name
    #[arg(long, value_name = "NAME")]
    legal_name: Option<String>,
    /// The street and number of its address
    #[arg(long)]
    street: Option<String>,
    /// Its postcode
    #[arg(long)]
    postcode: Option<String>,
    /// Its town or city
    #[arg(long)]
    city: Option<String>,
    /// Two letters, such as DE
    #[arg(long)]
    country: Option<String>,
    /// Its VAT number
    #[arg(long, value_name = "ID")]
    vat_id: Option<String>,
    /// Its tax number
    #[arg(long, value_name = "ID")]
    tax_id: Option<String>,
    /// The country that issued the tax number
    #[arg(long, value_name = "COUNTRY")]
    tax_country: Option<String>,
    /// Its number in the business register
    #[arg(long, value_name = "NUMBER")]
    registration_number: Option<String>,
    /// For a merchant who is a person
    #[arg(long, value_name = "DATE")]
    date_of_birth: Option<String>,
}
