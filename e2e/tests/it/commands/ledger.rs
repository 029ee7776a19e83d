use super::Shell;

#[tokio::test]
async fn money_moves_once_and_the_history_shows_it() {
    let stack = crate::stack(&[]).await;
    let shell = Shell::beside(&stack);
    for account in ["shop EUR", "'a/b c' EUR", "tokyo JPY"] {
        shell.ok(&format!("remit accounts create {account}")).await;
    }
    shell.ok("remit accounts deposit shop 1500").await.says("--request-id").prints("1,500.00");
    shell.ok("remit accounts withdraw shop 100").await;

    let pay = r"remit pay shop 'a/b c' 12.50 --request-id one -m $'=1+1\e[2J'";
    let paid = shell.field(pay, "transaction_id").await;
    shell.ok(pay).await.says("nothing was done again").prints(&paid);
    assert_eq!(shell.field("remit accounts show 'a/b c'", "balance").await, "12.50");
    shell.run("remit pay shop 'a/b c' 9999").await.exits(1).says("insufficient_funds");
    shell.ok("remit accounts history shop").await.prints(r"=1+1\u{1b}[2J");
    shell.ok("remit accounts history shop --csv").await.prints(",'=1+1").prints(",-12.50,");
    shell.ok(&format!("remit reverse {paid}")).await;

    shell.ok("remit rates set EUR JPY=186.75 && remit rates").await.prints("186.75");
    let quote = shell.field("remit quote shop tokyo 100", "id").await;
    assert_eq!(shell.field(&format!("remit pay-quote {quote}"), "target_amount").await, "18675");

    let balances = async |options: &str| {
        let history = shell.json(&format!("remit accounts history shop {options}")).await;
        let rows = history["data"].as_array().unwrap().iter();
        rows.map(|row| row["balance_after"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(balances("--from yesterday").await, "1500.00 1400.00 1387.50 1400.00 1300.00");
    assert_eq!(balances("--limit 2").await, "1400.00 1300.00");
    shell.ok("remit accounts").await.prints("18,675");

    let key = shell.json("remit keys create user shop").await;
    let (id, secret) = (key["id"].as_str().unwrap(), key["key"].as_str().unwrap());
    shell.ok(&format!("REMIT_KEY={secret} remit pay shop 'a/b c' 1")).await;
    shell.run(&format!("REMIT_KEY={secret} remit keys")).await.exits(1);
    shell.ok(&format!("remit keys revoke {id} && remit keys")).await.prints("Revoked at");
    shell.ok("remit keys rotate-signing-key").await.prints("EdDSA");
    shell.ok("remit audit").await.prints("api_key.created");

    shell.ok("remit verify").await.says("The books agree");
    let digest = shell.field("remit digest", "digest").await;
    shell.ok(&format!("remit verify --digest {digest}")).await.prints("digest_still_holds");
    let tamper = "update accounts set balance = balance + 1 where id = 'tokyo'";
    sqlx::query(tamper).execute(&stack.database("payment-svc")).await.unwrap();
    shell.run("remit verify").await.exits(1).prints("tokyo").says("do not agree");
    shell.run("remit verify | true").await.exits(1);
}

#[tokio::test]
async fn money_is_set_aside_and_sent_in_batches() {
    let stack = crate::stack(&["--demo"]).await;
    let shell = Shell::beside(&stack);
    let first =
        shell.field("remit pay 1 2 300 --pending --expires-in 3600", "transaction_id").await;
    let second = shell.field("remit pay 1 2 200 --pending", "transaction_id").await;
    shell.run("remit pay 1 2 200 --expires-in 3600").await.exits(2).says("--pending");
    assert_eq!(shell.field("remit accounts show 1", "available").await, "500.00");
    shell.ok("remit pending").await.prints(&first).prints(&second);
    shell.ok(&format!("remit pending capture {first} 100")).await;
    shell.ok(&format!("remit pending release {second}")).await;
    shell.run(&format!("remit pending capture {second}")).await.exits(1).says("already_released");
    assert_eq!(shell.field(&format!("remit pending show {first}"), "status").await, "captured");
    shell.ok("remit pending list --account 2 --status pending").await.says("No pending transfers");

    let header = "request_id,sender_id,recipient_id,amount,currency";
    shell.write("short.csv", &format!("{header}\n001,1,2,50.10,SGD\n002,2,1,999,SGD\n"));
    shell.run("remit pay-batch short.csv --atomic").await.exits(1).says("transfers[1]");
    assert_eq!(shell.field("remit accounts show 1", "balance").await, "900.00");
    shell
        .run("remit pay-batch short.csv")
        .await
        .exits(3)
        .prints("002")
        .prints("insufficient_funds");
    shell.write("good.csv", &format!("{header},pending\n3,1,2,9.90,SGD,\n4,2,1,160,SGD,true\n"));
    shell.ok("remit pay-batch good.csv --atomic").await;
    shell.write("misspelt.csv", &format!("{header},pendng\n5,1,2,1,SGD,true\n"));
    shell.run("remit pay-batch misspelt.csv").await.exits(1).says("pendng");
    let account = shell.json("remit accounts show 2").await;
    assert_eq!([&account["balance"], &account["available"]], ["160.00", "0.00"]);
}
