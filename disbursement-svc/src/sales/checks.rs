//! What orders and their corrections must satisfy, however they arrive.

use jiff::civil::Date;
use money::Currency;
use platform::{error::Refusal, identity::Caller, input};
use proto::disbursement::CorrectionRequest;
use rules::{calendar, correction};

use crate::rejection::Rejection;

pub const MAX_DAYS_AHEAD: i32 = 7;
const MAX_REASON_CHARS: usize = 500;

/// The UTC day of a `created_at`.
pub fn created_on(text: &str, today: Date) -> Result<Date, Refusal> {
    not_far_ahead("created_at", text, today)
}

/// The `date` of a correction. None where it is left out.
pub fn correction_date(text: &str, today: Date) -> Result<Option<Date>, Refusal> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    not_far_ahead("date", text, today).map(Some)
}

fn not_far_ahead(field: &'static str, text: &str, today: Date) -> Result<Date, Refusal> {
    let day = input::date_or_time(field, text)?;
    if day > calendar::add_days(today, MAX_DAYS_AHEAD) {
        return Err(Rejection::TooFarAhead { field, day, days: MAX_DAYS_AHEAD }.into());
    }
    Ok(day)
}

/// Only for a new order: one that is stored stays a duplicate after its merchant has left.
pub fn check_not_ended(day: Date, ends_on: Option<Date>) -> Result<(), Rejection> {
    match ends_on {
        Some(ends_on) if day > ends_on => Err(Rejection::MerchantEnded { day, ends_on }),
        _ => Ok(()),
    }
}

/// Why a correction is made. It may have several lines.
pub fn reason(text: &str) -> Result<&str, Refusal> {
    let reason = input::text("reason", text.trim(), MAX_REASON_CHARS)?;
    if reason.is_empty() {
        return Err(Refusal::invalid("missing_value", "reason is empty"));
    }
    Ok(reason)
}

/// What makes two orders with one id the same order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, sqlx::FromRow)]
pub struct Content {
    pub merchant_id: i32,
    pub unix_day: i32,
    pub amount: i64,
}

impl Content {
    /// Refuses an order that differs from the one known under its id.
    pub fn check_same(self, known: Self, id: &str, currency: Currency) -> Result<(), Rejection> {
        let difference = if self.merchant_id != known.merchant_id {
            "another merchant".to_owned()
        } else if self.amount != known.amount {
            format!("the amount {} {currency}", currency.format(known.amount))
        } else if self.unix_day != known.unix_day {
            format!("the date {}", calendar::from_unix_day(known.unix_day))
        } else {
            return Ok(());
        };
        Err(Rejection::Conflict { kind: "order", id: id.to_owned(), difference })
    }
}

/// The `line` of a row, which is 0 for a record that came by API.
pub fn line_in_file(line: u32) -> Option<i32> {
    (line > 0).then_some(line.cast_signed())
}

/// A request to cancel an order, or to reverse a refund or an adjustment.
pub struct Undoing<'a> {
    pub reason: &'a str,
    pub author: &'a str,
    date: Option<Date>,
    today: Date,
}

impl<'a> Undoing<'a> {
    pub fn parse(
        request: &'a CorrectionRequest,
        caller: &'a Caller,
        today: Date,
    ) -> Result<Self, Refusal> {
        Ok(Self {
            reason: reason(&request.reason)?,
            author: &caller.subject,
            date: correction_date(request.date(), today)?,
            today,
        })
    }

    /// `original` is the date of what is undone.
    pub fn date(&self, original: Date) -> Date {
        correction::date_of_undoing(self.date, original, self.today)
    }
}
