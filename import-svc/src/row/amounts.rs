//! A row's amounts, and all that it says about their currency.

use money::{Currency, Number, NumberError};
use platform::{error::Refusal, input::quoted};
use rust_decimal::Decimal;

use super::{BadCell, Cell, Row};
use crate::{
    cell::{
        amount::{self, Value},
        id,
        sign::Currencies,
    },
    file::Stored,
    words::Topic,
};

/// For an amount in its merchant's currency, which this service does not know.
const USUAL_DECIMALS: u32 = 2;

pub fn add(left: Number, right: Number) -> Result<Number, NumberError> {
    let sum = Decimal::from(left).checked_add(right.into()).ok_or(NumberError::TooLarge)?;
    let digits = sum.mantissa().try_into().or(Err(NumberError::TooLarge))?;
    Number::new(digits, sum.scale())
}

impl Row<'_> {
    /// The amount of a sale, and the currencies that the whole row allows.
    pub fn money(self, amount: Cell, currency: Cell) -> Result<(Number, Currencies), Refusal> {
        let (number, currencies) = self.amount(amount, currency.currencies()?)?;
        let mut currencies = self.or_stated(currencies);
        for (position, unread) in self.unread_currencies() {
            currencies = currencies.and(unread).ok_or_else(|| {
                let (header, cell) = (self.header.name(position), quoted(self.text_at(position)));
                let detail = format!(
                    "{header} says {cell}, but the row's currency is {}{}",
                    currencies.0,
                    self.currency_column_advice(position)
                );
                Refusal::invalid("currency_mismatch", detail)
            })?;
        }
        Ok((number, currencies))
    }

    /// The amount, and the currencies that its sign, its format and the `named` ones all allow.
    pub fn amount(self, cell: Cell, named: Currencies) -> Result<(Number, Currencies), Refusal> {
        let (number, mut currencies) = self.written_amount(cell, named)?;
        let facts = self.facts(cell);
        if facts.stored != Stored::Number {
            return Ok((number, currencies));
        }
        if !facts.currencies.0.is_empty() && !self.options().ignores_formats() {
            let own = self.or_stated(currencies);
            currencies =
                own.and(facts.currencies).ok_or_else(|| cell.bad(BadCell::OtherFormat(own.0)))?;
        }
        let currency = self.or_stated(currencies).only();
        Ok((amount::without_float_noise(number, currency), currencies))
    }

    fn written_amount(
        self,
        cell: Cell,
        named: Currencies,
    ) -> Result<(Number, Currencies), Refusal> {
        if let Some(number) = amount::plain(cell.text) {
            return Ok((number, named));
        }
        let amount = match amount::read(cell.needed()?.text) {
            Ok(amount) => amount,
            Err(cause) => return Ok((self.with_exponent(cell, named, cause)?, named)),
        };
        let currencies =
            named.and(amount.sign).ok_or_else(|| cell.bad(BadCell::OtherCurrency(named.0)))?;
        let number = match amount.value {
            Value::Certain { number, .. } => number,
            Value::Either { as_decimal, as_grouped, .. } => {
                let currency = self.or_stated(currencies).only();
                let has_thousandths = currency.map(Currency::decimals) == Some(3);
                let number = self.survey.number(cell.field, amount.value, has_thousandths);
                number.ok_or_else(|| cell.bad(BadCell::AmbiguousAmount(as_decimal, as_grouped)))?
            }
        };
        Ok((number, currencies))
    }

    /// Such a number is read only where its digits reach down to the minor unit.
    #[cold]
    fn with_exponent(
        self,
        cell: Cell,
        named: Currencies,
        cause: NumberError,
    ) -> Result<Number, Refusal> {
        let Some((number, decimals)) = amount::scientific(cell.text) else {
            let has_exponent = id::is_damaged(cell.text);
            return Err(cell.bad(if has_exponent {
                BadCell::Exponent
            } else {
                BadCell::NoAmount(cause)
            }));
        };
        if decimals < self.decimals(named).cast_signed() {
            return Err(cell.bad(BadCell::Exponent));
        }
        Ok(number)
    }

    /// Of the row's currency, as far as this service knows that.
    pub(super) fn decimals(self, named: Currencies) -> u32 {
        self.or_stated(named).only().map_or(USUAL_DECIMALS, Currency::decimals)
    }

    /// The upload's currency, unless the row rules it out.
    pub fn or_stated(self, currencies: Currencies) -> Currencies {
        let stated = self.options().currency.filter(|stated| currencies.allows(*stated));
        stated.map_or(currencies, Currencies::from)
    }

    /// What the columns that look like a currency say, and where they are.
    pub(super) fn unread_currencies(self) -> impl Iterator<Item = (usize, Currencies)> {
        let columns = self.header.topics.iter().filter(|(_, topic)| *topic == Topic::Currency);
        columns.filter_map(move |&(at, _)| Some((at, Currencies::of(self.text_at(at))?)))
    }

    pub(super) fn currency_column_advice(self, position: usize) -> String {
        let header = self.header.name(position);
        format!(
            ". If that column is the amount's currency, send the file with \
             column.currency={header}; if it is not, with ignore={header}"
        )
    }
}
