//! The service over plain HTTP: as JSON, and as gRPC-Web.
//!
//! Both are translated into gRPC calls on a [`Backend`], so they meet the same limits as any other.

mod errors;
mod guard;
mod json;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::extract::Request;
use axum::http::{Method as HttpMethod, StatusCode};
use axum::middleware::from_fn_with_state;
use axum::response::Response;
use axum::routing::post_service;
use futures_util::StreamExt;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tonic::body::Body;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic::{Code, Status};
use tonic_web::GrpcWebLayer;
use tower::util::BoxCloneSyncService;
use tower::{Layer, ServiceExt, service_fn};
use tower_http::cors::{AllowHeaders, CorsLayer, ExposeHeaders};

use crate::admission::Admission;
use crate::listener::Listener;
use crate::metrics::Metrics;
use crate::{Limits, status};
pub use guard::Guard;

const HANDSHAKE_TIME_LIMIT: Duration = Duration::from_secs(10);

/// What answers the gRPC calls: the service in this process, or a connection to a server.
pub type Backend = BoxCloneSyncService<Request<Body>, Response<Body>, Status>;

/// The backend for a service in this process.
pub fn local_backend(routes: Routes) -> Backend {
    Backend::new(ServiceExt::<Request<Body>>::map_err(routes, |never| match never {}))
}

#[derive(Clone)]
pub struct Gateway {
    pub backend: Backend,
    /// A body of JSON is held whole before the backend sees it, so it is admitted here too.
    pub admission: Arc<Admission>,
    pub token: Option<Arc<str>>,
    pub metrics: Metrics,
}

impl Gateway {
    /// The methods and the `pages`, behind the guard.
    pub fn router(self, guard: Guard, pages: Router) -> Router {
        let backend = self.backend.clone();
        let grpc = service_fn(move |request| {
            let call = backend.clone().oneshot(request);
            async { Ok::<_, Infallible>(call.await.unwrap_or_else(Status::into_http)) }
        });
        let cors = CorsLayer::new()
            .allow_origin(guard.allowed_origins.to_vec())
            .allow_methods([HttpMethod::POST])
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers(ExposeHeaders::any())
            .max_age(Duration::from_secs(600));
        let grpc_web = post_service(GrpcWebLayer::new().layer(grpc));
        json::routes(self)
            .route("/clew.v1.SolverService/{method}", grpc_web.clone())
            .route("/grpc.health.v1.Health/{method}", grpc_web)
            .merge(pages)
            .fallback(async || {
                let message = "there is nothing here; POST JSON to /v1/solve, /v1/values and so on";
                errors::respond(&status::error(Code::NotFound, "NOT_FOUND", message))
            })
            .method_not_allowed_fallback(async || {
                let status =
                    status::error(Code::Unimplemented, "NOT_POST", "the methods take POST");
                (StatusCode::METHOD_NOT_ALLOWED, errors::respond(&status))
            })
            .layer(from_fn_with_state(guard.clone(), guard::check_content_type))
            .layer(cors)
            .layer(from_fn_with_state(guard, guard::check_site))
    }
}

/// Serves until `shutdown`, and then until the calls have ended.
pub async fn serve(
    server: Server,
    router: Router,
    listener: Listener,
    tls: Option<TlsAcceptor>,
    shutdown: CancellationToken,
) -> Result<()> {
    let server = server.accept_http1(true).add_routes(router.into());
    let connections = listener.into_stream();
    let Some(tls) = tls else {
        return Ok(server.serve_with_incoming_shutdown(connections, shutdown.cancelled()).await?);
    };
    let handshakes = connections
        .map(|Ok(connection)| tokio::time::timeout(HANDSHAKE_TIME_LIMIT, tls.accept(connection)));
    let secured = handshakes
        .buffer_unordered(usize::MAX)
        .filter_map(|handshake| async { Some(Ok::<_, Infallible>(handshake.ok()?.ok()?)) });
    Ok(server.serve_with_incoming_shutdown(secured, shutdown.cancelled()).await?)
}

/// Serves `pages` and the methods on a free port of loopback. Gives the address, and the serving.
pub async fn serve_page(
    backend: Backend,
    pages: Router,
    stop: CancellationToken,
) -> Result<(std::net::SocketAddr, impl Future<Output = Result<()>>)> {
    let listener = Listener::bind((std::net::Ipv4Addr::LOCALHOST, 0).into()).await?;
    let address = axum::serve::Listener::local_addr(&listener)?;
    let metrics = Metrics::new();
    let guard =
        Guard { is_loopback: true, allowed_origins: Arc::default(), metrics: metrics.clone() };
    let admission = Arc::new(Admission::new(Limits::embedded()?));
    let router = Gateway { backend, admission, token: None, metrics }.router(guard, pages);
    Ok((address, serve(Server::builder(), router, listener, None, stop)))
}
