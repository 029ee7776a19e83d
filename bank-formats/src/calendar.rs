//! The days on which a bank executes payments.

use jiff::civil::{Date, Weekday};

/// Month and day.
const FIXED_HOLIDAYS: [(i8, i8); 4] = [(1, 1), (5, 1), (12, 25), (12, 26)];
/// Days from Easter Sunday to Good Friday and to Easter Monday.
const EASTER_HOLIDAYS: [i16; 2] = [-2, 1];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Calendar {
    /// The days on which TARGET, the euro area's settlement system, is open.
    Target,
    /// Monday to Friday, where the bank's holidays are not known.
    Weekdays,
}

impl Calendar {
    /// `date` itself if it is a business day, or else the next one.
    pub fn business_day_from(self, date: Date) -> Date {
        std::iter::successors(Some(date), |day| day.tomorrow().ok())
            .find(|&day| self.is_business_day(day))
            .unwrap_or(date)
    }

    fn is_business_day(self, date: Date) -> bool {
        let is_weekend = matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday);
        match self {
            Self::Target => !is_weekend && !is_target_holiday(date),
            Self::Weekdays => !is_weekend,
        }
    }
}

fn is_target_holiday(date: Date) -> bool {
    let from_easter = date.day_of_year() - easter_day_of_year(date);
    FIXED_HOLIDAYS.contains(&(date.month(), date.day())) || EASTER_HOLIDAYS.contains(&from_easter)
}

/// Easter Sunday in the year of `date`, by the anonymous Gregorian algorithm.
fn easter_day_of_year(date: Date) -> i16 {
    let (golden, century, year) = (date.year() % 19, date.year() / 100, date.year() % 100);
    let lunar_shift = (century - (century + 8) / 25 + 1) / 3;
    let to_full_moon = (19 * golden + century - century / 4 - lunar_shift + 15) % 30;
    let to_sunday = (32 + 2 * (century % 4) + 2 * (year / 4) - to_full_moon - year % 4) % 7;
    let weeks_too_late = (golden + 11 * to_full_moon + 22 * to_sunday) / 451;
    let march_22 = 81 + i16::from(date.in_leap_year());
    march_22 + to_full_moon + to_sunday - 7 * weeks_too_late
}
