//! Who may call: TLS, client certificates and the bearer token.

use std::path::Path;
use std::sync::Arc;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::Response;
use subtle::ConstantTimeEq;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};
use tonic::transport::{Certificate, Identity, ServerTlsConfig};
use tonic::{Code, Status};

use crate::metrics::Metrics;
use crate::settings::Security;
use crate::status;

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

impl Security {
    pub fn tls(&self) -> Result<Option<ServerTlsConfig>> {
        let (Some(cert), Some(key)) = (&self.tls_cert, &self.tls_key) else { return Ok(None) };
        let mut tls = ServerTlsConfig::new().identity(Identity::from_pem(read(cert)?, read(key)?));
        if let Some(authority) = &self.tls_client_ca {
            tls = tls.client_ca_root(Certificate::from_pem(read(authority)?));
        }
        Ok(Some(tls))
    }

    /// The same for the HTTP port. tonic's own would turn away a client that offers only HTTP/1.1.
    pub fn tls_for_http(&self) -> Result<Option<TlsAcceptor>> {
        let (Some(cert), Some(key)) = (&self.tls_cert, &self.tls_key) else { return Ok(None) };
        let certificates =
            |path| CertificateDer::pem_file_iter(path)?.collect::<Result<Vec<_>, _>>();
        #[allow(deprecated, reason = "tonic secures the gRPC port with this provider too")]
        let provider = Arc::new(ring::default_provider());
        let verifier = match &self.tls_client_ca {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(authority) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(certificates(authority)?);
                WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                    .build()?
            }
        };
        let mut tls = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(verifier)
            .with_single_cert(certificates(cert)?, PrivateKeyDer::from_pem_file(key)?)?;
        tls.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Some(Arc::new(tls).into()))
    }

    pub fn token(&self) -> Result<Option<Arc<str>>> {
        let token = match (&self.token_file, env::var_os("CLEW_TOKEN")) {
            (Some(path), _) => read(path)?,
            (None, Some(token)) => token.to_string_lossy().into_owned(),
            (None, None) => return Ok(None),
        };
        let token = token.trim();
        // An empty secret is a deployment gone wrong, and must not open the server to everyone.
        ensure!(!token.is_empty(), "the token is empty");
        ensure!(
            token.bytes().all(|byte| byte.is_ascii_graphic()),
            "the token must be printable ASCII, without spaces"
        );
        Ok(Some(token.into()))
    }
}

/// Lets through health checks, and calls that carry the token.
pub async fn require_token(
    State((token, metrics)): State<(Arc<str>, Metrics)>,
    request: Request,
    next: Next,
) -> Response {
    let is_health_check = request.uri().path().starts_with("/grpc.health.v1.Health/");
    match check_token(&token, request.headers()) {
        Err(status) if !is_health_check => {
            metrics.record_refusal(status::reason(&status));
            status.into_http()
        }
        _ => next.run(request).await,
    }
}

pub fn check_token(token: &str, headers: &HeaderMap) -> Result<(), Status> {
    let header = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    let is_authorised =
        header.and_then(|header| header.split_once(' ')).is_some_and(|(scheme, given)| {
            scheme.eq_ignore_ascii_case("bearer")
                && given.trim().as_bytes().ct_eq(token.as_bytes()).into()
        });
    let message = "this server needs its token, as `authorization: Bearer TOKEN`";
    is_authorised
        .then_some(())
        .ok_or_else(|| status::error(Code::Unauthenticated, "UNAUTHENTICATED", message))
}
