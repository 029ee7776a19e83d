//! Loads the payments and disbursements that matching may need, and no others.

mod store;

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use platform::Result;
use rules::matching::{Choice, Entry, Known, Payment, Payout, Report, names::Name};
use sqlx::PgConnection;

#[derive(Default)]
pub struct Wanted {
    /// Each end-to-end id, with the first and last references that it pays if it is unknown here.
    payments: BTreeMap<String, Option<(String, String)>>,
    /// Each message id, with the first and last days that it pays if it is unknown here.
    files: BTreeMap<String, Option<(Date, Date)>>,
    references: BTreeSet<String>,
}

impl Wanted {
    pub fn by_entries(entries: &[Entry]) -> Self {
        let mut wanted = Self::default();
        let details = entries.iter().flat_map(|entry| &entry.details);
        for name in details.flat_map(|detail| detail.names.iter().cloned()) {
            match name {
                Name::Payment { id, first, last, .. } => {
                    wanted.payments.extend([(id, Some((first, last)))])
                }
                Name::File { id, days } => wanted.files.extend([(id, days)]),
                Name::Payout(reference) => wanted.references.extend([reference]),
            }
        }
        wanted
    }

    pub fn by_report(report: &Report) -> Self {
        let payment_ids = report.payments.iter().flat_map(|payment| &payment.ids);
        Self {
            payments: payment_ids.map(|id| (id.clone(), None)).collect(),
            files: report.file_ids.iter().map(|id| (id.clone(), None)).collect(),
            ..Self::default()
        }
    }

    pub fn by_choice(choice: &Choice) -> Self {
        match choice.clone() {
            Choice::Payment(id) => Self { payments: [(id, None)].into(), ..Self::default() },
            Choice::File(id) => Self { files: [(id, None)].into(), ..Self::default() },
            Choice::Payouts(references) => {
                Self { references: references.into_iter().collect(), ..Self::default() }
            }
        }
    }

    pub async fn load(mut self, db: &mut PgConnection) -> Result<Known> {
        let files = store::known_files(db, self.files.keys().map(String::as_str).collect()).await?;
        let mut ids = store::payments_of_files(db, &files).await?;
        ids.extend(self.payments.keys().cloned());
        // By sequence, which is oldest first.
        let mut payments: BTreeMap<i64, Payment> = store::payments(db, &ids).await?;

        // What is named and is not here was lost, and is looked for among the disbursements.
        for payment in payments.values() {
            self.payments.remove(&payment.id);
        }
        self.files.retain(|id, _| !files.contains(id));
        let spans: Vec<(String, String)> = self.payments.into_values().flatten().collect();
        let days: BTreeSet<(Date, Date)> = self.files.into_values().flatten().collect();
        let mut references = self.references;
        references.extend(store::references_between(db, &spans).await?);
        for days in days {
            references.extend(store::references_in_no_file(db, days).await?);
        }

        let named: Vec<String> = references.iter().cloned().collect();
        let ids = store::payments_of_disbursements(db, &named).await?;
        payments.extend(store::payments(db, &ids).await?);
        let paid_by_those = payments.values().flat_map(|payment| &payment.payouts);
        references.extend(paid_by_those.map(|(reference, _)| reference.clone()));
        let payouts: Vec<Payout> = store::payouts(db, references.into_iter().collect()).await?;
        Ok(Known::new(payments.into_values().collect(), payouts, files))
    }
}
