//! The style sheet and the icon, which are part of the binary.

use std::sync::LazyLock;

use axum::{Router, routing::get};
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use sha2::{Digest, Sha256};

const STYLE: &str = concat!(
    include_str!("../../assets/base.css"),
    include_str!("../../assets/parts.css"),
    include_str!("../../assets/print.css"),
);
const ICON: &str = include_str!("../../assets/icon.svg");

/// Goes in the style sheet's address, so that a browser never keeps an old one after an upgrade.
pub(super) fn version() -> &'static str {
    static VERSION: LazyLock<String> = LazyLock::new(|| hex::encode(&Sha256::digest(STYLE)[..6]));
    &VERSION
}

pub(super) fn routes() -> Router {
    let asset = |media_type: &'static str, body: &'static str| {
        get(([(CONTENT_TYPE, media_type), (CACHE_CONTROL, "max-age=86400")], body))
    };
    Router::new()
        .route("/console/assets/console.css", asset("text/css; charset=utf-8", STYLE))
        .route("/console/assets/icon.svg", asset("image/svg+xml", ICON))
}
