mod batch;
mod pending;

use std::collections::BTreeMap;

use proto::payment::{Account, Quote, StoredRate, Transaction};
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};

use super::Period;
use crate::{
    api::{Request, get, post},
    output::{View, note},
    session::{CommandResult, Outcome, Paging, RequestId, Session, day},
};

const ACCOUNTS: View = View::of::<Account>(
    "id currency balance available",
    "No accounts. Open one with: remit accounts create ID CURRENCY",
);
const HISTORY: View = View::of::<Transaction>(
    "created_at transaction_id kind sender_id recipient_id change balance_after message",
    "No transactions.",
);
const RATES: View = View::of::<StoredRate>(
    "base currency rate as_of stale",
    "No rates. Set some with: remit rates set EUR USD=1.1684",
);

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Opens accounts, shows balances and history, deposits and withdraws
    #[command(alias = "account")]
    Accounts {
        #[command(subcommand)]
        action: Option<AccountAction>,
    },
    /// Sends money from one account to another in the same currency
    Pay {
        #[command(flatten)]
        payment: Payment,
        /// The currency that you expect both accounts to hold [default: the sender's]
        currency: Option<String>,
        #[command(flatten)]
        hold: Hold,
        #[command(flatten)]
        booking: Booking,
    },
    /// Sends the transfers of a CSV file, each alone or all as one
    PayBatch(batch::Batch),
    /// Lists, captures and releases pending transfers
    Pending {
        #[command(subcommand)]
        action: Option<pending::Action>,
    },
    /// Undoes a transaction by moving its amounts back
    Reverse {
        /// The transaction to undo
        transaction_id: String,
        #[command(flatten)]
        booking: Booking,
    },
    /// Fixes a price for paying an account in another currency
    Quote(Payment),
    /// Pays a quote before it expires
    PayQuote {
        /// The quote's id
        id: String,
        #[command(flatten)]
        booking: Booking,
    },
    /// Lists and sets exchange rates
    Rates {
        #[command(subcommand)]
        action: Option<RateAction>,
    },
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Payment {
    /// The account that pays
    #[arg(value_name = "SENDER")]
    sender_id: String,
    /// The account that is paid
    #[arg(value_name = "RECIPIENT")]
    recipient_id: String,
    /// In the sender's currency, such as 12.50
    amount: String,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Hold {
    /// Only sets the money aside, for the recipient to capture or release
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pending: bool,
    /// Frees the money after this long [default: 7 days]
    #[arg(long, value_name = "SECONDS", requires = "pending")]
    expires_in: Option<u32>,
}

#[derive(Debug, clap::Args)]
pub struct Booking {
    /// Kept with the transaction, at most 128 characters
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,
    #[command(flatten)]
    request_id: RequestId,
}

#[derive(Debug, clap::Subcommand)]
pub enum AccountAction {
    /// Lists accounts with their balances (the default)
    List(Paging),
    /// Opens an account
    Create {
        /// At most 36 characters
        id: String,
        /// An ISO 4217 code, such as EUR
        currency: String,
    },
    /// Shows an account's balance
    Show {
        #[command(flatten)]
        account: Chosen,
        /// The balance at the end of this day
        #[arg(long, value_name = "DATE", value_parser = day)]
        as_of: Option<String>,
    },
    /// Lists an account's transactions, each with the balance after it
    History {
        #[command(flatten)]
        account: Chosen,
        #[command(flatten)]
        period: Period,
        #[command(flatten)]
        paging: Paging,
    },
    /// Books money that came in from outside
    Deposit(Funds),
    /// Books money that went out
    Withdraw(Funds),
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Chosen {
    /// The account's id
    #[serde(skip)]
    id: String,
    /// For a system: account that is kept in several currencies
    #[arg(long)]
    currency: Option<String>,
}

#[derive(Debug, clap::Args)]
pub struct Funds {
    /// The account's id
    id: String,
    /// In the account's currency, such as 12.50
    amount: String,
    #[command(flatten)]
    booking: Booking,
}

#[derive(Debug, clap::Subcommand)]
pub enum RateAction {
    /// Lists the stored rates (the default)
    List,
    /// Stores rates against one base currency
    Set {
        /// The currency of which one unit is priced
        base: String,
        /// What one unit of the base buys, such as USD=1.1684
        #[arg(value_name = "CURRENCY=RATE", required = true, value_parser = rate)]
        rates: Vec<(String, String)>,
        /// The date or time of the rates [default: now]
        #[arg(long, value_name = "TIME", value_parser = day)]
        as_of: Option<String>,
    },
}

impl Command {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::Accounts { action } => {
                action.unwrap_or(AccountAction::List(Paging::default())).run(session).await
            }
            Self::Pay { payment, currency, hold, booking } => {
                let sender = get(&["accounts", &payment.sender_id]);
                let currency = match currency {
                    Some(currency) => currency,
                    None => session.api.call::<Account>(sender).await?.currency,
                };
                let transfer = post(&["transfers"]).with(payment).with(hold);
                booking.book(session, transfer.with(json!({"currency": currency}))).await
            }
            Self::PayBatch(batch) => batch.run(session).await,
            Self::Pending { action } => action.unwrap_or_default().run(session).await,
            Self::Reverse { transaction_id, booking } => {
                booking.book(session, post(&["transfers", &transaction_id, "reversal"])).await
            }
            Self::Quote(payment) => {
                let quote: Quote = session.api.call(post(&["quotes"]).with(payment)).await?;
                session.out.record(&quote)?;
                session.out.hint(format!("To pay it: remit pay-quote {}", quote.id));
                Ok(Outcome::Success)
            }
            Self::PayQuote { id, booking } => {
                booking.book(session, post(&["quotes", &id, "pay"])).await
            }
            Self::Rates { action } => action.unwrap_or(RateAction::List).run(session).await,
        }
    }
}

