//! The user's own codes for Remit's accounts.

use std::{collections::BTreeMap, fmt};

use platform::{
    Result,
    audit::Entry,
    error::Refusal,
    identity::Caller,
    input::{self, quoted},
};
use proto::payment::AccountCode;
use sqlx::PgPool;

use super::store;
use crate::{
    account::{AccountId, MAX_INTERNAL_ID_CHARS},
    posting::MAX_CATEGORY_CHARS,
};

const MAX_CODE_CHARS: usize = 64;
const EVERY_MERCHANT: &str = "merchant:*";
const EVERY_USER: &str = "*";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, sqlx::FromRow)]
pub struct Code {
    pub account: String,
    /// Empty for the account as a whole.
    pub category: String,
    pub code: String,
}

/// Codes in order of account and category, one for each.
pub struct Chart(pub Vec<Code>);

impl Chart {
    pub async fn load(pool: &PgPool) -> Result<Self> {
        Ok(Self(store::codes(pool).await?))
    }

    pub fn from_input(codes: Vec<AccountCode>) -> Result<Self, Refusal> {
        let mut codes = codes.into_iter().map(checked).collect::<Result<Vec<_>, _>>()?;
        codes.sort();
        if let Some(twice) = codes.windows(2).find(|pair| pair[0].key() == pair[1].key()) {
            let detail =
                format!("account {} has two codes for one category", quoted(&twice[0].account));
            return Err(Refusal::invalid("duplicate_code", detail));
        }
        Ok(Self(codes))
    }

    /// The most particular code that fits.
    pub fn code_for(&self, account: &AccountId, category: &str) -> Option<&str> {
        let own = self.find(account.as_str(), category).or_else(|| self.find(account.as_str(), ""));
        if own.is_some() || account.system_name().is_some() {
            return own;
        }
        self.find(if account.is_merchant() { EVERY_MERCHANT } else { EVERY_USER }, "")
    }

    fn find(&self, account: &str, category: &str) -> Option<&str> {
        let index = self.0.binary_search_by_key(&(account, category), Code::key).ok()?;
        Some(&self.0[index].code)
    }

    /// Stores these codes in place of all others, and audits what changed.
    pub async fn replace_stored(&self, pool: &PgPool, caller: &Caller) -> Result<()> {
        let mut transaction = pool.begin().await?;
        let before = store::replace_codes(&mut transaction, &self.0).await?;
        if before != self.0 {
            let removed = listed(before.iter().filter(|code| !self.0.contains(code)));
            let added = listed(self.0.iter().filter(|code| !before.contains(code)));
            let detail = format!("removed: {removed}; added: {added}");
            Entry::new("account_codes.changed", "journal")
                .detail(detail)
                .before(&by_account(&before))
                .after(&by_account(&self.0))
                .record(&mut transaction, caller)
                .await?;
        }
        Ok(transaction.commit().await?)
    }
}

fn checked(AccountCode { account, category, code }: AccountCode) -> Result<Code, Refusal> {
    let category = category.unwrap_or_default();
    input::id("account", &account, MAX_INTERNAL_ID_CHARS)?;
    input::text("category", &category, MAX_CATEGORY_CHARS)?;
    input::id("code", &code, MAX_CODE_CHARS)?;
    Ok(Code { account, category, code })
}

fn by_account(codes: &[Code]) -> BTreeMap<String, &str> {
    codes.iter().map(|code| (code.label(), code.code.as_str())).collect()
}

fn listed<'a>(codes: impl Iterator<Item = &'a Code>) -> String {
    let codes: Vec<String> = codes.map(Code::to_string).collect();
    if codes.is_empty() { "none".to_owned() } else { codes.join(", ") }
}

impl Code {
    fn key(&self) -> (&str, &str) {
        (&self.account, &self.category)
    }

    fn label(&self) -> String {
        match self.category.as_str() {
            "" => self.account.clone(),
            category => format!("{} ({category})", self.account),
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", self.label(), self.code)
    }
}
