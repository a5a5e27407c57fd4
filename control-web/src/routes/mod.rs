//! Every route. A handler translates, and calls the daemon once.

mod acting;
mod console;
mod desktops;
mod programs;
mod reading;
mod runs;
mod sessions;

use std::sync::Arc;

use axum::{
    Json, Router,
    http::{Method, StatusCode, header::CONTENT_TYPE},
    middleware::from_fn_with_state,
    routing::get,
};
use foreclick_proto::{Reason, v1::Error};
use tonic::{Response, Status};

use crate::{
    Proxy, Result,
    call::{bad_request, failure},
    exposure,
    table::Table,
};

/// Each file's path, type and text.
const CONSOLE_FILES: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/console.rs"));

pub fn all(proxy: Arc<Proxy>) -> Router {
    let mut table = Table::new(proxy.clone());
    reading::add_to(&mut table);
    acting::add_to(&mut table);
    programs::add_to(&mut table);
    sessions::add_to(&mut table);
    console::add_to(&mut table);
    runs::add_to(&mut table);
    desktops::add_to(&mut table);
    let (mut router, document) = table.finish();
    let document: &'static str = document.to_string().leak();
    for &(path, kind, text) in
        CONSOLE_FILES.iter().chain(&[("/api/openapi.json", "application/json", document)])
    {
        router = router.route(path, get(async move || ([(CONTENT_TYPE, kind)], text)));
    }
    router
        .route("/novnc/{*path}", get(desktops::viewer_module))
        .fallback(async || {
            failure(Error::new(Reason::NotFound, "there is no such route", "/api/openapi.json lists them."))
        })
        .method_not_allowed_fallback(async |method: Method| {
            (
                StatusCode::METHOD_NOT_ALLOWED,
                failure(bad_request(format!("this route does not take {method}"))),
            )
        })
        .layer(from_fn_with_state(proxy, exposure::guard))
}

/// The daemon's answer as it is.
fn relayed<T>(answer: std::result::Result<Response<T>, Status>) -> Result<Json<T>> {
    Ok(Json(answer?.into_inner()))
}
