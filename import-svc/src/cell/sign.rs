//! Currency signs. Most stand for several currencies, so a sign narrows the choice and no more.

use money::Currency;

const DOLLARS_AND_PESOS: &str = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP CUP BRL BBD \
                                 BMD BND BSD BZD FJD GYD JMD KYD LRD NAD SBD SRD TTD XCD";

const SIGNS: [(&[&str], &str); 26] = [
    (&["€", "euro", "euros"], "EUR"),
    (&["£"], "GBP EGP FKP GIP SHP SSP SYP"),
    (&["$"], DOLLARS_AND_PESOS),
    (&["us$"], "USD"),
    (&["c$", "ca$"], "CAD"),
    (&["a$", "au$"], "AUD"),
    (&["nz$"], "NZD"),
    (&["s$", "sg$"], "SGD"),
    (&["hk$"], "HKD"),
    (&["mx$"], "MXN"),
    (&["r$"], "BRL"),
    (&["¥", "￥"], "JPY CNY"),
    (&["円"], "JPY"),
    (&["元"], "CNY TWD"),
    (&["kr", "kr."], "SEK NOK DKK ISK"),
    (&["fr", "fr.", "sfr."], "CHF"),
    (&["zł"], "PLN"),
    (&["kč"], "CZK"),
    (&["ft"], "HUF"),
    (&["lei"], "RON MDL"),
    (&["₹"], "INR"),
    (&["₩"], "KRW"),
    (&["₺"], "TRY"),
    (&["₪"], "ILS"),
    (&["₴"], "UAH"),
    (&["฿"], "THB"),
];

/// ISO 4217 codes, separated by spaces. Empty allows any currency.
#[derive(Debug, Clone, Copy, Default, Eq)]
pub struct Currencies(pub &'static str);

/// Most rows compare an empty one. `memcmp` on its dangling pointer makes some processors take a
/// slow path, which was a third of the time that reading orders took.
impl PartialEq for Currencies {
    fn eq(&self, other: &Self) -> bool {
        self.0.bytes().eq(other.0.bytes())
    }
}

impl Currencies {
    /// What a code or a sign could mean.
    pub fn of(sign: &str) -> Option<Self> {
        sign.parse::<Currency>().ok().map(Self::from).or_else(|| {
            let sign = sign.to_lowercase();
            SIGNS.iter().find(|(signs, _)| signs.contains(&&*sign)).map(|(_, codes)| Self(codes))
        })
    }

    pub fn allows(self, currency: Currency) -> bool {
        self.0.is_empty() || self.0.contains(currency.code())
    }

    /// What both allow. None where they contradict each other.
    pub fn and(self, other: Self) -> Option<Self> {
        if other.0.is_empty() || self == other || self.only().is_some_and(|it| other.allows(it)) {
            return Some(self);
        }
        (self.0.is_empty() || other.only().is_some_and(|it| self.allows(it))).then_some(other)
    }

    pub fn only(self) -> Option<Currency> {
        (self.0.len() == 3).then(|| self.0.parse().ok()).flatten()
    }
}

impl From<Currency> for Currencies {
    fn from(currency: Currency) -> Self {
        Self(currency.code())
    }
}
