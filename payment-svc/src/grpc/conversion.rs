use std::collections::BTreeMap;

use jiff::Timestamp;
use money::Currency;
use platform::{
    Result,
    error::Refusal,
    identity::{Caller, Role},
    input::{self, quoted},
};
use proto::{
    common::Empty,
    payment::{
        self as message, CreateQuoteRequest, PayQuoteRequest, PutRatesRequest, Rates, Receipt,
        conversion_server::Conversion,
    },
};
use sqlx::PgPool;
use tonic::Request;

use super::{Reply, reply};
use crate::{
    account::{self, AccountId},
    history::start_of,
    ledger::{Instruction, Note, Writer, now, to_microsecond},
    quote::{self, Terms},
    rates::{
        self, RateSheet,
        rules::{Price, StoredRate, is_stale},
    },
    rejection::Rejection,
};

pub struct ConversionApi {
    pub pool: PgPool,
    pub writer: Writer,
    pub terms: Terms,
    pub has_feed: bool,
}

impl ConversionApi {
    /// `rates` is in `base`, or else in the base of the latest rate.
    async fn rates(&self, base: Option<Currency>) -> Result<Rates> {
        let stored = rates::store::all(&self.pool).await?;
        let now = now();
        let poll = match self.has_feed {
            true => rates::store::latest_poll(&self.pool).await?,
            false => None,
        };
        let candidates = stored.iter().filter(|rate| base.is_none_or(|base| base == rate.base));
        let latest = candidates.max_by_key(|rate| rate.as_of);
        let in_base = stored.iter().filter(|rate| latest.is_some_and(|of| of.base == rate.base));
        let row = |rate: &StoredRate| message::StoredRate {
            base: rate.base.to_string(),
            currency: rate.currency.to_string(),
            rate: rate.price.to_string(),
            as_of: rate.as_of.to_string(),
            stale: is_stale(rate.as_of, now, self.terms.max_rate_age),
        };
        Ok(Rates {
            base: latest.map(|rate| rate.base.to_string()),
            rates: in_base.map(row).map(|row| (row.currency, row.rate)).collect(),
            as_of: latest.map(|rate| rate.as_of.to_string()),
            data: stored.iter().map(row).collect(),
            feed_polled_at: poll.as_ref().map(|poll| poll.polled_at.to_string()),
            feed_error: poll.and_then(|poll| poll.error),
        })
    }
}

fn rate_sheet(request: PutRatesRequest, now: Timestamp) -> Result<RateSheet> {
    let invalid = |detail: String| Refusal::invalid("invalid_rate", detail).into();
    let base = input::currency("base", &request.base)?;
    let mut prices = BTreeMap::new();
    for (code, text) in &request.rates {
        let currency = input::currency("rates:", code)?;
        let price = match text.parse::<Price>() {
            Ok(price) => price,
            Err(error) => {
                return Err(invalid(format!("the rate {} for {currency} {error}", quoted(text))));
            }
        };
        // Some providers list the base among its own rates.
        if currency == base && price.to_string() != "1" {
            return Err(invalid(format!("the rate for {base}, which is the base, can only be 1")));
        }
        if currency != base && prices.insert(currency, price).is_some() {
            return Err(invalid(format!("rates holds {currency} twice")));
        }
    }
    if prices.is_empty() {
        return Err(invalid("rates holds no currency other than the base".into()));
    }
    let as_of = request.as_of.as_deref().map_or(Ok(now), time_or_date)?;
    Ok(RateSheet { base, prices, as_of })
}

/// A date stands for its first moment, in UTC.
fn time_or_date(text: &str) -> Result<Timestamp> {
    let day = input::date_or_time("as_of", text)?;
    text.parse().map(to_microsecond).or_else(|_| start_of(day))
}

#[tonic::async_trait]
impl Conversion for ConversionApi {
    async fn put_rates(&self, request: Request<PutRatesRequest>) -> Reply<Rates> {
        let caller = Caller::admin(&request)?;
        let now = now();
        let sheet = rate_sheet(request.into_inner(), now)?;
        let base = sheet.base;
        rates::put(&self.pool, &caller, sheet, now).await?;
        reply(self.rates(Some(base)).await?)
    }

    async fn get_rates(&self, request: Request<Empty>) -> Reply<Rates> {
        Caller::of(&request, &[Role::User])?;
        reply(self.rates(None).await?)
    }

    async fn create_quote(&self, request: Request<CreateQuoteRequest>) -> Reply<message::Quote> {
        let caller = Caller::of(&request, &[Role::User])?;
        let CreateQuoteRequest { sender_id, recipient_id, amount } = request.get_ref();
        let sender = AccountId::owned_by(&caller, "sender_id", sender_id)?;
        let recipient = AccountId::user("recipient_id", recipient_id)?;
        reply(quote::create(&self.pool, &caller, self.terms, sender, recipient, amount).await?)
    }

    async fn pay_quote(&self, request: Request<PayQuoteRequest>) -> Reply<Receipt> {
        let caller = Caller::of(&request, &[Role::User])?;
        let PayQuoteRequest { request_id, quote_id, message } = request.into_inner();
        let note = Note::new(&caller, request_id, message)?;
        let quote = match quote_id.parse() {
            Ok(id) => quote::store::find(&self.pool, id).await?,
            Err(_) => None,
        };
        let quote = quote.ok_or(Rejection::UnknownQuote(quote_id))?;
        account::check_owner(&caller, quote.sender.as_str())?;
        reply(self.writer.book(Instruction::conversion(note, quote)).await?)
    }
}
