//! Terms, plans and corrections from the command line.

use super::Shell;

#[tokio::test]
async fn terms_are_set_and_corrections_reach_the_statement() {
    let stack = crate::stack(&[]).await;
    let shell = Shell::beside(&stack);
    let create = "remit merchants create shop --live-on 2023-01-01 --frequency monthly";
    shell.run(&format!("{create} --payout-day 32")).await.exits(1).says("payout_day");
    shell.run(&format!("{create} --reserve-rate 10")).await.exits(2).says("%");
    shell.ok(&format!("{create} --payout-day 15 --reserve-rate 10% --reserve-days 90")).await;
    let update = "remit merchants update shop";
    shell.ok(&format!("{update} --vat-rate 21% --city Delft")).await.prints("Delft");
    assert!(shell.json(&format!("{update} --city ''")).await["city"].is_null());

    let plan = "remit plans create --merchant shop --tier 0:2.49%:0.35 --on-refund return";
    let unused =
        shell.field(&format!("{plan} --effective-from 2023-06-01 --maximum 9"), "id").await;
    shell.ok(&format!("{plan} --effective-from 2023-01-01")).await;
    shell
        .ok("remit plans")
        .await
        .prints("0.00:0.01  50.00:")
        .prints("0.00:0.0249:0.35")
        .prints("2023-06-01");
    shell.ok(&format!("remit plans withdraw {unused}")).await.says("withdrawn");
    assert!(!shell.ok("remit plans").await.stdout.contains("2023-06-01"));

    for id in ["a", "b", "c"] {
        shell.ok(&format!("remit orders create {id} shop 100 --date 2023-01-05")).await;
    }
    shell.ok("remit orders cancel c --reason Doubled --date 2023-01-06").await.prints("Doubled");
    shell.ok("remit refund a 33.33 --id r --date 2023-01-06").await;
    let chargeback = "remit adjustments create shop chargeback -40 --id d --date 2023-01-07";
    shell.run(&format!("{chargeback} --reason Fraud")).await.exits(2).says("--order");
    shell.ok(&format!("{chargeback} --reason Fraud --order b")).await.prints("-40.00");
    shell.ok("remit refunds list --order a --unpaid").await.prints("0.95");
    let latest = shell.json("remit orders list --merchant shop --limit 2").await;
    assert_eq!([&latest["data"][0]["id"], &latest["data"][1]["id"]], ["b", "c"]);

    // 200.00 - 5.68 - 33.33 + 0.95 - 40.00, less VAT of 0.99 and a reserve of 20.00.
    shell.ok("remit run --through 2023-01-15 --backfill").await.prints("100.95");
    shell.ok("remit statement latest").await.prints("Fraud").prints("reserve_held");
    let table = shell.ok("remit disbursements").await.prints("VAT").prints("Reserve held");
    assert!(!table.stdout.contains("Reserve released"), "{}", table.stdout);
    assert_eq!(shell.field("remit merchants balance shop", "in_reserve").await, "20.00");

    shell.ok("remit adjustments reverse d --reason Won --date 2023-01-20").await;
    shell.ok("remit refunds reverse r --reason Mistake --date 2023-01-20").await;
    shell.ok("remit adjustments show d && remit refunds show r").await.prints("Won");
    shell.ok("remit merchants release-reserve shop").await;
    // 40.00 + 33.33 - 0.95 + 20.00, less VAT of 0.20.
    shell.ok("remit run --through 2023-02-15").await.prints("92.18");
    shell.ok("remit adjustments").await.prints("2023-01-20");
    shell.ok("remit verify").await;
}
