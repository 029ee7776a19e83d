//! Which provider to trust, and what its claims mean.

use anyhow::{Context, ensure};
use openidconnect::{ClientId, ClientSecret, IssuerUrl, RedirectUrl, Scope, url::Host};
use platform::secret::Secret;

use super::staff::{Mapping, ROLES_BY_RANK};

/// Where the gateway takes the provider's answer.
const CALLBACK_PATH: &str = "/console/sign-in/callback";

#[derive(Debug, clap::Args)]
pub struct ProviderSettings {
    /// The issuer URL of an OpenID Connect provider, through which staff can then sign in
    #[arg(long, env = "REMIT_OIDC_ISSUER")]
    oidc_issuer: Option<String>,
    /// The id that the provider gave Remit
    #[arg(long, env = "REMIT_OIDC_CLIENT_ID")]
    oidc_client_id: Option<String>,
    /// The secret that the provider gave Remit, if it gave one
    #[arg(long, env = "REMIT_OIDC_CLIENT_SECRET", hide_env_values = true)]
    oidc_client_secret: Option<Secret>,
    /// The console's public address, followed by /console/sign-in/callback
    #[arg(long, env = "REMIT_OIDC_REDIRECT_URL")]
    oidc_redirect_url: Option<String>,
    /// Which value of the roles claim gives which role, as in operator=finance,viewer=auditors
    #[arg(long, env = "REMIT_OIDC_ROLES")]
    oidc_roles: Option<String>,
    /// The ID token's claim that lists a person's roles or groups. A dot leads into an object
    #[arg(long, env = "REMIT_OIDC_ROLES_CLAIM", default_value = "roles")]
    oidc_roles_claim: String,
    /// The claim that names a person in the audit log. People must not be able to choose it
    #[arg(long, env = "REMIT_OIDC_SUBJECT_CLAIM", default_value = "email")]
    oidc_subject_claim: String,
    /// The scopes to ask for beside openid, separated by spaces
    #[arg(long, env = "REMIT_OIDC_SCOPES", default_value = "email profile")]
    oidc_scopes: String,
}

/// Those settings, checked.
pub struct Registration {
    pub issuer: IssuerUrl,
    pub client_id: ClientId,
    pub client_secret: Option<ClientSecret>,
    pub redirect_url: RedirectUrl,
    pub scopes: Vec<Scope>,
    pub mapping: Mapping,
}

impl ProviderSettings {
    pub(super) fn check(&self) -> anyhow::Result<Option<Registration>> {
        let Some(issuer) = given(self.oidc_issuer.as_deref()) else { return Ok(None) };
        let needed = |name: &str, value: &Option<String>| {
            given(value.as_deref()).with_context(|| format!("REMIT_OIDC_ISSUER needs {name}"))
        };
        let issuer = IssuerUrl::new(issuer).context("REMIT_OIDC_ISSUER is not a URL")?;
        ensure!(
            issuer.url().scheme() == "https" || is_on_this_machine(&issuer),
            "REMIT_OIDC_ISSUER must start with https://, unless it is on this machine"
        );
        let redirect_url = needed("REMIT_OIDC_REDIRECT_URL", &self.oidc_redirect_url)?;
        let redirect_url =
            RedirectUrl::new(redirect_url).context("REMIT_OIDC_REDIRECT_URL is not a URL")?;
        ensure!(
            redirect_url.url().path() == CALLBACK_PATH,
            "REMIT_OIDC_REDIRECT_URL must be the console's address followed by {CALLBACK_PATH}"
        );
        let client_secret = given(self.oidc_client_secret.as_ref().map(Secret::expose));
        let scopes = self.oidc_scopes.split_whitespace().filter(|scope| *scope != "openid");
        Ok(Some(Registration {
            issuer,
            client_id: ClientId::new(needed("REMIT_OIDC_CLIENT_ID", &self.oidc_client_id)?),
            client_secret: client_secret.map(ClientSecret::new),
            redirect_url,
            scopes: scopes.map(|scope| Scope::new(scope.to_owned())).collect(),
            mapping: self.mapping(&needed("REMIT_OIDC_ROLES", &self.oidc_roles)?)?,
        }))
    }

    fn mapping(&self, pairs: &str) -> anyhow::Result<Mapping> {
        let parse = |pair: &str| {
            let (role, value) = pair.split_once('=')?;
            let role = ROLES_BY_RANK.into_iter().find(|known| known.as_str() == role.trim())?;
            Some((role, given(Some(value))?))
        };
        let mut roles = Vec::new();
        for pair in pairs.split(',') {
            roles.push(parse(pair).with_context(|| {
                format!(
                    "REMIT_OIDC_ROLES holds {pair:?}, which is not admin, operator or viewer, then \
                     = and a value of the claim"
                )
            })?);
        }
        Ok(Mapping {
            subject_claim: self.oidc_subject_claim.clone(),
            roles_claim: self.oidc_roles_claim.clone(),
            roles,
        })
    }
}

fn given(setting: Option<&str>) -> Option<String> {
    setting.map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

fn is_on_this_machine(issuer: &IssuerUrl) -> bool {
    match issuer.url().host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
