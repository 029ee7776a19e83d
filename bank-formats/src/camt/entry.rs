//! One `Ntry` and its details.

use std::mem;

use jiff::civil::Date;

use super::SignedAmount;
use crate::{
    Contents, Detail, Entry, Format, Statement, Unreadable, fields, reasons, xml::Element,
};

/// The families of transaction that are returns.
const RETURNS: [&str; 2] = ["RRTN", "ARET"];

#[derive(Default)]
pub struct EntryFields {
    pub(super) amount: SignedAmount,
    status: String,
    booked_on: Option<Date>,
    value_on: Option<Date>,
    bank_reference: String,
    is_return: bool,
    text: String,
    /// Of the `NtryDtls` that is open.
    batch: Batch,
    detail: DetailFields,
    details: Vec<Detail>,
}

#[derive(Default)]
struct Batch {
    file_ids: Vec<String>,
    total: Option<i64>,
    has_details: bool,
}

#[derive(Default)]
struct DetailFields {
    detail: Detail,
    instructed_amount: Option<i64>,
    is_return: bool,
    reason_codes: Vec<String>,
    reason_text: String,
    debtor: Party,
    creditor: Party,
}

#[derive(Default)]
struct Party {
    name: String,
    account: String,
}

impl EntryFields {
    pub fn take(&mut self, element: Element, contents: &mut Contents) -> Result<(), Unreadable> {
        if let Some(path) = element.path.strip_prefix("NtryDtls/TxDtls/") {
            self.detail.take(Element { path, ..element }, &self.amount.currency);
            return Ok(());
        }
        let text = element.text;
        match element.path {
            "Sts" | "Sts/Cd" | "Sts/Prtry" if !text.is_empty() => self.status = text.to_owned(),
            "BookgDt/Dt" | "BookgDt/DtTm" => self.booked_on = Some(fields::iso_date(text)?),
            "ValDt/Dt" | "ValDt/DtTm" => self.value_on = fields::iso_date(text).ok(),
            "AcctSvcrRef" => self.bank_reference = fields::reference(text).unwrap_or_default(),
            "RvslInd" => self.is_return |= matches!(text, "true" | "1"),
            "BkTxCd/Domn/Fmly/SubFmlyCd" => self.is_return |= RETURNS.contains(&text),
            "AddtlNtryInf" => fields::add_text(&mut self.text, text),
            "NtryDtls/Btch/PmtInfId" | "NtryDtls/Btch/MsgId" => {
                fields::add_reference(&mut self.batch.file_ids, text);
            }
            "NtryDtls/Btch/TtlAmt" => self.batch.total = share(&element, &self.amount.currency),
            "NtryDtls/TxDtls" => {
                contents.count_record()?;
                self.end_detail(contents)?;
            }
            "NtryDtls" => self.end_batch(contents)?,
            _ => self.amount.take(&element),
        }
        Ok(())
    }

    fn end_detail(&mut self, contents: &mut Contents) -> Result<(), Unreadable> {
        let mut fields = mem::take(&mut self.detail);
        fields.is_return |= self.is_return;
        let mut detail = fields.finish(self.amount.direction == "CRDT");
        for id in &self.batch.file_ids {
            fields::add_reference(&mut detail.file_ids, id);
        }
        self.batch.has_details = true;
        contents.count_text(detail.text_bytes())?;
        self.details.push(detail);
        Ok(())
    }

    fn end_batch(&mut self, contents: &mut Contents) -> Result<(), Unreadable> {
        let Batch { file_ids, total, has_details } = mem::take(&mut self.batch);
        if !has_details && !file_ids.is_empty() {
            contents.count_record()?;
            let detail = Detail { amount: total, file_ids, ..Detail::default() };
            contents.count_text(detail.text_bytes())?;
            self.details.push(detail);
        }
        Ok(())
    }

