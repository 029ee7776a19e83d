//! Feeds the same random history to the service and to a plain model of the rules.

mod history;
mod plain;

use std::collections::BTreeSet;

use proto::disbursement::{
    BalancesRequest, Disbursement, ReportRequest, accounting_client::AccountingClient,
    reports_client::ReportsClient,
};
use rules::{
    calendar::{add_days, month_name},
    item::Kind,
};
use strum::VariantArray;

use self::{
    history::{History, START, euros},
    plain::Payout,
};
use crate::harness::cents;

fn figures(stored: &Disbursement) -> Payout {
    Payout {
        date: stored.date.parse().unwrap(),
        orders: stored.order_count as i64,
        gross: cents(&stored.gross),
        fees: cents(&stored.fees),
        refunds: cents(&stored.refunds),
        minimum_fees: cents(&stored.minimum_fees),
        adjustments: cents(&stored.adjustments),
        vat: cents(&stored.vat),
        reserve_held: cents(&stored.reserve_held),
        reserve_released: cents(&stored.reserve_released),
        debt_in: cents(&stored.debt_in),
        debt_out: cents(&stored.debt_out),
        amount: cents(&stored.amount),
    }
}

/// In ranges of 17 days, what is owed must follow from the model's payouts, none of which is sent.
async fn compare_balances(History { office, shops, today, .. }: &History) {
    let mut accounting = AccountingClient::new(office.admin());
    for (index, shop) in shops.iter().enumerate() {
        let merchant_reference = Some(format!("shop{index}"));
        let (mut from, mut owed) = (add_days(START, -30), 0);
        let mut upcoming = String::new();
        while from <= add_days(*today, 30) {
            let to = add_days(from, 16);
            let request = BalancesRequest {
                from: Some(from.to_string()),
                to: Some(to.to_string()),
                merchant_reference: merchant_reference.clone(),
            };
            let row = accounting.get_balances(request).await.unwrap().into_inner().data.remove(0);
            assert_eq!(cents(&row.opening), owed);
            let payouts = shop.payouts.iter().filter(|one| (from..=to).contains(&one.date));
            let change = |one: &Payout| {
                one.amount + one.reserve_held - one.reserve_released + one.debt_in - one.debt_out
            };
            owed += payouts.map(change).sum::<i64>();
            assert_eq!(cents(&row.closing), owed);
            let taken = [&row.refunds, &row.fees, &row.minimum_fees, &row.vat, &row.paid_out];
            let moved = cents(&row.gross) + cents(&row.adjustments);
            assert_eq!(
                cents(&row.opening) + moved - taken.map(|it| cents(it)).iter().sum::<i64>(),
                owed
            );
            (from, upcoming) = (add_days(to, 1), row.upcoming);
        }
        assert_eq!(upcoming, office.balance(&format!("shop{index}")).await.upcoming);
    }
}

/// Gives the kinds of statement line that came up.
async fn compare(History { office, shops, .. }: &History) -> BTreeSet<String> {
    let (mut kinds, mut fees) = (BTreeSet::new(), BTreeSet::new());
    for (index, shop) in shops.iter().enumerate() {
        let reference = format!("shop{index}");
        let stored = office.disbursements(Some(&reference)).await;
        for (stored, expected) in stored.iter().zip(&shop.payouts) {
            assert_eq!(figures(stored), *expected, "{:?}", shop.terms);
        }
        assert_eq!(stored.len(), shop.payouts.len());
        for disbursement in stored {
            let lines = office.statement(&disbursement.reference, 3).await;
            let sum: i64 = lines.iter().map(|line| cents(&line.amount)).sum();
            assert_eq!(sum, cents(&disbursement.amount), "{lines:?}");
            kinds.extend(lines.into_iter().map(|line| line.kind));
        }
        let balance = office.balance(&reference).await;
        let held: i64 = shop.reserves.iter().map(|(_, amount)| amount).sum();
        assert_eq!((cents(&balance.in_reserve), cents(&balance.debt)), (held, shop.debt));
        for (&month, &(.., fee)) in shop.assessed.iter().filter(|(_, (.., fee))| *fee > 0) {
            fees.insert(format!("{reference} {} {}", month_name(month), euros(fee)));
        }
    }
    assert_eq!(BTreeSet::from_iter(office.monthly_fees().await), fees);

    let mut reports = ReportsClient::new(office.admin());
    let report = reports.get_yearly_report(ReportRequest::default()).await.unwrap();
    assert_eq!(report.get_ref().data.len(), 2);
    for row in report.into_inner().data {
        let payouts = shops.iter().flat_map(|shop| &shop.payouts);
        let of_year: Vec<_> =
            payouts.filter(|one| i32::from(one.date.year()) == row.year).collect();
        assert_eq!(row.disbursements, of_year.len() as u64);
        assert_eq!(cents(&row.amount_disbursed), of_year.iter().map(|one| one.amount).sum::<i64>());
        assert_eq!(cents(&row.order_fees), of_year.iter().map(|one| one.fees).sum::<i64>());
    }
    kinds
}

#[tokio::test]
async fn the_service_agrees_with_a_plain_model_and_a_dry_run_with_the_real_one() {
    let one = async |seed| {
        let mut history = History::new(seed).await;
        for step in 0..150 {
            history.step(true).await;
            // Verify costs far more than a step, so only one history has it after each.
            if seed == 1 || step % 25 == 24 {
                assert_eq!(history.office.faults().await, [], "seed {seed}, step {step}");
            }
        }
        compare_balances(&history).await;
        compare(&history).await
    };
    let kinds = futures::future::join_all((1..=5).map(one)).await;
    let kinds: BTreeSet<_> = kinds.into_iter().flatten().collect();
    // An offset comes of paying, which the tests of the whole stack cover.
    let of_sales = Kind::VARIANTS.iter().filter(|&&kind| kind != Kind::Offset);
    assert_eq!(kinds, of_sales.map(Kind::to_string).collect());
}

#[tokio::test]
async fn one_run_over_a_year_equals_a_run_each_day() {
    let (mut long, mut daily) = tokio::join!(History::new(6), History::new(6));
    for _ in 0..120 {
        tokio::join!(long.step(false), daily.step(false));
    }
    let mut day = add_days(START, -20);
    let end = add_days(day, 366);
    long.run(end).await;
    while day <= end {
        daily.office.run(day).await;
        day = add_days(day, 1);
    }
    compare(&long).await;
    assert_eq!(long.office.disbursements(None).await, daily.office.disbursements(None).await);
    assert_eq!(long.office.monthly_fees().await, daily.office.monthly_fees().await);
    assert_eq!(daily.office.faults().await, []);
}
