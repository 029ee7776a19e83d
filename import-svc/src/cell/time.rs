//! Times of day, and the zones that they are in.

use jiff::{Timestamp, tz::TimeZone};

use super::{date::DAY_SECONDS, is_digits, small};

/// Days from a date on which to look for an abbreviation: a zone uses each for a season or more.
const SEASONS: [i64; 5] = [0, -91, 91, -182, 182];

#[derive(Debug, Clone, Copy)]
pub struct Time<'a> {
    /// Since midnight on the clock.
    seconds: i64,
    zone: Zone<'a>,
}

#[derive(Debug, Clone, Copy)]
enum Zone<'a> {
    Unsaid,
    /// Seconds ahead of UTC.
    Offset(i64),
    /// Such as `cst`, which stands for several zones.
    Abbreviation(&'a str),
}

impl<'a> Time<'a> {
    /// `text` is in lower case.
    pub fn read(text: &'a str) -> Option<Self> {
        let is_of_clock = |c: char| c.is_ascii_digit() || ":.,".contains(c);
        let (time, rest) = text.split_at(text.find(|c| !is_of_clock(c)).unwrap_or(text.len()));
        let mut parts = time.splitn(3, ':');
        let (hour, minute) = (small(parts.next()?)?, small(parts.next()?)?);
        let second = parts.next().unwrap_or("0");
        let (second, fraction) = second.split_once(['.', ',']).unwrap_or((second, "0"));
        let second = small(second).filter(|_| is_digits(fraction))?;
        let rest = rest.trim_start();
        let (hour, zone) = match rest.split_at_checked(2) {
            Some(("am", zone)) if (1..=12).contains(&hour) => (hour % 12, zone),
            Some(("pm", zone)) if (1..=12).contains(&hour) => (hour % 12 + 12, zone),
            _ => (hour, rest),
        };
        Some(Self { seconds: clock(hour, minute, second)?, zone: Zone::read(zone.trim())? })
    }

    /// Seconds since 1970, on the date that starts at `midnight` in UTC. None for an abbreviation
    /// that is not one of the file's zone.
    pub fn on(self, midnight: i64, file_zone: Option<&TimeZone>) -> Option<i64> {
        let on_the_clock = midnight + self.seconds;
        match (self.zone, file_zone) {
            (Zone::Unsaid, None) => Some(on_the_clock),
            (Zone::Offset(offset), _) => Some(on_the_clock - offset),
            (Zone::Unsaid, Some(zone)) => {
                let local = TimeZone::UTC.to_datetime(Timestamp::from_second(on_the_clock).ok()?);
                Some(zone.to_timestamp(local).ok()?.as_second())
            }
            (Zone::Abbreviation(name), zone) => {
                Some(on_the_clock - offset_named(name, zone?, on_the_clock)?)
            }
        }
    }
}

impl<'a> Zone<'a> {
    fn read(text: &'a str) -> Option<Self> {
        let rest =
            text.trim_start_matches("utc").trim_start_matches("gmt").trim_end_matches(" utc");
        let (sign, size) = match rest.split_at_checked(1) {
            _ if text.is_empty() => return Some(Self::Unsaid),
            _ if rest.is_empty() || rest == "z" => return Some(Self::Offset(0)),
            Some(("+", size)) => (1, size),
            Some(("-", size)) => (-1, size),
            _ => return Some(Self::Abbreviation(text)),
        };
        let packed = || size.split_at_checked(2).filter(|_| size.len() == 4);
        let (hours, minutes) = size.split_once(':').or_else(packed).unwrap_or((size, "0"));
        Some(Self::Offset(sign * clock(small(hours)?, small(minutes)?, 0)?))
    }
}

/// The offset that `zone` calls by this name around a moment.
fn offset_named(name: &str, zone: &TimeZone, moment: i64) -> Option<i64> {
    let name = match name {
        "mez" => "cet",
        "mesz" => "cest",
        name => name,
    };
    SEASONS.into_iter().find_map(|days| {
        let info = zone.to_offset_info(Timestamp::from_second(moment + days * DAY_SECONDS).ok()?);
        info.abbreviation().eq_ignore_ascii_case(name).then(|| info.offset().seconds().into())
    })
}

pub fn clock(hour: u16, minute: u16, second: u16) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60)
        .then(|| (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second))
}
