//! What is due to be collected each day.

use askama::Template;
use axum::{Router, extract::Query, routing::get};
use proto::imports::ForecastRequest;
use serde::Deserialize;

use super::given;
use crate::{
    Problem,
    console::{
        Page, format,
        grid::{Grid, grids},
        unreadable,
        visit::Visit,
    },
    csv,
};

pub fn routes() -> Router {
    Router::new()
        .route("/console/forecast", get(show))
        .route("/console/forecast.csv", get(download))
}

#[derive(Deserialize)]
#[serde(default)]
struct Filter {
    from: String,
    to: String,
    cutoff: String,
    timezone: String,
}

impl Default for Filter {
    fn default() -> Self {
        Self {
            from: String::new(),
            to: String::new(),
            cutoff: "16:00".into(),
            timezone: "UTC".into(),
        }
    }
}

impl Filter {
    fn request(&self) -> ForecastRequest {
        ForecastRequest {
            from: given(&self.from),
            to: given(&self.to),
            cutoff: given(&self.cutoff),
            timezone: given(&self.timezone),
        }
    }
}

#[derive(Template)]
#[template(path = "forecast.html")]
struct ForecastPage<'a> {
    visit: &'a Visit,
    filter: Filter,
    zones: Vec<String>,
    grids: Vec<Grid>,
}

async fn show(visit: Visit, Query(filter): Query<Filter>) -> Page {
    let mut client = visit.permit("get_forecast").await?.collections();
    let forecast = visit.listing(client.get_forecast(filter.request()).await)?;
    let page = tokio::task::spawn_blocking(move || {
        let grids = grids(forecast.data).ok_or_else(unreadable)?;
        let zones = jiff::tz::db().available().map(|zone| zone.to_string()).collect();
        visit.show(ForecastPage { visit: &visit, filter, zones, grids })
    });
    page.await.map_err(Problem::internal)?
}

async fn download(visit: Visit, Query(filter): Query<Filter>) -> Page {
    let forecast =
        visit.permit("get_forecast").await?.collections().get_forecast(filter.request()).await?;
    csv::table("forecast.csv", &[], &forecast.into_inner().data)
}
