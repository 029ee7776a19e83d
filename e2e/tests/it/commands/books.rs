use super::Shell;

#[tokio::test]
async fn a_month_is_coded_closed_exported_and_reopened() {
    let stack = crate::stack(&[]).await;
    let shell = Shell::beside(&stack);
    let shops = "reference,email,live_on,disbursement_frequency,minimum_monthly_fee\n\
                 ada,,2024-03-01,DAILY,10\n";
    shell.write("shops.csv", shops);
    shell.write("orders.csv", "id,merchant_reference,amount,created_at\n1,ada,100.00,2024-03-04\n");
    shell.write(
        "codes.csv",
        "account,category,code\nsystem:revenue,commission,4000\nmerchant:*,,1600\n",
    );
    shell.ok("remit import merchants shops.csv && remit import orders orders.csv").await;
    shell.run("remit books close 2024-03 --dry-run").await.exits(1).prints("merchants_not_run");
    shell.run("remit books close 2024-03").await.exits(1).says("run the payouts through");

    shell.ok("remit run --through 2024-03-31 --backfill").await;
    let entry = "remit books entry EUR --debit system:bank/DE89=500 --credit system:opening=500 \
                 --reason Opening --date 2024-03-01";
    shell.ok(entry).await;
    shell.ok("remit books codes --set codes.csv && remit books codes --csv > again.csv").await;
    shell.ok("remit books codes --set again.csv").await.prints("1600");
    shell.ok("remit books close 2024-03").await.prints("9.05");
    shell.ok("remit books").await.prints("closed");

    shell.ok("remit books journal --to 2024-03-31 -o march.csv").await;
    assert!(shell.read("march.csv").contains(",system:revenue,commission,4000,EUR,0.00,0.95,"));
    shell.ok("remit books journal --ledger").await.prints("    1600  99.05 EUR\n");
    shell.ok("remit books journal --summary").await.prints("merchant:*");
    shell.ok("remit books trial-balance --as-of 2024-03-31 --csv").await.prints("accrued,EUR,9.05");
    shell.ok("remit books trial-balance").await.prints("-500.00");
    let as_of = "remit accounts show merchant:ada --as-of 2024-03-04";
    assert_eq!(shell.field(as_of, "balance").await, "0.00");
    for report in ["balances --merchant ada", "cover", "sellers --year 2024"] {
        shell.ok(&format!("remit books {report}")).await.prints("99.05");
    }
    for report in ["revenue --year 2024", "revenue --year 2024 --bridge"] {
        shell.ok(&format!("remit books {report}")).await.prints("0.95");
    }
    assert_eq!(shell.field("remit books reopen 2024-03", "status").await, "open");
}
