//! Writes a SEPA credit transfer initiation: ISO 20022 pain.001.001.09.

use std::io;

use jiff::{Timestamp, civil::Date};
use money::Currency;
use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use super::name::SepaName;

const NAMESPACE: &str = "urn:iso:std:iso:20022:tech:xsd:pain.001.001.09";

type Xml = Writer<Vec<u8>>;

#[derive(Debug, Clone)]
pub struct Party {
    pub name: SepaName,
    pub iban: String,
    pub bic: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Transfer {
    pub end_to_end_id: String,
    pub cents: i64,
    pub creditor: Party,
    pub remittance: String,
}

pub struct Initiation {
    pub message_id: String,
    pub created_at: Timestamp,
    pub execution_date: Date,
    pub debtor: Party,
    pub transfers: Vec<Transfer>,
}

impl Initiation {
    pub fn to_xml(&self) -> io::Result<Vec<u8>> {
        let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        let document = xml.create_element("Document").with_attribute(("xmlns", NAMESPACE));
        document.write_inner_content(|xml| {
            group(xml, "CstmrCdtTrfInitn", |xml| {
                group(xml, "GrpHdr", |xml| self.header(xml))?;
                group(xml, "PmtInf", |xml| self.instruction(xml))
            })
        })?;
        let mut bytes = xml.into_inner();
        bytes.push(b'\n');
        Ok(bytes)
    }

    fn header(&self, xml: &mut Xml) -> io::Result<()> {
        text(xml, "MsgId", &self.message_id)?;
        text(xml, "CreDtTm", &format!("{:.0}", self.created_at))?;
        self.totals(xml)?;
        text(xml, "InitgPty/Nm", self.debtor.name.as_str())
    }

    fn instruction(&self, xml: &mut Xml) -> io::Result<()> {
        text(xml, "PmtInfId", &self.message_id)?;
        text(xml, "PmtMtd", "TRF")?;
        self.totals(xml)?;
        text(xml, "PmtTpInf/SvcLvl/Cd", "SEPA")?;
        text(xml, "ReqdExctnDt/Dt", &self.execution_date.to_string())?;
        text(xml, "Dbtr/Nm", self.debtor.name.as_str())?;
        text(xml, "DbtrAcct/Id/IBAN", &self.debtor.iban)?;
        match &self.debtor.bic {
            Some(bic) => text(xml, "DbtrAgt/FinInstnId/BICFI", bic)?,
            None => text(xml, "DbtrAgt/FinInstnId/Othr/Id", "NOTPROVIDED")?,
        }
        text(xml, "ChrgBr", "SLEV")?;
        self.transfers.iter().try_for_each(|one| group(xml, "CdtTrfTxInf", |xml| one.write(xml)))
    }

    fn totals(&self, xml: &mut Xml) -> io::Result<()> {
        let sum: i128 = self.transfers.iter().map(|transfer| i128::from(transfer.cents)).sum();
        text(xml, "NbOfTxs", &self.transfers.len().to_string())?;
        text(xml, "CtrlSum", &Currency::EUR.format(sum))
    }
}

impl Transfer {
    fn write(&self, xml: &mut Xml) -> io::Result<()> {
        text(xml, "PmtId/EndToEndId", &self.end_to_end_id)?;
        group(xml, "Amt", |xml| {
            let amount = xml.create_element("InstdAmt").with_attribute(("Ccy", "EUR"));
            amount.write_text_content(BytesText::new(&Currency::EUR.format(self.cents))).map(drop)
        })?;
        if let Some(bic) = &self.creditor.bic {
            text(xml, "CdtrAgt/FinInstnId/BICFI", bic)?;
        }
        text(xml, "Cdtr/Nm", self.creditor.name.as_str())?;
        text(xml, "CdtrAcct/Id/IBAN", &self.creditor.iban)?;
        text(xml, "RmtInf/Ustrd", &self.remittance)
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
