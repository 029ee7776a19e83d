//! What a dry run shows of each merchant, and what it warns of.

use std::collections::BTreeMap;

use proto::disbursement as wire;

use super::settle::{Settled, Totals};

const MAX_LINES: usize = 500;
const MERCHANTS_NAMED_IN_A_WARNING: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Warning {
    OnHold,
    NoBankDetails,
    EndsInDebt,
}

impl Warning {
    pub fn all_about(settled: &Settled, totals: Totals) -> Vec<Self> {
        let Settled { merchant, settlement, .. } = settled;
        let bank = &merchant.terms.bank;
        let has_account = bank.iban.is_some() || bank.account_number.is_some();
        let is_owed = totals.amount > 0;
        let owes = settlement.payouts.last().is_some_and(|last| last.figures.debt_out > 0);
        let each = [
            (Self::OnHold, is_owed && merchant.holds.any()),
            (Self::NoBankDetails, is_owed && !has_account),
            (Self::EndsInDebt, owes),
        ];
        each.into_iter().filter_map(|(warning, applies)| applies.then_some(warning)).collect()
    }

    fn detail(self, merchants: u64) -> String {
        let who = match merchants {
            1 => "1 merchant".to_owned(),
            many => format!("{many} merchants"),
        };
        match self {
            Self::OnHold => format!("a hold will keep the payouts of {who} out of bank files"),
            Self::NoBankDetails => {
                format!("bank details are missing for {who}, whose payouts will wait for them")
            }
            Self::EndsInDebt => format!("{who} will end in debt, which later payouts will recover"),
        }
    }
}

/// Its size does not follow the number of merchants.
#[derive(Default)]
pub struct Preview {
    with_warnings: Vec<wire::RunLine>,
    without_warnings: Vec<wire::RunLine>,
    merchants: u64,
    warnings: BTreeMap<Warning, wire::RunWarning>,
}

impl Preview {
    pub fn add(&mut self, settled: &Settled, totals: Totals, warnings: &[Warning]) {
        self.merchants += 1;
        for &warning in warnings {
            let shown = self.warnings.entry(warning).or_default();
            shown.merchants += 1;
            if shown.merchant_references.len() < MERCHANTS_NAMED_IN_A_WARNING {
                shown.merchant_references.push(settled.merchant.terms.reference.clone());
            }
        }
        let lines =
            if warnings.is_empty() { &mut self.without_warnings } else { &mut self.with_warnings };
        if lines.len() < MAX_LINES {
            lines.push(line(settled, totals, warnings));
        }
    }

    pub fn show_in(self, run: &mut wire::Run) {
        let lines = self.with_warnings.into_iter().chain(self.without_warnings);
        run.lines = lines.take(MAX_LINES).collect();
        run.more_lines = Some(self.merchants - run.lines.len() as u64);
        for (warning, shown) in self.warnings {
            let (code, detail) = (warning.to_string(), warning.detail(shown.merchants));
            run.warnings.push(wire::RunWarning { code, detail, ..shown });
        }
    }
}

fn line(settled: &Settled, totals: Totals, warnings: &[Warning]) -> wire::RunLine {
    let (terms, payouts) = (&settled.merchant.terms, &settled.settlement.payouts);
    let currency = terms.currency;
    let minimum_fees = payouts.iter().map(|payout| i128::from(payout.figures.minimum_fees));
    wire::RunLine {
        merchant_reference: terms.reference.clone(),
        currency: currency.to_string(),
        disbursements: totals.disbursements.unsigned_abs(),
        orders: totals.orders.unsigned_abs(),
        gross: currency.format(totals.gross),
        fees: currency.format(totals.fees),
        refunds: currency.format(totals.refunds),
        minimum_fees: currency.format(minimum_fees.sum::<i128>()),
        adjustments: currency.format(totals.adjustments),
        vat: currency.format(totals.vat),
        reserve_held: currency.format(totals.reserve_held),
        reserve_released: currency.format(totals.reserve_released),
        debt_in: currency.format(payouts.first().map_or(0, |first| first.figures.debt_in)),
        debt_out: currency.format(payouts.last().map_or(0, |last| last.figures.debt_out)),
        amount: currency.format(totals.amount),
        monthly_fees_amount: currency.format(totals.monthly_fees_amount),
        warnings: warnings.iter().map(Warning::to_string).collect(),
    }
}
