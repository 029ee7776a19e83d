//! Writes a payment order: ISO 20022 pain.001.001.09.

use std::io;

use jiff::{Timestamp, civil::Date};
use money::Currency;
use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use crate::BankText;

const NAMESPACE: &str = "urn:iso:std:iso:20022:tech:xsd:pain.001.001.09";

type Xml = Writer<Vec<u8>>;

/// One file, which is also one batch.
#[derive(Debug, Clone)]
pub struct Order {
    /// Written as both `MsgId` and `PmtInfId`.
    pub id: String,
    pub created_at: Timestamp,
    pub execution_date: Date,
    pub currency: Currency,
    /// Such as `SEPA` or `NURG`.
    pub service_level: Option<String>,
    /// `SLEV`, `SHAR`, `DEBT` or `CRED`.
    pub charge_bearer: String,
    /// Asks for one debit for the whole file, and not one for each payment.
    pub batch_booking: bool,
    pub organisation_id: Option<BankText>,
    pub debtor: Party,
    pub transfers: Vec<Transfer>,
}

#[derive(Debug, Clone)]
pub struct Transfer {
    pub end_to_end_id: String,
    /// In minor units.
    pub amount: i64,
    pub creditor: Party,
    pub remittance: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Party {
    pub name: BankText,
    pub address: Option<Address>,
    pub account: Account,
    pub bic: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Account {
    Iban(String),
    Domestic { number: String, bank_code: Option<String> },
}

impl Account {
    pub fn number(&self) -> &str {
        match self {
            Self::Iban(number) | Self::Domestic { number, .. } => number,
        }
    }

    pub fn bank_code(&self) -> Option<&str> {
        match self {
            Self::Iban(_) => None,
            Self::Domestic { bank_code, .. } => bank_code.as_deref(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    street: Option<BankText>,
    postcode: Option<BankText>,
    city: BankText,
    country: String,
}

impl Address {
    /// None without a city and a country's two letters, which every structured address needs.
    pub fn new(
        street: Option<&str>,
        postcode: Option<&str>,
        city: Option<&str>,
        country: Option<&str>,
    ) -> Option<Self> {
        let country = country?.to_ascii_uppercase();
        if country.len() != 2 || !country.bytes().all(|byte| byte.is_ascii_uppercase()) {
            return None;
        }
        Some(Self {
            street: street.and_then(|street| BankText::new(street, 70)),
            postcode: postcode.and_then(|postcode| BankText::new(postcode, 16)),
            city: BankText::new(city?, 35)?,
            country,
        })
    }

    fn write(&self, xml: &mut Xml) -> io::Result<()> {
        optional(xml, "StrtNm", self.street.as_ref().map(BankText::as_str))?;
        optional(xml, "PstCd", self.postcode.as_ref().map(BankText::as_str))?;
        text(xml, "TwnNm", self.city.as_str())?;
        text(xml, "Ctry", &self.country)
    }
}

impl Order {
    pub fn to_xml(&self) -> io::Result<Vec<u8>> {
        let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        let document = xml.create_element("Document").with_attribute(("xmlns", NAMESPACE));
        document.write_inner_content(|xml| {
            group(xml, "CstmrCdtTrfInitn", |xml| {
                group(xml, "GrpHdr", |xml| self.header(xml))?;
                group(xml, "PmtInf", |xml| self.batch(xml))
            })
        })?;
        let mut bytes = xml.into_inner();
        bytes.push(b'\n');
        Ok(bytes)
    }

    fn header(&self, xml: &mut Xml) -> io::Result<()> {
        text(xml, "MsgId", &self.id)?;
        text(xml, "CreDtTm", &format!("{:.0}", self.created_at))?;
        self.totals(xml)?;
        group(xml, "InitgPty", |xml| {
            text(xml, "Nm", self.debtor.name.as_str())?;
            optional(xml, "Id/OrgId/Othr/Id", self.organisation_id.as_ref().map(BankText::as_str))
        })
    }

    fn batch(&self, xml: &mut Xml) -> io::Result<()> {
        text(xml, "PmtInfId", &self.id)?;
        text(xml, "PmtMtd", "TRF")?;
        text(xml, "BtchBookg", &self.batch_booking.to_string())?;
        self.totals(xml)?;
        optional(xml, "PmtTpInf/SvcLvl/Cd", self.service_level.as_deref())?;
        text(xml, "ReqdExctnDt/Dt", &self.execution_date.to_string())?;
        self.debtor.write_name_and_account(xml, "Dbtr", "DbtrAcct")?;
        if self.debtor.names_its_bank() {
            self.debtor.write_bank(xml, "DbtrAgt")?;
        } else {
            text(xml, "DbtrAgt/FinInstnId/Othr/Id", "NOTPROVIDED")?;
        }
        text(xml, "ChrgBr", &self.charge_bearer)?;
        for transfer in &self.transfers {
            group(xml, "CdtTrfTxInf", |xml| transfer.write(xml, self.currency))?;
        }
        Ok(())
    }

    fn totals(&self, xml: &mut Xml) -> io::Result<()> {
        let sum: i128 = self.transfers.iter().map(|transfer| i128::from(transfer.amount)).sum();
        text(xml, "NbOfTxs", &self.transfers.len().to_string())?;
        text(xml, "CtrlSum", &self.currency.format(sum))
    }
}

impl Transfer {
    fn write(&self, xml: &mut Xml, currency: Currency) -> io::Result<()> {
        // Some banks report only one of the two ids.
        group(xml, "PmtId", |xml| {
            text(xml, "InstrId", &self.end_to_end_id)?;
            text(xml, "EndToEndId", &self.end_to_end_id)
        })?;
        group(xml, "Amt", |xml| {
            let element = xml.create_element("InstdAmt").with_attribute(("Ccy", currency.code()));
            element.write_text_content(BytesText::new(&currency.format(self.amount)))?;
            Ok(())
        })?;
        if self.creditor.names_its_bank() {
            self.creditor.write_bank(xml, "CdtrAgt")?;
        }
        self.creditor.write_name_and_account(xml, "Cdtr", "CdtrAcct")?;
        text(xml, "RmtInf/Ustrd", &self.remittance)
    }
}

impl Party {
    fn write_name_and_account(
        &self,
        xml: &mut Xml,
        party_element: &str,
        account_element: &str,
    ) -> io::Result<()> {
        group(xml, party_element, |xml| {
            text(xml, "Nm", self.name.as_str())?;
            match &self.address {
                Some(address) => group(xml, "PstlAdr", |xml| address.write(xml)),
                None => Ok(()),
            }
        })?;
        group(xml, account_element, |xml| match &self.account {
            Account::Iban(iban) => text(xml, "Id/IBAN", iban),
            Account::Domestic { number, .. } => text(xml, "Id/Othr/Id", number),
        })
    }

    fn names_its_bank(&self) -> bool {
        self.bic.is_some() || self.account.bank_code().is_some()
    }

    fn write_bank(&self, xml: &mut Xml, element: &str) -> io::Result<()> {
        group(xml, element, |xml| {
            group(xml, "FinInstnId", |xml| {
                optional(xml, "BICFI", self.bic.as_deref())?;
                optional(xml, "ClrSysMmbId/MmbId", self.account.bank_code())
            })
        })
    }
}

fn group(
    xml: &mut Xml,
    name: &str,
    content: impl FnOnce(&mut Xml) -> io::Result<()>,
) -> io::Result<()> {
    xml.create_element(name).write_inner_content(content).map(drop)
}

/// `value` inside the nested elements of `path`, as in `Dbtr/Nm`.
fn text(xml: &mut Xml, path: &str, value: &str) -> io::Result<()> {
    match path.split_once('/') {
        Some((outer, rest)) => group(xml, outer, |xml| text(xml, rest, value)),
        None => xml.create_element(path).write_text_content(BytesText::new(value)).map(drop),
    }
}

fn optional(xml: &mut Xml, path: &str, value: Option<&str>) -> io::Result<()> {
    value.map_or(Ok(()), |value| text(xml, path, value))
}
