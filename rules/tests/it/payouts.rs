use money::MAX_MINOR_UNITS;
use rules::{
    contract::Contract,
    item::Kind,
    minimum_fee::{FeeMode, MinimumFee},
    payment_state::Status,
    payout::{Payout, TooLarge},
    reserve::Reserve,
    settlement::settle,
    vat::Vat,
};

use crate::shop::{Shop, day, euros, plain, rate};

fn with_vat() -> Contract {
    Contract { vat: Vat { rate: rate("0.21"), ..Vat::default() }, ..plain() }
}

fn with_reserve() -> Contract {
    Contract { reserve: Reserve { rate: rate("0.1"), days: Some(30) }, ..plain() }
}

fn legs(payout: &Payout) -> Vec<String> {
    let legs = payout.legs().into_iter();
    legs.map(|leg| format!("{}/{} {}", leg.account, leg.category, euros(leg.change))).collect()
}

#[test]
fn a_months_vat_is_rounded_once() {
    let mut shop = Shop::new(with_vat());
    for date in ["2023-01-28", "2023-01-29", "2023-01-30", "2023-01-31"] {
        shop.order("49.99", date);
    }
    let taken: Vec<_> = shop.run("2023-02-01").iter().map(|one| euros(one.figures.vat)).collect();
    // Each charges 0.50, and the last is the first of February.
    assert_eq!(taken, ["0.11", "0.10", "0.11", "0.11"]);
}

#[test]
fn vat_is_below_zero_where_more_is_given_back_than_charged() {
    let mut shop = Shop::new(with_vat());
    shop.correct(Kind::Fee, "0.50", "0", "2023-01-01");
    shop.correct(Kind::Goodwill, "10.00", "0", "2023-01-01");
    let figures = shop.run("2023-01-02")[0].figures;
    assert_eq!((figures.charges, figures.vat, figures.amount), (-50, -11, 1061));
}

#[test]
fn a_reserve_comes_back_whole_and_makes_a_payout_of_its_own() {
    let mut shop = Shop::new(with_reserve());
    shop.order("100.05", "2023-01-01");
    assert_eq!(shop.paid("2023-03-01"), ["2023-01-02 89.09", "2023-02-01 10.01"]);
}

#[test]
fn a_reserve_is_at_most_the_net_and_never_makes_a_debt() {
    for (refund, held, debt) in [("-95.00", 405, 0), ("-100.00", 0, 95)] {
        let mut shop = Shop::new(with_reserve());
        shop.order("100.00", "2023-01-01");
        shop.correct(Kind::Refund, refund, "0", "2023-01-01");
        let figures = shop.run("2023-01-02")[0].figures;
        assert_eq!((figures.reserve_held, figures.debt_out, figures.amount), (held, debt, 0));
    }
}

#[test]
fn a_payout_below_zero_is_carried_as_debt_and_is_paid_at_once() {
    let mut shop = Shop::new(plain());
    shop.correct(Kind::Refund, "-500.00", "0", "2023-01-02");
    shop.order("200.00", "2023-01-02");
    shop.order("400.00", "2023-01-03");
    let payouts = shop.run("2023-01-04");
    assert_eq!(legs(&payouts[0]), ["clearing/ 300.00", "debt/ -301.90", "revenue/commission 1.90"]);
    assert_eq!((payouts[1].figures.debt_in, payouts[1].figures.amount), (30_190, 9470));
    assert_eq!([Status::of_new(0), Status::of_new(9470)], [Status::Paid, Status::Pending]);
}

#[test]
fn each_kind_of_money_counts_in_its_figure_and_has_its_leg() {
    let minimum_fee = MinimumFee { minimum: 1500, mode: FeeMode::Deduct };
    let mut shop = Shop::new(Contract { minimum_fee, vat: with_vat().vat, ..with_reserve() });
    let date = "2023-01-31";
    shop.order("1000.00", date);
    shop.correct(Kind::Refund, "-100.00", "0.85", date);
    shop.correct(Kind::Chargeback, "-50.00", "0", date);
    shop.correct(Kind::Fee, "-20.00", "0", date);
    shop.correct(Kind::Goodwill, "1.00", "0", date);
    shop.correct(Kind::WriteOff, "2.00", "0", date);
    shop.correct(Kind::Repayment, "3.00", "0", date);
    shop.correct(Kind::OpeningBalance, "4.00", "0", date);
    let payout = shop.run("2023-02-01").remove(0);

    let f = payout.figures;
    let figures = [f.gross, f.fees, f.refunds, f.minimum_fees, f.adjustments, f.charges, f.vat];
    let expected = ["1000.00", "8.50", "100.00", "6.50", "-59.15", "34.15", "7.17"];
    assert_eq!(figures.map(euros), expected);
    let expected = [
        "merchant/ 718.68",
        "bank/ -3.00",
        "clearing/ -850.00",
        "revenue/commission 7.65",
        "revenue/minimum_fee 6.50",
        "revenue/other_fee 20.00",
        "expenses/bad_debt -2.00",
        "expenses/goodwill -1.00",
        "opening/ -4.00",
        "reserve/ 100.00",
        "vat/ 7.17",
    ];
    assert_eq!(legs(&payout), expected);
}

#[test]
fn a_payout_past_the_limit_of_one_amount_names_its_day() {
    let mut shop = Shop::new(plain());
    shop.order(&euros(MAX_MINOR_UNITS), "2023-01-04");
    shop.order("0.01", "2023-01-04");
    let refused = settle(shop.position, day("2023-01-31")).unwrap_err();
    assert_eq!(refused, TooLarge { date: day("2023-01-05") });
}
