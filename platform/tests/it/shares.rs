use std::pin::pin;

use futures::poll;
use platform::shares::{AtMost, Share, Shares};

fn take_all(shares: &Shares<&'static str>, owner: &'static str) -> Vec<Share<&'static str>> {
    std::iter::from_fn(|| shares.try_take(owner)).collect()
}

#[test]
fn each_greedy_owner_leaves_some_for_the_next() {
    let shares = Shares::new(1280, AtMost::FourFifths);
    let held = ["a", "b", "c"].map(|owner| take_all(&shares, owner));
    assert_eq!(held.each_ref().map(Vec::len), [1024, 205, 41]);
    drop(held);
    assert_eq!(take_all(&shares, "c").len(), 1024);
}

#[tokio::test]
async fn an_owner_waits_for_its_own_share_and_holds_nobody_up() {
    let shares = Shares::new(8, AtMost::Half);
    let first = shares.take("greedy", 4).await.unwrap();
    let mut left = Box::pin(shares.take("greedy", 4));
    let mut second = pin!(shares.take("greedy", 4));
    assert!(poll!(&mut left).is_pending() && poll!(&mut second).is_pending());
    assert!(shares.try_take("modest").is_some());
    assert!(poll!(&mut second).is_pending());

    drop((left, first));
    drop(second.await.unwrap());
    assert_eq!(take_all(&shares, "greedy").len(), 4);
}
