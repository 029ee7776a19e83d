//! What is due to be collected each day.

use proto::{imports::ForecastRequest, rpc::collections};
use serde::Deserialize;

use super::prelude::*;
use crate::console::{
    grid::{Grid, grids},
    unreadable,
};

pub fn routes() -> Vec<Route> {
    vec![get("/console/forecast", show), get("/console/forecast.csv", download)]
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
    context: &'a Context,
    filter: Filter,
    zones: Vec<String>,
    grids: Vec<Grid>,
}

async fn show(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let forecast =
        context.listing(context.call(collections::GET_FORECAST, filter.request()).await)?;
    let page = tokio::task::spawn_blocking(move || {
        let grids = grids(forecast.data).ok_or_else(unreadable)?;
        let zones = jiff::tz::db().available().map(|zone| zone.to_string()).collect();
        context.show(ForecastPage { context: &context, filter, zones, grids })
    });
    page.await.map_err(Problem::internal)?
}

async fn download(context: Context) -> Page {
    let filter: Filter = context.query()?;
    context.csv("forecast.csv", collections::GET_FORECAST, filter.request()).await
}
