//! Accounts: one for each user, and the ledger's own `system:` and `merchant:` ones.

pub(crate) mod store;

use std::{borrow::Cow, fmt};

use jiff::Timestamp;
use money::Currency;
use platform::{
    Result,
    audit::Entry,
    db::Sql,
    error::Refusal,
    identity::{Caller, Role},
    input,
};
use serde_json::json;
use sqlx::PgPool;

use crate::rejection::Rejection;

pub const MAX_USER_ID_CHARS: usize = 36;
/// `merchant:` and a reference.
pub const MAX_INTERNAL_ID_CHARS: usize = MERCHANT.len() + 100;
const SYSTEM: &str = "system:";
const MERCHANT: &str = "merchant:";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct AccountId(Cow<'static, str>);

impl AccountId {
    /// Where deposits come from and withdrawals go.
    pub const FUNDING: &Self = &Self(Cow::Borrowed("system:funding"));
    /// Takes the source currency of a conversion and gives the target currency.
    pub const CONVERSION: &Self = &Self(Cow::Borrowed("system:conversion"));
    pub const REVENUE: &Self = &Self(Cow::Borrowed("system:revenue"));
    /// Stands for the sender and the recipient of a posting that has no legs.
    pub const NOBODY: &Self = &Self(Cow::Borrowed(""));

    /// An account that a user can have.
    pub fn user(field: &str, text: &str) -> Result<Self, Refusal> {
        if is_reserved(text) {
            return Err(Rejection::ReservedAccount(text.to_owned()).into());
        }
        Ok(input::id(field, text, MAX_USER_ID_CHARS)?.to_owned().into())
    }

    /// A user's account that the caller may read.
    pub fn read_by(caller: &Caller, field: &str, text: &str) -> Result<Self, Refusal> {
        if caller.role.reads_everything() {
            return Self::user(field, text);
        }
        Self::owned_by(caller, field, text)
    }

    /// A user's account that the caller may send from.
    pub fn owned_by(caller: &Caller, field: &str, text: &str) -> Result<Self, Refusal> {
        if !is_reserved(text) {
            input::id(field, text, MAX_USER_ID_CHARS)?;
        }
        check_owner(caller, text)?;
        Self::user(field, text)
    }

    /// The id for a new user's account.
    pub fn for_new_user(text: &str) -> Result<Self, Refusal> {
        if is_reserved(&text.to_ascii_lowercase()) {
            let detail = format!("id may not start with {SYSTEM} or {MERCHANT}");
            return Err(Refusal::invalid("reserved_account", detail));
        }
        let id = Self::user("id", text)?;
        // HTTP drops such spaces from X-User-Id, so the user could never name the account.
        if text.trim() != text {
            return Err(Refusal::invalid("invalid_text", "id starts or ends with a space"));
        }
        if matches!(text, "." | "..") {
            return Err(Refusal::invalid("invalid_text", "id is one that no URL's path can hold"));
        }
        Ok(id)
    }

    /// A `system:` or `merchant:` account.
    pub fn internal(field: &str, text: &str) -> Result<Self, Refusal> {
        input::id(field, text, MAX_INTERNAL_ID_CHARS)?;
        if !is_reserved(text) || text == SYSTEM || text == MERCHANT {
            let detail = format!("{field} {text:?} is not a {SYSTEM} or {MERCHANT} account");
            return Err(Refusal::invalid("invalid_account", detail));
        }
        Ok(text.to_owned().into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_internal(&self) -> bool {
        is_reserved(&self.0)
    }

    pub fn is_merchant(&self) -> bool {
        self.0.starts_with(MERCHANT)
    }

    /// What follows `system:`, if it is such an account.
    pub fn system_name(&self) -> Option<&str> {
        self.0.strip_prefix(SYSTEM)
    }

    pub fn may_go_negative(&self) -> bool {
        self.system_name().is_some()
    }
}

/// For ids that were checked before they were stored.
impl From<String> for AccountId {
    fn from(stored: String) -> Self {
        Self(stored.into())
    }
}

impl From<AccountId> for String {
    fn from(id: AccountId) -> Self {
        id.0.into_owned()
    }
}

/// Quoted, for use in a message.
impl fmt::Display for AccountId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

/// Whether the id is that of a `system:` or `merchant:` account.
pub fn is_reserved(id: &str) -> bool {
    id.starts_with(SYSTEM) || id.starts_with(MERCHANT)
}

/// An admin may use any account, and a user the one named by its subject. No subject gives a user
/// one of the ledger's own accounts.
pub fn check_owner(caller: &Caller, id: &str) -> Result<(), Rejection> {
    let allowed = caller.role == Role::Admin || (caller.subject == id && !is_reserved(id));
    allowed.then_some(()).ok_or(Rejection::NotOwnAccount)
}

/// As `check_owner`, for reading, which a viewer may too.
pub fn check_reader(caller: &Caller, id: &str) -> Result<(), Rejection> {
    if caller.role.reads_everything() { Ok(()) } else { check_owner(caller, id) }
}

#[derive(Debug, sqlx::FromRow)]
pub struct Account {
    pub number: i64,
    #[sqlx(try_from = "String")]
    pub id: AccountId,
    #[sqlx(try_from = "Sql<Currency>")]
    pub currency: Currency,
    pub balance: i64,
    /// The part of the balance that pending transfers have set aside.
    pub held: i64,
    #[sqlx(try_from = "Sql<Timestamp>")]
    pub created_at: Timestamp,
}

/// A user's new account. None if the id is taken.
pub(crate) async fn open(
    pool: &PgPool,
    caller: &Caller,
    id: &AccountId,
    currency: Currency,
) -> Result<Option<Account>> {
    let mut transaction = pool.begin().await?;
    let Some(account) = store::create(&mut transaction, id, currency).await? else {
        return Ok(None);
    };
    let entry = Entry::new("account.created", id.as_str()).detail(format!("in {currency}"));
    entry.after(&json!({"currency": currency.code()})).record(&mut transaction, caller).await?;
    transaction.commit().await?;
    Ok(Some(account))
}
