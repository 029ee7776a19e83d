//! When money is due, and which days are payout days.

use jiff::civil::Date;
use strum::{Display, EnumString, IntoStaticStr, VariantNames};

use crate::{
    calendar::{add_days, next_month},
    contract::{BadTerm, check_range},
};

pub const MAX_DELAY_DAYS: i32 = 90;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "UPPERCASE", ascii_case_insensitive)]
pub enum Frequency {
    Daily,
    Weekly,
    Monthly,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Schedule {
    /// Payout days come after it.
    pub live_on: Date,
    pub frequency: Frequency,
    /// The day of the week (Monday is 1) or of the month. None stands for that of `live_on`.
    pub chosen_day: Option<i32>,
    pub delay_days: i32,
}

impl Schedule {
    pub fn daily(live_on: Date) -> Self {
        Self { live_on, frequency: Frequency::Daily, chosen_day: None, delay_days: 0 }
    }

    pub fn check(&self) -> Result<(), BadTerm> {
        check_range("payout_delay_days", self.delay_days, 0..=MAX_DELAY_DAYS)?;
        let Some(day) = self.chosen_day else { return Ok(()) };
        match self.frequency {
            Frequency::Daily => {
                Err(BadTerm::new("payout_day", "is only for merchants paid WEEKLY or MONTHLY"))
            }
            Frequency::Weekly => check_range("payout_day", day, 1..=7),
            Frequency::Monthly => check_range("payout_day", day, 1..=31),
        }
    }

    /// The day of the week or month that is in force. None where every day is a payout day.
    pub fn payout_day(&self) -> Option<i32> {
        match self.frequency {
            Frequency::Daily => None,
            Frequency::Weekly => Some(self.day_of_week()),
            Frequency::Monthly => Some(self.day_of_month()),
        }
    }

    /// The first payout day on or after `day`.
    pub fn first_payout_from(&self, day: Date) -> Date {
        let day = day.max(add_days(self.live_on, 1));
        match self.frequency {
            Frequency::Daily => day,
            Frequency::Weekly => add_days(day, (self.day_of_week() - weekday(day)).rem_euclid(7)),
            Frequency::Monthly => {
                let this_month = self.payout_in_month_of(day);
                if this_month >= day {
                    this_month
                } else {
                    self.payout_in_month_of(next_month(day))
                }
            }
        }
    }

    /// The first day on which an order of that date may be paid.
    pub fn order_due_from(&self, ordered_on: Date) -> Date {
        add_days(ordered_on, self.delay_days + 1)
    }

    /// A refund or an adjustment has no delay, but does not overtake the order that it names.
    /// `unpaid_order` is the date of that order, while it is in no disbursement.
    pub fn correction_due_from(&self, dated: Date, unpaid_order: Option<Date>) -> Date {
        let own = add_days(dated, 1);
        unpaid_order.map_or(own, |ordered_on| own.max(self.order_due_from(ordered_on)))
    }

    /// A month can be assessed once an order of its last day is due.
    pub fn assessment_due_from(&self, month: Date) -> Date {
        self.order_due_from(month.last_of_month())
    }

    fn day_of_week(&self) -> i32 {
        self.chosen_day.unwrap_or(weekday(self.live_on))
    }

    fn day_of_month(&self) -> i32 {
        self.chosen_day.unwrap_or(self.live_on.day().into())
    }

    /// A month that is too short pays on its last day.
    fn payout_in_month_of(&self, day: Date) -> Date {
        add_days(day.first_of_month(), self.day_of_month() - 1).min(day.last_of_month())
    }
}

fn weekday(day: Date) -> i32 {
    day.weekday().to_monday_one_offset().into()
}
