//! The way to everything that is set up once, and the profiles that files are read by.

use proto::{
    common::Empty,
    imports::{ImportProfile, ImportProfileName},
    rpc::import_profiles,
};

use super::prelude::*;
use crate::console::sections::{SETTINGS, Setting};

const PROFILES: &str = "/console/settings/profiles";

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/settings", show),
        get(PROFILES, profiles),
        post("/console/settings/profiles/delete", delete_profile),
    ]
}

#[derive(Template)]
#[template(path = "settings.html")]
struct SettingsPage<'a> {
    context: &'a Context,
    settings: Vec<&'static Setting>,
}

async fn show(context: Context) -> Page {
    context.permit("get_overview").await?;
    let settings = SETTINGS.iter().filter(|setting| context.may(setting.operation)).collect();
    context.show(SettingsPage { context: &context, settings })
}

#[derive(Template)]
#[template(path = "import_profiles.html")]
struct ProfilesPage<'a> {
    context: &'a Context,
    profiles: Vec<ImportProfile>,
}

async fn profiles(context: Context) -> Page {
    let mut profiles = context.call(import_profiles::LIST_IMPORT_PROFILES, Empty {}).await?.data;
    profiles.sort_by_key(ImportProfile::built_in);
    context.show(ProfilesPage { context: &context, profiles })
}

async fn delete_profile(context: Context) -> Page {
    let name = ImportProfileName { name: context.typed("name") };
    match context.attempt(context.call(import_profiles::DELETE_IMPORT_PROFILE, name).await) {
        Some(_) => go_to(&Notice::Saved.at(PROFILES)),
        None => profiles(context).await,
    }
}
