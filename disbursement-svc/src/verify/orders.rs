//! Compares each order with its line in a lot, and each lot with the sum of those.
//!
//! Runs pay lots and statements show lines, so all three must tell the same story.

use futures::TryStreamExt;
use platform::{Result, input::quoted};
use proto::common::Check;
use sqlx::PgConnection;

use super::{
    faults::Faults,
    pricing::Repricing,
    store::{self, Lot},
};
use crate::sales::lots::lines::{self, Line};

pub async fn check(snapshot: &mut PgConnection, repricing: &mut Repricing) -> Result<Check> {
    let (mut faults, mut orders) = (Faults::default(), 0);
    let mut lots = store::lots(snapshot);
    while let Some(lot) = lots.try_next().await? {
        orders += lot.ids.len();
        match lines::decode(&lot.lines) {
            Ok(lines) => {
                lot.compare_sums(&lines, &mut faults);
                lot.compare_orders(&lines, &mut faults);
                if let Some(plan_id) = lot.plan_id {
                    repricing.price(plan_id, &lines);
                }
            }
            Err(_) => faults.add(format!("the lines of {} cannot be read", lot.label)),
        }
        // A lot has at most 1000 orders, so no request waits long for this thread.
        tokio::task::yield_now().await;
    }
    let holds = format!("{orders} orders equal their statement lines and the sums that runs pay");
    Ok(faults.into_check("orders_equal_lots", &holds))
}

impl Lot {
    fn compare_sums(&self, lines: &[Line], faults: &mut Faults) {
        let gross: i128 = lines.iter().map(|line| i128::from(line.amount)).sum();
        let fees: i128 = lines.iter().map(|line| i128::from(line.fee)).sum();
        let fault = match self.order_count.map(usize::try_from) {
            None => "is missing",
            Some(count) if count != Ok(lines.len()) => "does not have as many lines as orders",
            _ if (gross, fees) != (self.gross.into(), self.fees.into()) => {
                "is not the sum of its lines"
            }
            _ if self.mixed => "has an order of another merchant or day",
            _ => return,
        };
        faults.add(format!("{} {fault}", self.label));
    }

    fn compare_orders(&self, lines: &[Line], faults: &mut Faults) {
        let label = &self.label;
        let figures = self.amounts.iter().copied().zip(self.order_fees.iter().copied());
        let mut orders: foldhash::HashMap<_, _> =
            self.ids.iter().map(String::as_str).zip(figures).collect();
        for &Line { id, amount, fee } in lines {
            match orders.remove(id) {
                None => faults.add(format!("order {} of {label} is missing", quoted(id))),
                Some(stored) if stored != (amount, fee) => faults.add(format!(
                    "order {} has amount {} and fee {} in minor units, but {amount} and {fee} in \
                     {label}",
                    quoted(id),
                    stored.0,
                    stored.1
                )),
                Some(_) => {}
            }
        }
        for id in orders.into_keys() {
            faults.add(format!("order {} has no line in {label}", quoted(id)));
        }
    }
}
