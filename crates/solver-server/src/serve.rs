//! Listening, and stopping gracefully.

use anyhow::{Context, Result};
use axum::middleware::from_fn_with_state;
use axum::serve::Listener as _;
use futures_util::TryFutureExt;
use futures_util::future::OptionFuture;
use solver_proto::v1::solver_service_server::SERVICE_NAME;
use tokio_util::sync::CancellationToken;
use tonic::codec::CompressionEncoding::Gzip;
use tonic::transport::Server;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::auth::require_token;
use crate::grpc::require_grpc;
use crate::http::{self, Gateway, Guard};
use crate::listener::Listener;
use crate::signal::end_of_input;
use crate::{Settings, Solver};

/// Serves until SIGTERM or Ctrl-C, and then until clients have their last responses or the drain
/// limit passes.
pub async fn serve(settings: Settings) -> Result<()> {
    let tls = settings.security.tls()?;
    let token = settings.security.token()?;
    let is_exposed = settings.is_exposed(token.as_deref());
    let signal = crate::stop_signal()?;
    let shutdown = CancellationToken::new();
    let solver = Solver::new(settings.limits, shutdown.clone());
    let metrics = solver.metrics.clone();
    let admission = solver.admission.clone();

    let (health, health_service) = tonic_health::server::health_reporter();
    report_health(&health, ServingStatus::Serving).await;
    let mut router = solver
        .into_service()
        .add_service(health_service.accept_compressed(Gzip))
        .add_service(reflection().build_v1()?.accept_compressed(Gzip))
        .add_service(reflection().build_v1alpha()?.accept_compressed(Gzip))
        .into_axum_router();
    if let Some(token) = token.clone() {
        router = router.layer(from_fn_with_state((token, metrics.clone()), require_token));
    }
    let backend = http::local_backend(router.clone().into());
    let gateway = Gateway { backend, admission, token, metrics: metrics.clone() };
    let router = router.layer(from_fn_with_state(metrics.clone(), require_grpc));

    let mut server = Server::builder()
        // HTTP/1 is accepted only so that its client can be told to use gRPC.
        .accept_http1(true)
        .http2_keepalive_interval(Some(settings.keepalive))
        .http2_keepalive_timeout(Some(settings.keepalive.saturating_mul(2)))
        // `Admission` refuses excess calls with a reason. A limit on streams would queue them.
        .max_concurrent_streams(None);
    let http_server = server.clone();
    if let Some(tls) = tls {
        server = server.tls_config(tls).context("cannot use the TLS certificate and key")?;
    }
    // Each connection is an open file, and the usual soft limit is below the limit on calls.
    let max_open_files = rlimit::increase_nofile_limit(u64::MAX)
        .inspect_err(|error| tracing::warn!(%error, "cannot raise the limit on open files"))
        .ok();
    if let Some(address) = settings.metrics_listen {
        let listener = Listener::bind(address).await?;
        tracing::info!(address = %listener.local_addr()?, "serving metrics");
        tokio::spawn(axum::serve(listener, metrics.router()).into_future());
    }
    let mut serving_http = None;
    if let Some(address) = settings.http_listen {
        let tls =
            settings.security.tls_for_http().context("cannot use the TLS certificate and key")?;
        let allowed_origins = settings.http_allow_origin.into();
        let guard = Guard { is_loopback: address.ip().is_loopback(), allowed_origins, metrics };
        let router = gateway.router(guard, axum::Router::new());
        let listener = Listener::bind(address).await?;
        tracing::info!(address = %listener.local_addr()?, "serving HTTP");
        serving_http = Some(http::serve(http_server, router, listener, tls, shutdown.clone()));
    }
    let listener = Listener::bind(settings.listen).await?;
    if is_exposed {
        tracing::warn!(
            "listening beyond loopback with no authentication; see --token-file and --tls-client-ca"
        );
    }
    tracing::info!(address = %listener.local_addr()?, max_open_files, "listening");

    let serving = server
        .add_routes(router.into())
        .serve_with_incoming_shutdown(listener.into_stream(), shutdown.cancelled());
    let serving = futures_util::future::try_join(serving.err_into(), async {
        OptionFuture::from(serving_http).await.unwrap_or(Ok(()))
    });
    let draining = async {
        tokio::select! {
            () = signal => {}
            () = end_of_input(), if settings.stop_with_input => {}
        }
        tracing::info!("draining");
        report_health(&health, ServingStatus::NotServing).await;
        shutdown.cancel();
        // An unread stream or an open health watch would otherwise hold the process for ever.
        tokio::time::sleep(settings.drain_limit).await;
        tracing::warn!("the drain limit passed with calls still open");
    };
    tokio::select! {
        served = serving => { served?; }
        () = draining => {}
    }
    Ok(())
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
