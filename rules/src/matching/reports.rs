//! What a status report means. The lowest level that has a status counts.

use std::collections::HashSet;

use jiff::civil::Date;

use super::{Alert, AlertKind, Known, Step};
use crate::payment_state::PaymentStatus;

const DUPLICATE_REASONS: [&str; 7] = ["DU01", "DU02", "DU03", "DU04", "DU05", "AM05", "DUPL"];

/// The bank's answer to one batch, which for us is one file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report {
    /// The batch's id and the file's, in upper case.
    pub file_ids: Vec<String>,
    /// The batch's, or else the file's.
    pub status: ReportedStatus,
    pub payments: Vec<ReportedPayment>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ReportedPayment {
    /// Its end-to-end id and its instruction id, in upper case.
    pub ids: Vec<String>,
    pub status: ReportedStatus,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ReportedStatus {
    /// Such as `RJCT`. Empty where this level has none.
    pub code: String,
    pub reason_codes: Vec<String>,
    /// In words.
    pub reason: String,
}

impl ReportedStatus {
    /// This status, with what it lacks taken from the level above.
    pub fn under(&self, above: &Self) -> Self {
        let is_silent = self.reason_codes.is_empty() && self.code == above.code;
        if self.code.is_empty() || is_silent && self.reason.is_empty() {
            return above.clone();
        }
        let reason_codes = if is_silent { &above.reason_codes } else { &self.reason_codes };
        Self { reason_codes: reason_codes.clone(), ..self.clone() }
    }

    fn is_reject(&self) -> bool {
        matches!(self.code.as_str(), "RJCT" | "CANC")
    }

    fn is_settled(&self) -> bool {
        matches!(self.code.as_str(), "ACSC" | "ACCC")
    }

    fn is_of_duplicate(&self) -> bool {
        self.reason_codes.iter().any(|code| DUPLICATE_REASONS.contains(&code.as_str()))
    }
}

impl Known {
    /// Gives the ids in the report that name nothing here.
    pub fn take_report(&mut self, report: &Report, today: Date) -> Vec<String> {
        let file = report.file_ids.iter().find(|id| self.files.contains_key(*id)).cloned();
        let mut unknown = Vec::new();
        let mut listed = HashSet::new();
        for reported in &report.payments {
            // Only the bank can know a file's id. An end-to-end id alone could be guessed.
            let is_meant = |id: &&String| match (self.payments.get(*id), &file) {
                (None, _) => false,
                (Some(payment), Some(_)) => payment.file == file,
                (Some(payment), None) => payment.has_left,
            };
            match reported.ids.iter().find(is_meant) {
                Some(id) => {
                    self.take_status(id, &reported.status.under(&report.status), today);
                    listed.insert(id);
                }
                None => unknown.push(reported.ids.first().cloned().unwrap_or_default()),
            }
        }
        let Some(file) = file else {
            if report.payments.is_empty() {
                unknown.extend(report.file_ids.first().cloned());
            }
            return unknown;
        };
        let others = self.files[&file].iter().filter(|id| !listed.contains(id));
        let others: Vec<String> = others.cloned().collect();
        if report.status.is_reject() {
            self.reject_file(file, &others, &report.status, today);
        // A listed payment that cannot be told apart may be any of the others.
        } else if unknown.is_empty() && report.status.code != "PART" {
            others.iter().for_each(|id| self.take_status(id, &report.status, today));
        }
        unknown
    }

    fn take_status(&mut self, id: &str, status: &ReportedStatus, today: Date) {
        self.show(id, status);
        let payment = self.payments[id].clone();
        if status.is_settled() {
            if !payment.executed && !self.execute(id, today) {
                self.findings.alerts.push(payment.alert(AlertKind::DoublePayment));
            }
            return;
        }
        if !status.is_reject() || !payment.status.is_live() {
            return;
        }
        if status.is_of_duplicate() {
            return self.findings.alerts.push(payment.alert(AlertKind::RejectedAsDuplicate));
        }
        if payment.executed {
            return self.findings.alerts.push(payment.alert(AlertKind::RejectedAfterDebit));
        }
        let reason = if status.reason.is_empty() { "the bank rejected it" } else { &status.reason };
        let step =
            Step::Return { payment: payment.id, reason: reason.into(), rejected: true, on: today };
        self.end(id, PaymentStatus::Returned, step);
        self.change(id, |payment| payment.rejected = true);
    }

    /// `others` are its payments that have no status of their own.
    fn reject_file(&mut self, file: String, others: &[String], status: &ReportedStatus, on: Date) {
        others.iter().for_each(|id| self.show(id, status));
        let alert = |kind| Alert { kind, subject: file.clone(), file: Some(file.clone()) };
        // In either case the file may have gone up twice, and been paid the first time.
        if status.is_of_duplicate() {
            return self.findings.alerts.push(alert(AlertKind::RejectedAsDuplicate));
        }
        let payments = || self.files[&file].iter().map(|id| &self.payments[id]);
        if payments().any(|payment| payment.executed || payment.credit.is_some()) {
            return self.findings.alerts.push(alert(AlertKind::RejectedAfterDebit));
        }
        for id in others {
            if self.payments[id].status.is_live() {
                self.end(id, PaymentStatus::Cancelled, Step::Release { payment: id.clone(), on });
            }
        }
        if !self.files[&file].iter().any(|id| self.payments[id].status.is_live()) {
            self.findings.rejected_files.push(file);
        }
    }

    fn show(&mut self, id: &str, status: &ReportedStatus) {
        if !status.code.is_empty() {
            let shown = format!("{} {}", status.code, status.reason);
            self.findings.statuses.push((id.to_owned(), shown.trim_end().to_owned()));
        }
    }
}
