//! What will be collected on each day, for each merchant.

use jiff::{
    SignedDuration, Timestamp,
    civil::{Date, Time},
    tz::TimeZone,
};
use platform::{
    Error, Result,
    db::{Sql, turns},
    error::Refusal,
    input::{DateRange, quoted},
};
use proto::imports::{ForecastRequest, ForecastRow};
use sqlx::PgPool;

use super::store::{self, DaySum, Window};

use crate::cell::date::DAY_SECONDS;

const DEFAULT_CUTOFF: &str = "16:00";
/// No cut-off and offset together move a collection further from its UTC date.
const MARGIN: SignedDuration = SignedDuration::from_hours(3 * 24);
/// The answer is one gRPC message.
const MAX_BYTES: usize = (4 << 20) - 1024;
/// What a row takes in that message beside its five texts, at most.
const ROW_OVERHEAD_BYTES: usize = 22;
/// More than can fit, so that an answer cut short here is always refused.
const MAX_ROWS: i64 = 120_000;

pub struct Query {
    days: DateRange,
    /// Seconds after local midnight.
    cutoff: i64,
    zone: TimeZone,
}

impl TryFrom<&ForecastRequest> for Query {
    type Error = Refusal;

    fn try_from(request: &ForecastRequest) -> Result<Self, Refusal> {
        let given = |value: &str| Some(value.to_owned()).filter(|value| !value.is_empty());
        let (from, to) = (given(request.from()), given(request.to()));
        Ok(Self {
            days: DateRange::parse(from.as_deref(), to.as_deref())?,
            cutoff: cutoff(given(request.cutoff()).as_deref().unwrap_or(DEFAULT_CUTOFF))?,
            zone: given(request.timezone()).map_or(Ok(TimeZone::UTC), |name| zone(&name))?,
        })
    }
}

/// `24:00` moves nothing to the next day.
fn cutoff(text: &str) -> Result<i64, Refusal> {
    let time = Time::strptime("%H:%M", text).or_else(|_| Time::strptime("%H:%M:%S", text));
    match time {
        _ if text == "24:00" => Ok(DAY_SECONDS),
        Ok(time) if time.minute() % 15 == 0 && time.second() == 0 => {
            Ok(time.duration_since(Time::midnight()).as_secs())
        }
        _ => {
            let detail =
                format!("cutoff {} is not a time on the quarter hour, such as 16:00", quoted(text));
            Err(Refusal::invalid("invalid_cutoff", detail))
        }
    }
}

fn zone(name: &str) -> Result<TimeZone, Refusal> {
    TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        let detail = format!("timezone {} is not an IANA name such as Europe/London", quoted(name));
        Refusal::invalid("invalid_timezone", detail)
    })
}

/// Postgres is given the zone's clock changes, and not its name: its own zone data may be older,
/// and it takes some names, such as CET, for a fixed offset.
pub async fn forecast(pool: &PgPool, query: Query) -> Result<Vec<ForecastRow>> {
    let Query { days, cutoff, zone } = query;
    let midnight = |day: Date| TimeZone::UTC.to_timestamp(day.into()).map_err(Error::internal);
    let (start, end) = (midnight(days.from)? - MARGIN, midnight(days.to)? + MARGIN);
    let changes: Vec<Sql<Timestamp>> =
        (zone.following(start).map(|change| Sql(change.timestamp())))
            .take_while(|change| change.0 < end)
            .collect();
    // Adding what is left of the day at the cut-off carries later times past midnight.
    let shifts: Vec<i64> = (std::iter::once(start).chain(changes.iter().map(|change| change.0)))
        .map(|since| i64::from(zone.to_offset(since).seconds()) + DAY_SECONDS - cutoff)
        .collect();
    let window = Window { start, end, changes, shifts, days, max_rows: MAX_ROWS };
    let _turn = turns::long_work().await?;
    let sums = store::day_sums(pool, window).await?;
    let rows = sums.into_iter().map(row).collect::<Result<Vec<_>>>()?;
    if rows.iter().map(size).sum::<usize>() > MAX_BYTES {
        let detail = "the forecast is beyond 4 MiB; ask for fewer days with from and to";
        return Err(Refusal::by_rule("forecast_too_long", detail).into());
    }
    Ok(rows)
}

fn row(sum: DaySum) -> Result<ForecastRow> {
    let DaySum { day, id: merchant_id, name: merchant, currency, amount, count } = sum;
    Ok(ForecastRow {
        day: day.to_string(),
        merchant_id,
        merchant,
        currency: currency.to_string(),
        amount: currency.format(amount.parse::<i128>().map_err(Error::internal)?),
        count: count.unsigned_abs(),
    })
}

fn size(row: &ForecastRow) -> usize {
    let texts = [&row.day, &row.merchant_id, &row.merchant, &row.currency, &row.amount];
    ROW_OVERHEAD_BYTES + texts.into_iter().map(String::len).sum::<usize>()
}
