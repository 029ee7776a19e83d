use proto::disbursement::{BankFile, Disbursement};
use serde::Serialize;
use serde_json::json;

use crate::{
    api::{get, post},
    output::View,
    session::{CommandResult, Destination, Paging, RequestId, Session, day},
};

const FILES: &str = "bank-files";
const BANK_FILES: View = View::of::<BankFile>(
    "id created_at from to execution_date count currency total status downloaded_at",
    "No bank files. Make one with: remit bank-file create",
);

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Shows what a file would hold and what it would leave out, and stores nothing
    Preview(Contents),
    /// Puts the pending EUR payouts of a date range in a file
    Create {
        #[command(flatten)]
        contents: Contents,
        #[command(flatten)]
        request_id: RequestId,
    },
    /// Lists bank files
    List(Paging),
    /// Shows one file, and the payouts that it left out
    Show(Chosen),
    /// Gives the XML for the bank, the same bytes each time
    Download {
        #[command(flatten)]
        file: Chosen,
        #[command(flatten)]
        to: Destination,
    },
    /// Records that the bank has carried a file out
    Paid(Chosen),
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
    /// The name on the account that pays
    #[arg(long, env = "REMIT_DEBTOR_NAME", value_name = "NAME")]
    debtor_name: String,
    /// The account that pays
    #[arg(long, env = "REMIT_DEBTOR_IBAN", value_name = "IBAN")]
    debtor_iban: String,
    /// Its bank
    #[arg(long, env = "REMIT_DEBTOR_BIC", value_name = "BIC")]
    debtor_bic: Option<String>,
    /// When the bank should pay, moved on to a business day [default: today]
    #[arg(long, value_name = "DATE", value_parser = day)]
    execution_date: Option<String>,
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let request = match self {
            Self::Preview(contents) => post(&[FILES]).with(contents).with(json!({"dry_run": true})),
            Self::Create { contents, request_id } => {
                return session.once(post(&[FILES]).with(contents), request_id).await;
            }
            Self::List(paging) => return session.recent(get(&[FILES]), &BANK_FILES, paging).await,
            Self::Show(file) => get(&[FILES, &session.resolve(FILES, &file.id).await?]),
            Self::Download { file, to } => {
                let xml = get(&[FILES, &session.resolve(FILES, &file.id).await?, "xml"]);
                return session.download(xml, to).await;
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
