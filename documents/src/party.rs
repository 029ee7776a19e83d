//! Who a document is from or to.

/// ISO 3166-1, with Northern Ireland and Kosovo.
const COUNTRIES: &str = "\
    AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR \
    BS BT BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ \
    EC EE EG EH ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW \
    GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY \
    KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV \
    MW MX MY MZ NA NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY \
    QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG \
    TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS XI XK YE YT \
    ZA ZM ZW";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Party {
    pub name: String,
    pub street: Option<String>,
    pub postcode: Option<String>,
    pub city: Option<String>,
    pub country: Option<String>,
    pub vat_id: Option<String>,
    pub registration_number: Option<String>,
    pub email: Option<String>,
}

impl Party {
    /// What stands under its name.
    pub(crate) fn details(&self) -> Vec<String> {
        let town = joined([&self.postcode, &self.city], " ");
        let lines = [
            self.street.clone(),
            joined([&town, &self.country], ", "),
            self.vat_id.as_ref().map(|id| format!("VAT id {id}")),
            self.registration_number.as_ref().map(|number| format!("Registration {number}")),
            self.email.clone(),
        ];
        lines.into_iter().flatten().collect()
    }
}

/// The parts that are known. None where none is.
fn joined(parts: [&Option<String>; 2], between: &str) -> Option<String> {
    parts.into_iter().flatten().cloned().reduce(|first, second| first + between + &second)
}

/// Whether an electronic invoice can name this country.
pub fn is_country(code: &str) -> bool {
    COUNTRIES.split(' ').any(|country| country == code)
}

/// A VAT id in upper case and without what people group it by. None unless it starts with its
/// country, as EN 16931 demands. Greece's start with EL.
pub fn vat_id(text: &str) -> Option<String> {
    let is_grouping = |c: char| c.is_whitespace() || c == '.' || c == '-';
    let id = text.replace(is_grouping, "").to_ascii_uppercase();
    let (prefix, rest) = id.split_at_checked(2)?;
    let is_known = prefix == "EL" || is_country(prefix) && prefix != "XK";
    (is_known && !rest.is_empty()).then_some(id)
}
