use super::Shell;
use crate::bank::simple_bank::Bank;

const SET_UP: &str = "set -e
    remit merchants create maple --live-on 2023-01-01 --currency GBP --minimum-payout 50
    remit merchants bank-details maple --name Maple --account-number 12345678 --bank-code 200000
    remit plans create --merchant maple --effective-from 2023-01-01 --tier 0:1%
    remit orders create a maple 100 --date 2023-01-02
    remit orders create b maple 200 --date 2023-01-03
    remit orders create c maple 300 --date 2023-02-01
    remit run --through 2023-02-28 --backfill";
const ACCOUNT: &str = "remit paying-accounts create --name Payer --currency GBP --scheme domestic \
                       --account-number 31926819 --bank-code 601613";

#[tokio::test]
async fn from_a_paying_account_to_the_reconciliation() {
    let stack = crate::stack(&[]).await;
    let shell = Shell::beside(&stack);
    shell.ok(SET_UP).await;
    let account = shell.field(ACCOUNT, "id").await;
    shell.ok(&format!("remit paying-accounts update {account} --service-level NURG")).await;
    shell.ok("remit paying-accounts").await.prints("31926819");

    let january = format!("--from 2023-01-01 --to 2023-01-31 --account {account}");
    let digest = shell.field(&format!("remit bank-file preview {january}"), "digest").await;
    shell.run(&format!("remit bank-file create {january} --digest other")).await.exits(1);
    shell
        .ok(&format!("REMIT_DEBTOR_NAME=Other remit bank-file create {january} --digest {digest}"))
        .await;
    shell.ok("remit bank-file payments latest").await.prints("297.00");
    shell.ok("remit bank-file download latest --as-csv").await.prints("12345678");
    shell.ok("remit bank-file paid latest && remit bank-file unpaid latest").await;

    let mut bank = Bank::new("31926819", "GBP");
    let order = bank.read(&shell.ok("remit bank-file download latest").await.stdout);
    bank.book_other(-order.transfers[0].amount, "Faster payment");
    bank.book_other(-300, "Monthly fee");
    shell.write("statement.xml", &bank.statement());
    shell.ok("remit import bank-statements statement.xml").await.prints("2 accepted");
    shell.ok("remit bank statements").await.prints("700.00");
    let entries = shell.json("remit bank entries --status unmatched").await;
    let [payment, charge] = [0, 1].map(|n| entries["data"][n]["id"].as_str().unwrap());
    let sent_as = &order.transfers[0].id;
    shell.ok(&format!("remit bank entry {payment}")).await.prints(sent_as);
    shell.ok(&format!("remit bank match {payment} --payment {sent_as}")).await.prints("matched");
    shell.ok(&format!("remit bank explain {charge} bank_charge --rule-text fee")).await;
    shell.ok("remit bank rules && remit bank alerts").await.prints("bank_charge");
    assert_eq!(shell.field("remit bank reconcile", "unexplained").await, "0.00");
    assert_eq!(shell.field("remit bank-file show latest", "status").await, "paid");

    let by_hand = "--method bank --from 2023-02-01 --to 2023-02-28 --note 'By hand'";
    shell.ok(&format!("remit external-payments preview {by_hand}")).await.prints("297.00");
    let id = shell.field(&format!("remit external-payments create {by_hand}"), "id").await;
    shell.ok(&format!("remit external-payments reverse {id} && remit external-payments")).await;
    shell
        .ok("remit merchants hold maple --reason Papers --note Lawyer --lock")
        .await
        .prints("Lawyer");
    shell.ok("remit merchants release maple --only person").await;
    assert_eq!(shell.json("remit bank confirm-restore").await["restored"], false);
    shell.ok("remit verify").await;
}
