//! Profiles: named sets of options that say how to read a file.

mod store;

use std::{collections::BTreeMap, sync::LazyLock};

use platform::{
    Result,
    audit::Entry,
    error::Refusal,
    identity::Caller,
    input::{self, quoted},
};
use proto::imports::ImportProfile;
use sqlx::PgPool;

use crate::{
    file::Mapping,
    kind::Kind,
    options::{NamedOptions, Options},
};

/// In place of a name, it asks for whichever profile fits the file.
pub const AUTO: &str = "auto";
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 200;
/// All of them are one answer, and a refused file is tried against each.
const MAX_SAVED: i64 = 500;
const MAX_OPTIONS_BYTES: usize = 6000;

#[derive(serde::Deserialize)]
struct BuiltIn {
    description: String,
    options: NamedOptions,
}

static BUILT_IN: LazyLock<Vec<ImportProfile>> = LazyLock::new(|| {
    let all: BTreeMap<String, BuiltIn> =
        toml::from_str(include_str!("profiles/built_in.toml")).expect("the tests read it");
    let profile = |(name, BuiltIn { description, options })| ImportProfile {
        name,
        description: Some(description),
        built_in: Some(true),
        options,
    };
    all.into_iter().map(profile).collect()
});

pub fn built_in(name: &str) -> Option<&'static ImportProfile> {
    BUILT_IN.iter().find(|profile| profile.name == name)
}

/// The saved ones, then those that are built in.
pub async fn list(pool: &PgPool) -> Result<Vec<ImportProfile>> {
    let mut profiles = store::list(pool).await?;
    profiles.extend(BUILT_IN.iter().cloned());
    Ok(profiles)
}

pub async fn get(pool: &PgPool, name: &str) -> Result<ImportProfile> {
    let key = key(name).map_err(|_| unknown(name))?;
    match built_in(&key) {
        Some(profile) => Ok(profile.clone()),
        None => Ok(store::find(pool, &key).await?.ok_or_else(|| unknown(name))?),
    }
}

pub async fn save(pool: &PgPool, caller: &Caller, profile: ImportProfile) -> Result<ImportProfile> {
    let name = changeable_key(&profile.name)?;
    let description = input::text("description", profile.description(), MAX_DESCRIPTION_CHARS)?;
    let pairs = profile.options.iter().map(|(name, value)| format!("{name}={value}"));
    let summary = pairs.collect::<Vec<_>>().join("; ");
    input::text("options", &summary, MAX_OPTIONS_BYTES)?;
    if !Kind::TABLES.iter().any(|kind| Options::of_profile(*kind, &profile.options).is_ok()) {
        // Most profiles are for orders, so that is the likeliest fault to name.
        Options::of_profile(Kind::Orders, &profile.options)?;
    }
    let mut transaction = pool.begin().await?;
    let before = store::find(&mut *transaction, &name).await?;
    let saved = store::save(&mut transaction, &name, description, &profile.options).await?;
    if store::count(&mut transaction).await? > MAX_SAVED {
        let detail = format!("{MAX_SAVED} profiles are saved already; delete one first");
        return Err(Refusal::by_rule("too_many_profiles", detail).into());
    }
    if before.as_ref() != Some(&saved) {
        let entry = Entry::new("import_profile.saved", &name).detail(summary);
        entry.before(&before).after(&saved).record(&mut transaction, caller).await?;
    }
    transaction.commit().await?;
    Ok(saved)
}

pub async fn delete(pool: &PgPool, caller: &Caller, name: &str) -> Result<()> {
    let key = changeable_key(name)?;
    let mut transaction = pool.begin().await?;
    let before = store::find(&mut *transaction, &key).await?;
    if !store::delete(&mut transaction, &key).await? {
        return Err(unknown(name).into());
    }
    Entry::new("import_profile.deleted", &key)
        .before(&before)
        .record(&mut transaction, caller)
        .await?;
    Ok(transaction.commit().await?)
}

/// The profile that reads most of a header's columns, and lacks nothing but maybe a merchant.
pub fn best_fit(
    profiles: Vec<ImportProfile>,
    kind: Kind,
    header: &[String],
) -> Option<ImportProfile> {
    let columns_read = |profile: &ImportProfile| {
        let mut options = Options::of_profile(kind, &profile.options).ok()?;
        options.merchant.get_or_insert_default();
        let mapping = Mapping::new(&options, header);
        (mapping.fits() && !options.columns.is_empty()).then(|| mapping.read_positions().count())
    };
    let fitting = profiles.into_iter().filter_map(|it| Some((columns_read(&it)?, it)));
    // Of equals, `max_by_key` gives the last, and a user's own should win.
    fitting.rev().max_by_key(|(count, _)| *count).map(|(_, profile)| profile)
}

/// Names ignore case.
fn key(name: &str) -> Result<String, Refusal> {
    let is_allowed = |c: char| c.is_alphanumeric() || "-_. ".contains(c);
    if !input::id("name", name, MAX_NAME_CHARS)?.chars().all(is_allowed) {
        let detail = format!("name {} may hold only letters, digits, spaces and -_.", quoted(name));
        return Err(Refusal::invalid("invalid_name", detail));
    }
    Ok(name.trim().to_lowercase())
}

fn changeable_key(name: &str) -> Result<String, Refusal> {
    let key = key(name)?;
    if key == AUTO || built_in(&key).is_some() {
        let detail =
            format!("the profile {} is built in; save yours under another name", quoted(name));
        return Err(Refusal::conflict("built_in_profile", detail));
    }
    Ok(key)
}

fn unknown(name: &str) -> Refusal {
    let names: Vec<&str> = BUILT_IN.iter().map(|profile| profile.name.as_str()).collect();
    let detail =
        format!("there is no profile {}. The built-in ones are {}", quoted(name), names.join(", "));
    Refusal::not_found("unknown_profile", detail)
}
