use std::{cmp::Ordering, fmt, str::FromStr};

/// An ISO 4217 currency that has minor units.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Currency(iso_currency::Currency);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not the ISO 4217 code of a currency in use, such as EUR")]
pub struct UnknownCurrency(String);

impl Currency {
    pub const EUR: Self = Self(iso_currency::Currency::EUR);

    /// Also takes withdrawn codes, so that stored rows still open after a currency is replaced.
    pub fn from_stored(code: &str) -> Result<Self, UnknownCurrency> {
        iso_currency::Currency::from_code(code)
            .filter(|currency| currency.exponent().is_some())
            .map(Self)
            .ok_or_else(|| UnknownCurrency(code.chars().take(20).collect()))
    }

    pub fn code(self) -> &'static str {
        self.0.code()
    }

    pub fn symbol(self) -> String {
        self.0.symbol().symbol
    }

    pub fn decimals(self) -> u32 {
        self.0.exponent().unwrap_or(0).into()
    }

    /// Writes minor units with this currency's decimals. Takes sums too large for one amount.
    pub fn format(self, minor: impl Into<i128>) -> String {
        let minor: i128 = minor.into();
        let sign = if minor < 0 { "-" } else { "" };
        let (digits, unit) = (minor.unsigned_abs(), 10_u128.pow(self.decimals()));
        match self.decimals() as usize {
            0 => format!("{sign}{digits}"),
            width => format!("{sign}{}.{:0width$}", digits / unit, digits % unit),
        }
    }
}

/// Takes a code in either case. Refuses metals, accounting units and withdrawn currencies.
impl FromStr for Currency {
    type Err = UnknownCurrency;

    fn from_str(code: &str) -> Result<Self, Self::Err> {
        let currency = Self::from_stored(code)
            .or_else(|unknown| Self::from_stored(&code.to_ascii_uppercase()).or(Err(unknown)))?;
        let iso = currency.0;
        // The crate has VES as replaced by VED, but ISO 4217 lists both, and banks use VES.
        let is_withdrawn = iso.is_superseded().is_some() && iso != iso_currency::Currency::VES;
        if iso.is_fund() || iso.is_special() || is_withdrawn {
            return Err(UnknownCurrency(code.to_owned()));
        }
        Ok(currency)
    }
}

impl Ord for Currency {
    fn cmp(&self, other: &Self) -> Ordering {
        self.code().cmp(other.code())
    }
}

impl PartialOrd for Currency {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.code())
    }
}

impl fmt::Debug for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.code())
    }
}
