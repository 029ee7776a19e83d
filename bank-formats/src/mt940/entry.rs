//! The `:61:` field: dates, direction, amount and references, with nothing between them.

use jiff::civil::Date;

use super::{day_in, information, short_date};
use crate::{Entry, Unreadable, fields};

/// Each mark, its sign, and whether it reverses an earlier entry.
const MARKS: [(&str, i64, bool); 4] =
    [("RC", -1, true), ("RD", 1, true), ("C", 1, false), ("D", -1, false)];
const TRANSACTION_TYPE_CHARS: usize = 4;

pub struct EntryLine {
    booked_on: Date,
    amount: i64,
    is_return: bool,
    own_reference: String,
    bank_reference: String,
    second_line: String,
}

impl EntryLine {
    /// As in `2703050305DR19,99NTRFNONREF//B4E07`.
    pub fn parse(value: &str, currency: &str) -> Result<Self, Unreadable> {
        let (line, second_line) = value.split_once('\n').unwrap_or((value, ""));
        let malformed = || Unreadable::Malformed(format!("{:?} is not an entry", fields::id(line)));

        let (dates, rest) = line.split_at(line.find(['R', 'C', 'D']).ok_or_else(malformed)?);
        let booked_on = booking_date(dates.trim()).ok_or_else(malformed)?;
        let mark = MARKS.into_iter().find(|(mark, ..)| rest.starts_with(mark));
        let (mark, sign, is_reversal) = mark.ok_or_else(malformed)?;
        let rest = &rest[mark.len()..];
        // One more letter may follow: the third of the currency's code.
        let rest = rest.strip_prefix(|c: char| c.is_ascii_uppercase()).unwrap_or(rest);
        let amount_end = rest.find(|c: char| !c.is_ascii_digit() && c != ',');
        let (amount, rest) = rest.split_at(amount_end.unwrap_or(rest.len()));
        let (kind, references) =
            rest.split_at_checked(TRANSACTION_TYPE_CHARS).unwrap_or((rest, ""));
        let (own_reference, bank_reference) =
            references.split_once("//").unwrap_or((references, ""));
        Ok(Self {
            booked_on,
            amount: sign * fields::amount(amount, currency)?,
            is_return: is_reversal || kind == "NRTI",
            own_reference: own_reference.to_owned(),
            bank_reference: fields::reference(bank_reference).unwrap_or_default(),
            second_line: second_line.to_owned(),
        })
    }

    /// `information` is the `:86:` that followed, or nothing.
    pub fn into_entry(self, information: &str) -> Entry {
        let mut detail = information::detail(information);
        // It has room for only 16 characters, so it counts where the text names nothing.
        if detail.payment_ids.is_empty() {
            fields::add_reference(&mut detail.payment_ids, &self.own_reference);
        }
        fields::add_text(&mut detail.text, &self.second_line);
        if self.is_return {
            detail.return_reason.get_or_insert_default();
        }
        let Self { booked_on, amount, bank_reference, .. } = self;
        Entry { booked_on, amount, bank_reference, details: vec![detail] }
    }
}

/// A value date, and perhaps a booking date. That has no year, so it gets the nearest.
fn booking_date(dates: &str) -> Option<Date> {
    let (value_date, booking_day) = dates.split_at_checked(6)?;
    let value_date = short_date(value_date)?;
    if booking_day.is_empty() {
        return Some(value_date);
    }
    (value_date.year() - 1..=value_date.year() + 1)
        .filter_map(|year| day_in(year, booking_day))
        .min_by_key(|date| date.duration_since(value_date).abs())
}
