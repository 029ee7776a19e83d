//! With `--approvals`: two colleagues, one of whom has asked for things that wait for the other.

use platform::secret::Secret;
use proto::auth::ApiKey;
use serde_json::json;

use crate::{
    api::{Api, Request, Waiting, post},
    output::counted,
    samples,
};

const SHOP: &str = "marigold_market";

/// Makes an admin key. Since the first admin key makes it, it counts as a person of its own.
pub async fn hire(first_admin: &Api, name: &str) -> anyhow::Result<Secret> {
    let request = post(&["api-keys"]).with(json!({"role": "admin", "subject": name}));
    let made: ApiKey = first_admin.call(request).await?;
    Ok(made.key.unwrap_or_default().into())
}

/// Asks for those of a few changes that `required`, the words of `--approvals`, makes wait. A
/// later start finds them waiting or done.
pub async fn ask(requester: &Api, required: &str) -> anyhow::Result<String> {
    let new_account = Request::new(reqwest::Method::PATCH, &["merchants", SHOP])
        .with(json!({"iban": samples::iban(103)}));
    let goodwill = post(&["adjustments"]).with(json!({
        "id": "demo-late-payout",
        "merchant_reference": SHOP,
        "kind": "goodwill",
        "amount": "25.00",
        "reason": "A payout came two days late",
    }));
    let release = post(&["merchants", "nettle_furniture", "reserve", "release"]);
    let mut waiting = 0_u64;
    for (kind, request) in
        [("bank_details", new_account), ("adjustments", goodwill), ("releases", release)]
    {
        if !required.contains(kind) {
            continue;
        }
        match requester.send(request).await {
            Err(error) if error.is::<Waiting>() => waiting += 1,
            answer => drop(answer?),
        }
    }
    Ok(counted(waiting, "request"))
}
