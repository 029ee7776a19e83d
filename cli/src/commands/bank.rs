//! Bank files, and what becomes of their payments.

use proto::disbursement::{BankFile, BankPayment, Disbursement};
use serde::Serialize;
use serde_json::json;

use crate::{
    api::{Request, get, post},
    output::View,
    session::{CommandResult, Destination, Paging, RequestId, Session, day},
};

const FILES: &str = "bank-files";
const BANK_FILES: View = View::of::<BankFile>(
    "id created_at from to execution_date count currency total status downloaded_at",
    "No bank files. Make one with: remit bank-file create",
);
const PAYMENTS: View = View::of::<BankPayment>(
    "end_to_end_id merchant_reference account currency amount status paid_on return_reason \
     bank_status",
    "No payments.",
);

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Shows what a file would hold and what it would leave out, and stores nothing
    Preview(Contents),
    /// Puts the pending payouts of a date range in a file
    Create {
        #[command(flatten)]
        contents: Contents,
        /// A preview's digest. The file is refused if it would differ from that preview
        #[arg(long)]
        digest: Option<String>,
        #[command(flatten)]
        request_id: RequestId,
    },
    /// Lists bank files
    List(Paging),
    /// Shows one file, and the payouts that it left out
    Show(Chosen),
    /// Lists a file's payments
    Payments {
        #[command(flatten)]
        file: Chosen,
        #[command(flatten)]
        paging: Paging,
    },
    /// Lists every try at paying one payout
    Tries {
        /// The payout's reference
        reference: String,
    },
    /// Gives the XML for the bank, the same bytes each time
    Download {
        #[command(flatten)]
        file: Chosen,
        #[command(flatten)]
        to: Destination,
        /// Gives the payments as CSV, for a bank that takes no XML
        #[arg(long)]
        as_csv: bool,
        /// Downloads it even if a hold or new bank details came after it was made
        #[arg(long)]
        confirm: bool,
    },
    /// Records that the bank has carried a file out
    Paid(Chosen),
    /// Takes that back, while the bank has shown no debit of the file
    Unpaid(Chosen),
    /// Withdraws a file, so that its payouts are pending again
    Cancel {
        /// The file's id
        id: String,
        /// Confirms that the bank does not have the file. Needed once it has been downloaded
        #[arg(long)]
        confirm: bool,
    },
    /// Records a payment that the bank sent back, and puts its merchant on hold
    Return {
        /// The payment's end-to-end id, as the bank reports it
        end_to_end_id: String,
        /// The bank's reason
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
}

#[derive(Debug, clap::Args)]
pub struct Chosen {
    /// The file's id, or latest
    id: String,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Contents {
    /// The first payout day: YYYY-MM-DD, today or yesterday
    #[arg(long, value_name = "DATE", value_parser = day)]
    from: String,
    /// The last payout day
    #[arg(long, value_name = "DATE", value_parser = day)]
    to: String,
    /// The paying account, in place of the debtor options
    #[arg(long = "account", env = "REMIT_PAYING_ACCOUNT", value_name = "ID")]
    paying_account_id: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    debtor: Debtor,
    /// Pays each merchant's payouts as one payment
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    combine: bool,
    /// When the bank should pay, moved on to a business day [default: today]
    #[arg(long, value_name = "DATE", value_parser = day)]
    execution_date: Option<String>,
}

/// Who pays a SEPA file that names no paying account.
#[derive(Debug, clap::Args, Serialize)]
pub struct Debtor {
    /// The name on the account that pays
    #[arg(long, env = "REMIT_DEBTOR_NAME", value_name = "NAME")]
    #[arg(required_unless_present = "paying_account_id")]
    debtor_name: Option<String>,
    /// The account that pays
    #[arg(long, env = "REMIT_DEBTOR_IBAN", value_name = "IBAN")]
    #[arg(required_unless_present = "paying_account_id")]
    debtor_iban: Option<String>,
    /// Its bank
    #[arg(long, env = "REMIT_DEBTOR_BIC", value_name = "BIC")]
    debtor_bic: Option<String>,
}

impl Contents {
    fn request(&self) -> Request {
        // The debtor may come from the environment, and must not stand in the way of --account.
        let debtor = self.paying_account_id.is_none().then_some(&self.debtor);
        post(&[FILES]).with(self).with(debtor)
    }
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let request = match self {
            Self::Preview(contents) => contents.request().with(json!({"dry_run": true})),
            Self::Create { contents, digest, request_id } => {
                let request = contents.request().with(json!({"digest": digest}));
                return session.once(request, request_id).await;
            }
            Self::List(paging) => return session.recent(get(&[FILES]), &BANK_FILES, paging).await,
            Self::Show(file) => get(&[FILES, &session.resolve(FILES, &file.id).await?]),
            Self::Payments { file, paging } => {
                let request = get(&[FILES, &session.resolve(FILES, &file.id).await?, "payments"]);
                return session.list(request, &PAYMENTS, paging).await;
            }
            Self::Tries { reference } => {
                let request = get(&["disbursements", &reference, "payments"]);
                return session.list(request, &PAYMENTS, Paging::default()).await;
            }
            Self::Download { file, to, as_csv, confirm } => {
                let format = if as_csv { "csv" } else { "xml" };
                let request = get(&[FILES, &session.resolve(FILES, &file.id).await?, format]);
                let request = request.with(json!({"confirm": confirm.then_some(true)}));
                return session.download(request, to).await;
            }
            Self::Unpaid(file) => {
                post(&[FILES, &session.resolve(FILES, &file.id).await?, "unpaid"])
            }
            Self::Paid(file) => post(&[FILES, &session.resolve(FILES, &file.id).await?, "paid"]),
            Self::Cancel { id, confirm } => {
                post(&[FILES, &id, "cancel"]).with(json!({"confirm": confirm}))
            }
            Self::Return { end_to_end_id, reason } => {
                let sent = session.api.call(get(&["disbursements", &end_to_end_id])).await?;
                let Disbursement { reference, .. } = sent;
                post(&["disbursements", &reference, "return"])
                    .with(json!({"end_to_end_id": end_to_end_id, "reason": reason}))
            }
        };
        session.show(request).await
    }
}
