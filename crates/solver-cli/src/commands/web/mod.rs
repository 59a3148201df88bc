//! `clew web`: serves the page in `web/`, and the service for it to call.

mod reading;

use anyhow::Result;
use axum::extract::DefaultBodyLimit;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};

use crate::output::{Exit, note};
use crate::request::SearchArgs;
use crate::run::client::{Client, ConnectionArgs};
use reading::Unreadable;

/// The page runs only its own scripts, calls only its own port, and goes in no other site's frame.
const POLICY: &str =
    "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'";
/// In Base64, which is 48 MiB of files.
const MOST_UPLOAD_BYTES: usize = 64 << 20;

macro_rules! files {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../web/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = &files![
    "index.html",
    "style.css",
    "icon.svg",
    "api.js",
    "dom.js",
    "drawing.js",
    "editor.js",
    "examples.js",
    "files.js",
    "main.js",
    "plot.js",
    "search.js",
    "solutions.js",
    "tree.js",
    "values.js"
];

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Only print the page's address
    #[arg(long)]
    no_open: bool,
}

pub async fn web(args: Args, search: &SearchArgs, connection: &ConnectionArgs) -> Result<Exit> {
    search.allow_none("web")?;
    let client = Client::new(connection)?;
    let (address, serving) =
        solver_server::serve_page(client.service, pages(), client.stop.clone()).await?;
    let url = format!("http://{address}/");
    println!("{url}");
    note("The page is at this address until you press Ctrl-C.");
    if !args.no_open
        && let Err(cause) = open::that_detached(&url)
    {
        note(&format!("note: no browser could be opened: {cause}"));
    }
    // Nothing is lost by not waiting: the page keeps its last cursor.
    client.stop.run_until_cancelled(serving).await.transpose()?;
    Ok(Exit::Found)
}

fn pages() -> Router {
    let reading = post(read).layer(DefaultBodyLimit::max(MOST_UPLOAD_BYTES));
    FILES.iter().fold(Router::new().route("/read", reading), |router, &(name, text)| {
        let (path, content_type) = match name.rsplit('.').next() {
            Some("html") => ("", "text/html; charset=utf-8"),
            Some("css") => (name, "text/css; charset=utf-8"),
            Some("svg") => (name, "image/svg+xml"),
            _ => (name, "text/javascript; charset=utf-8"),
        };
        let headers = [
            (CONTENT_TYPE, content_type),
            (CONTENT_SECURITY_POLICY, POLICY),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (CACHE_CONTROL, "no-cache"),
        ];
        router.route(&format!("/{path}"), get(async move || (headers, text)))
    })
}

async fn read(request: Result<Json<reading::Request>, JsonRejection>) -> Response {
    let refuse =
        |status, message| (status, Json(Unreadable { message, line: None })).into_response();
    let request = match request {
        Ok(Json(request)) => request,
        Err(cause) if cause.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            let message = "the page takes 48 MiB of files; the command line has no such limit";
            return refuse(cause.status(), message.into());
        }
        Err(cause) => return refuse(cause.status(), cause.body_text()),
    };
    let answer = tokio::task::spawn_blocking(move || match reading::read(&request) {
        Ok(reading) => Json(reading).into_response(),
        Err(unreadable) => (StatusCode::BAD_REQUEST, Json(unreadable)).into_response(),
    });
    answer.await.unwrap_or_else(|bug| refuse(StatusCode::INTERNAL_SERVER_ERROR, bug.to_string()))
}