    /// Adds nothing for an entry that is not booked.
    pub fn add_to(
        mut self,
        statement: &mut Statement,
        created_on: Option<Date>,
        contents: &mut Contents,
    ) -> Result<(), Unreadable> {
        let is_booked = match self.status.as_str() {
            "BOOK" => true,
            // A day's statement holds nothing else.
            "" => statement.format == Format::Camt053,
            _ => false,
        };
        if !is_booked {
            return Ok(());
        }
        let amount = self.amount.in_currency_of(statement)?;
        let booked_on = self.booked_on.or(self.value_on).or(created_on);
        let booked_on = booked_on.ok_or_else(|| Unreadable::Malformed("it has no date".into()))?;

        if self.details.is_empty() {
            self.details.push(Detail::default());
        }
        self.details.shrink_to_fit();
        let is_single = self.details.len() == 1;
        for detail in &mut self.details {
            let is_missing =
                detail.text.is_empty() || is_single && !detail.text.contains(&self.text);
            if is_missing {
                contents.count_text(self.text.len())?;
                fields::add_text(&mut detail.text, &self.text);
            }
            if self.is_return {
                detail.return_reason.get_or_insert_default();
            }
        }
        let Self { bank_reference, details, .. } = self;
        contents.count_text(bank_reference.len())?;
        statement.add(Entry { booked_on, amount, bank_reference, details })
    }
}

impl DetailFields {
    fn take(&mut self, element: Element, currency: &str) {
        let (detail, text) = (&mut self.detail, element.text);
        match element.path {
            // The instruction id comes first in the file, and second in trust.
            "Refs/EndToEndId" => {
                fields::add_reference(&mut detail.payment_ids, text);
                detail.payment_ids.reverse();
            }
            "Refs/InstrId" => fields::add_reference(&mut detail.payment_ids, text),
            "Refs/PmtInfId" | "Refs/MsgId" => fields::add_reference(&mut detail.file_ids, text),
            "Amt" | "AmtDtls/TxAmt/Amt" => {
                detail.amount = detail.amount.or(share(&element, currency));
            }
            "AmtDtls/InstdAmt/Amt" => self.instructed_amount = share(&element, currency),
            "BkTxCd/Domn/Fmly/SubFmlyCd" => self.is_return |= RETURNS.contains(&text),
            "RtrInf" => self.is_return = true,
            "RtrInf/Rsn/Cd" | "RtrInf/Rsn/Prtry" => {
                fields::add_reference(&mut self.reason_codes, text);
            }
            "RtrInf/AddtlInf" => fields::add_text(&mut self.reason_text, text),
            "RmtInf/Ustrd" | "RmtInf/Strd/CdtrRefInf/Ref" | "AddtlTxInf" => {
                fields::add_text(&mut detail.text, text);
            }
            "RltdPties/Dbtr/Nm" | "RltdPties/Dbtr/Pty/Nm" => self.debtor.name = fields::id(text),
            "RltdPties/Cdtr/Nm" | "RltdPties/Cdtr/Pty/Nm" => self.creditor.name = fields::id(text),
            "RltdPties/DbtrAcct/Id/IBAN" | "RltdPties/DbtrAcct/Id/Othr/Id" => {
                self.debtor.account = fields::id(text);
            }
            "RltdPties/CdtrAcct/Id/IBAN" | "RltdPties/CdtrAcct/Id/Othr/Id" => {
                self.creditor.account = fields::id(text);
            }
            _ => {}
        }
    }

    fn finish(self, is_money_in: bool) -> Detail {
        // A return keeps the parties of the payment that it undoes.
        let (other, fallback) = if is_money_in == self.is_return {
            (self.creditor, self.debtor)
        } else {
            (self.debtor, self.creditor)
        };
        let party = if self.is_return && other.name.is_empty() { fallback } else { other };
        let reason = || reasons::in_words(&self.reason_codes, &self.reason_text);
        Detail {
            amount: self.detail.amount.or(self.instructed_amount),
            counterparty: party.name,
            counterparty_account: party.account,
            return_reason: self.is_return.then(reason),
            ..self.detail
        }
    }
}

/// An amount inside an entry, if it is in the entry's own currency.
fn share(element: &Element, currency: &str) -> Option<i64> {
    if element.currency != currency {
        return None;
    }
    fields::amount(element.text, currency).ok()
}
