//! Plans on the wire, and in the audit log.

use std::str::FromStr;

use money::Currency;
use platform::{
    error::Refusal,
    input::{self, quoted},
};
use proto::disbursement as wire;
use rules::pricing::{Prices, Tier};
use strum::VariantNames;

use super::store::Listed;
use crate::rejection::{Rejection, word};

pub fn prices(request: &wire::CreatePlanRequest, currency: Currency) -> Result<Prices, Refusal> {
    let tiers = request.tiers.iter().map(|given| tier(given, currency));
    let prices = Prices {
        tiers: tiers.collect::<Result<_, _>>()?,
        rounding: word_or_default("rounding", &request.rounding)?,
        basis: word_or_default("basis", &request.basis)?,
        minimum: optional_amount("minimum", &request.minimum, currency)?,
        maximum: optional_amount("maximum", &request.maximum, currency)?,
        on_refund: word_or_default("on_refund", &request.on_refund)?,
    };
    Ok(prices.checked().map_err(Rejection::from)?)
}

fn tier(given: &wire::Tier, currency: Currency) -> Result<Tier, Refusal> {
    let rate = given.rate.parse().map_err(|error| {
        Refusal::invalid("invalid_tiers", format!("rate {} {error}", quoted(&given.rate)))
    })?;
    Ok(Tier {
        from: input::amount("from", &given.from, currency)?.minor(),
        rate,
        fixed: optional_amount("fixed", &given.fixed, currency)?.unwrap_or(0),
    })
}

fn word_or_default<T>(field: &str, given: &Option<String>) -> Result<T, Refusal>
where
    T: Default + FromStr + VariantNames,
{
    given.as_deref().map_or(Ok(T::default()), |text| word(field, text))
}

fn optional_amount(
    field: &str,
    given: &Option<String>,
    currency: Currency,
) -> Result<Option<i64>, Refusal> {
    let Some(text) = given else { return Ok(None) };
    Ok(Some(input::amount(field, text, currency)?.minor()))
}

impl From<Listed> for wire::Plan {
    fn from(Listed { plan, merchant_reference }: Listed) -> Self {
        let (currency, prices) = (plan.currency, plan.prices);
        let tier = |tier: &Tier| wire::Tier {
            from: currency.format(tier.from),
            rate: tier.rate.to_string(),
            fixed: Some(currency.format(tier.fixed)),
        };
        Self {
            id: plan.id.to_string(),
            merchant_reference,
            currency: currency.to_string(),
            effective_from: plan.effective_from.to_string(),
            tiers: prices.tiers.iter().map(tier).collect(),
            rounding: prices.rounding.to_string(),
            basis: prices.basis.to_string(),
            minimum: prices.minimum.map(|minimum| currency.format(minimum)),
            maximum: prices.maximum.map(|maximum| currency.format(maximum)),
            on_refund: prices.on_refund.to_string(),
            ..Self::default()
        }
    }
}

impl Listed {
    /// The merchant's reference, or the currency of a default plan.
    pub fn subject(&self) -> &str {
        self.merchant_reference.as_deref().unwrap_or(self.plan.currency.code())
    }

    pub fn describe(&self) -> String {
        let (plan, prices) = (&self.plan, &self.plan.prices);
        let amount = |minor: i64| format!("{} {}", plan.currency.format(minor), plan.currency);
        let tier = |tier: &Tier| match tier.fixed {
            0 => format!("{} from {}", tier.rate, amount(tier.from)),
            fixed => format!("{} + {} from {}", tier.rate, amount(fixed), amount(tier.from)),
        };
        let mut parts: Vec<String> = prices.tiers.iter().map(tier).collect();
        parts.extend(prices.minimum.map(|minimum| format!("at least {}", amount(minimum))));
        parts.extend(prices.maximum.map(|maximum| format!("at most {}", amount(maximum))));
        format!(
            "plan {} from {}, per {}, rounded {}: {}; on a refund, {} the commission",
            plan.id,
            plan.effective_from,
            prices.basis,
            prices.rounding,
            parts.join(", "),
            prices.on_refund
        )
    }
}
