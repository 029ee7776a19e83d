//! Reads pain.002, of any version: what the bank made of a payment order.

use std::{io::BufRead, mem};

use crate::{
    Contents, Unreadable, fields, reasons,
    xml::{Document, Element},
};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StatusReport {
    /// The `MsgId` of the file that it answers.
    pub file_id: String,
    pub status: Status,
    pub batches: Vec<BatchStatus>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BatchStatus {
    pub batch_id: String,
    pub status: Status,
    /// May list only those that were rejected.
    pub payments: Vec<PaymentStatus>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PaymentStatus {
    pub end_to_end_id: Option<String>,
    pub instruction_id: Option<String>,
    pub status: Status,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Status {
    /// Such as `RJCT`. Empty where this level has none.
    pub code: String,
    /// Such as `AC04`.
    pub reasons: Vec<String>,
    /// The bank's own words.
    pub text: String,
}

impl Status {
    pub fn reason_in_words(&self) -> String {
        reasons::in_words(&self.reasons, &self.text)
    }

    fn text_bytes(&self) -> usize {
        self.reasons.iter().chain([&self.code, &self.text]).map(String::len).sum()
    }

    fn take(&mut self, path: &str, text: &str) {
        match path {
            "GrpSts" | "PmtInfSts" | "TxSts" => self.code = fields::id(text),
            "StsRsnInf/Rsn/Cd" | "StsRsnInf/Rsn/Prtry" | "StsRsnInf/StsRsn/Cd" => {
                fields::add_reference(&mut self.reasons, text);
            }
            "StsRsnInf/AddtlInf" => fields::add_text(&mut self.text, text),
            _ => {}
        }
    }
}

pub fn read(
    document: &mut Document<impl BufRead>,
    contents: &mut Contents,
) -> Result<(), Unreadable> {
    let mut report = StatusReport::default();
    let mut batch = BatchStatus::default();
    let mut payment = PaymentStatus::default();
    document.read_message(|Element { path, text, .. }| {
        // The first versions have no batches, and list their payments beside the file's status.
        let in_batch = path.strip_prefix("OrgnlPmtInfAndSts/").unwrap_or(path);
        match in_batch.split_once('/').unwrap_or((in_batch, "")) {
            ("OrgnlGrpInfAndSts", "OrgnlMsgId") => report.file_id = fields::id(text),
            ("OrgnlGrpInfAndSts", field) => report.status.take(field, text),
            ("TxInfAndSts", "OrgnlEndToEndId") => payment.end_to_end_id = fields::reference(text),
            ("TxInfAndSts", "OrgnlInstrId") => payment.instruction_id = fields::reference(text),
            ("TxInfAndSts", "") => {
                contents.count_record()?;
                let ids = payment.end_to_end_id.iter().chain(&payment.instruction_id);
                contents.count_text(
                    ids.map(String::len).sum::<usize>() + payment.status.text_bytes(),
                )?;
                batch.payments.push(mem::take(&mut payment));
            }
            ("TxInfAndSts", field) => payment.status.take(field, text),
            ("OrgnlPmtInfId", "") => batch.batch_id = fields::id(text),
            ("OrgnlPmtInfAndSts", "") => {
                contents.count_record()?;
                contents.count_text(batch.batch_id.len() + batch.status.text_bytes())?;
                report.batches.push(mem::take(&mut batch));
            }
            _ => batch.status.take(in_batch, text),
        }
        Ok(())
    })?;
    if !batch.payments.is_empty() {
        report.batches.push(batch);
    }
    contents.count_record()?;
    contents.count_text(report.file_id.len() + report.status.text_bytes())?;
    contents.reports.push(report);
    Ok(())
}
