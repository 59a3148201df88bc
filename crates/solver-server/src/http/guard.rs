//! Keeps other sites' pages from using a visitor's browser to reach this port.
//!
//! A browser names the page's site in `Origin`. A site can also point its own name at this machine,
//! which makes the two look like one site: that is DNS rebinding, and `Host` gives it away.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{CONTENT_ENCODING, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tonic::{Code, Status};

use super::errors;
use crate::metrics::Metrics;
use crate::{grpc, status};

const GRPC_WEB: [&str; 4] = [
    "application/grpc-web",
    "application/grpc-web+proto",
    "application/grpc-web-text",
    "application/grpc-web-text+proto",
];

#[derive(Clone)]
pub struct Guard {
    /// Whether the port is on loopback, where only this machine's own names lead.
    pub is_loopback: bool,
    pub allowed_origins: Arc<[HeaderValue]>,
    pub metrics: Metrics,
}

impl Guard {
    async fn refuse(&self, request: Request, status: Status) -> Response {
        self.metrics.record_refusal(status::reason(&status));
        grpc::discard(request.into_body()).await;
        errors::respond(&status)
    }
}

pub async fn check_site(State(guard): State<Guard>, request: Request, next: Next) -> Response {
    let in_header = || Authority::try_from(request.headers().get(HOST)?.as_bytes()).ok();
    let local_host = request.uri().authority().cloned().or_else(in_header).filter(is_this_machine);
    let is_allowed = |origin: &HeaderValue| {
        let site = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
        let is_own = site.zip(local_host.as_ref()).is_some_and(|((_, site), host)| host == site);
        is_own || guard.allowed_origins.contains(origin)
    };
    let (reason, message) = if guard.is_loopback && local_host.is_none() {
        ("FOREIGN_HOST", "on loopback, the Host must be localhost or a loopback address")
    } else if !request.headers().get_all(ORIGIN).iter().all(is_allowed) {
        ("FOREIGN_ORIGIN", "this site's pages may not call; see clew-server --http-allow-origin")
    } else {
        return next.run(request).await;
    };
    guard.refuse(request, status::error(Code::PermissionDenied, reason, message)).await
}

fn is_this_machine(authority: &Authority) -> bool {
    let host = authority.host().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// A form can send plain text to any site without asking, so that must not pass for JSON.
pub async fn check_content_type(
    State(guard): State<Guard>,
    request: Request,
    next: Next,
) -> Response {
    let media_type = grpc::media_type(request.headers());
    // The name of a gRPC service has dots.
    let is_known = match request.uri().path().contains('.') {
        true => GRPC_WEB.contains(&&*media_type),
        false => media_type == "application/json",
    };
    let is_compressed = request.headers().get(CONTENT_ENCODING).is_some_and(|it| it != "identity");
    if request.method() != Method::POST || (is_known && !is_compressed) {
        return next.run(request).await;
    }
    let message = "send JSON with `content-type: application/json` to /v1/solve and so on, or \
        gRPC-Web to /clew.v1.SolverService/Solve and so on, without a content-encoding";
    let status = status::error(Code::InvalidArgument, "UNSUPPORTED_MEDIA_TYPE", message);
    (StatusCode::UNSUPPORTED_MEDIA_TYPE, guard.refuse(request, status).await).into_response()
}
