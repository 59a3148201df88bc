//! Listening, and stopping gracefully.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use axum::middleware::from_fn_with_state;
use solver_proto::v1::solver_service_server::SERVICE_NAME;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::admission::{Admission, admit};
use crate::auth::require_token;
use crate::{Settings, Solver};

/// Serves until SIGTERM or Ctrl-C, and then until clients have their last responses or the drain
/// limit passes.
pub async fn serve(settings: Settings) -> Result<()> {
    let (tls, token) = (settings.security.tls()?, settings.security.token()?);
    let is_exposed = settings.is_exposed(token.is_some());
    let signal = crate::stop_signal()?;
    let shutdown = CancellationToken::new();
    let solver = Solver::new(settings.limits.clone(), shutdown.clone());
    let metrics = solver.metrics.clone();

    let (health, health_service) = tonic_health::server::health_reporter();
    report_health(&health, ServingStatus::Serving).await;
    let admission = from_fn_with_state(Admission::new(settings.limits, metrics.clone()), admit);
    let admitted = Routes::new(solver.into_service()).into_axum_router().route_layer(admission);
    let mut router = Routes::from(admitted)
        .add_service(health_service)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?)
        .into_axum_router();
    if let Some(token) = token {
        router = router.layer(from_fn_with_state((token, metrics.clone()), require_token));
    }

    let mut server = Server::builder()
        .http2_keepalive_interval(Some(settings.keepalive))
        .http2_keepalive_timeout(Some(settings.keepalive.saturating_mul(2)))
        // Admission limits calls, with an answer that says so. This would only make them wait.
        .max_concurrent_streams(None);
    if let Some(tls) = tls {
        server = server.tls_config(tls).context("cannot use the TLS certificate and key")?;
    }
    if let Some(address) = settings.metrics_listen {
        let listener = listen(address).await?;
        tracing::info!(address = %listener.local_addr()?, "serving metrics");
        tokio::spawn(axum::serve(listener, metrics.router()).into_future());
    }
    let listener = listen(settings.listen).await?;
    if is_exposed {
        tracing::warn!(
            "listening beyond loopback with no authentication; see --token-file and --tls-client-ca"
        );
    }
    tracing::info!(address = %listener.local_addr()?, "listening");

    let serving = server
        .add_routes(router.into())
        .serve_with_incoming_shutdown(incoming(listener), shutdown.cancelled());
    let draining = async {
        signal.await;
        tracing::info!("draining");
        report_health(&health, ServingStatus::NotServing).await;
        shutdown.cancel();
        // An unread stream or an open health watch would otherwise hold the process for ever.
        tokio::time::sleep(settings.drain_limit).await;
        tracing::warn!("the drain limit passed with calls still open");
    };
    tokio::select! {
        served = serving => served?,
        () = draining => {}
    }
    Ok(())
}

/// The builder's own `tcp_nodelay` does not apply to a listener that it is handed, and without it
/// the first response waits some 40 ms.
pub(crate) fn incoming(listener: TcpListener) -> TcpIncoming {
    TcpIncoming::from(listener).with_nodelay(Some(true))
}

async fn listen(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}

async fn report_health(health: &HealthReporter, status: ServingStatus) {
    for service in ["", SERVICE_NAME] {
        health.set_service_status(service, status).await;
    }
}

/// grpcurl needs the descriptors of health and of error details too.
fn reflection() -> tonic_reflection::server::Builder<'static> {
    tonic_reflection::server::Builder::configure()
        .register_encoded_file_descriptor_set(solver_proto::DESCRIPTORS)
        .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
        .register_encoded_file_descriptor_set(tonic_reflection::pb::v1::FILE_DESCRIPTOR_SET)
        .register_encoded_file_descriptor_set(tonic_reflection::pb::v1alpha::FILE_DESCRIPTOR_SET)
        .include_reflection_service(false)
}