impl Booking {
    async fn book(self, session: &mut Session, request: Request) -> CommandResult {
        session.once(request.with(json!({"message": self.message})), self.request_id).await
    }
}

impl AccountAction {
    async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::List(paging) => session.list(get(&["accounts"]), &ACCOUNTS, paging).await,
            Self::Create { id, currency } => {
                let account = json!({"id": id, "currency": currency});
                session.show(post(&["accounts"]).with(account)).await
            }
            Self::Show { account, as_of } => {
                session
                    .show(
                        get(&["accounts", &account.id]).with(account).with(json!({"as_of": as_of})),
                    )
                    .await
            }
            Self::History { account, period, paging } => {
                let history = get(&["accounts", &account.id, "transactions"]);
                session.recent(history.with(account).with(period), &HISTORY, paging).await
            }
            Self::Deposit(funds) => funds.book(session, "deposits").await,
            Self::Withdraw(funds) => funds.book(session, "withdrawals").await,
        }
    }
}

impl Funds {
    async fn book(self, session: &mut Session, kind: &str) -> CommandResult {
        let request = post(&["accounts", &self.id, kind]).with(json!({"amount": self.amount}));
        self.booking.book(session, request).await
    }
}

impl RateAction {
    async fn run(self, session: &mut Session) -> CommandResult {
        let request = match self {
            Self::List => get(&["rates"]),
            Self::Set { base, rates, as_of } => Request::new(Method::PUT, &["rates"])
                .with(json!({"base": base, "rates": BTreeMap::from_iter(rates), "as_of": as_of})),
        };
        let rates: Value = session.api.call(request).await?;
        session.out.rows_of(&rates, "data", &RATES)?;
        if let Some(error) = rates["feed_error"].as_str() {
            note(format!("The rate feed is failing: {error}"));
        }
        Ok(Outcome::Success)
    }
}

fn rate(text: &str) -> Result<(String, String), &'static str> {
    let (currency, rate) = text.split_once('=').ok_or("write it as USD=1.1684")?;
    Ok((currency.to_owned(), rate.to_owned()))
}
