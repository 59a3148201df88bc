//! The connection to a server, or to a service in this process. Callers use both through one stub.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail};
use solver_proto::v1::SolveRequest;
use solver_proto::v1::solver_service_client::SolverServiceClient;
use solver_server::{Backend, Limits, Solver, local_backend};
use tokio_util::sync::CancellationToken;
use tonic::body::Body;
use tonic::client::Grpc;
use tonic::codegen::http::Request;
use tonic::codegen::http::header::{AUTHORIZATION, HeaderValue};
use tonic::codegen::http::uri::PathAndQuery;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};
use tonic::{Status, Streaming};
use tower::{BoxError, ServiceExt};

use super::response::{LazyCodec, LazyResponse};
use super::signals::watch_signals;

const KEEPALIVE: Duration = Duration::from_secs(5);
pub const CONNECT_TIME_LIMIT: Duration = Duration::from_secs(5);
/// With a larger window, a paused reader collects so many small frames that HTTP/2 takes them for
/// an attack and drops the connection.
const STREAM_WINDOW: u32 = 128 << 10;

#[derive(clap::Args)]
#[command(next_help_heading = "Server (without one, clew searches in its own process)")]
pub struct ConnectionArgs {
    /// A server, as HOST:PORT, or as an https:// URL for TLS
    #[arg(long, global = true, env = "CLEW_SERVER", value_name = "ADDRESS")]
    pub server: Option<String>,
    /// Use TLS, and trust this PEM authority instead of the system's
    #[arg(long, global = true, env = "CLEW_TLS_CA", value_name = "FILE")]
    pub tls_ca: Option<PathBuf>,
    /// Use TLS, and present this PEM certificate (mutual TLS)
    #[arg(long, global = true, env = "CLEW_TLS_CLIENT_CERT", value_name = "FILE")]
    pub tls_cert: Option<PathBuf>,
    /// That certificate's PEM private key
    #[arg(long, global = true, env = "CLEW_TLS_CLIENT_KEY", value_name = "FILE")]
    pub tls_key: Option<PathBuf>,
    /// Send the bearer token in this file. CLEW_TOKEN may hold the token itself instead
    #[arg(long, global = true, env = "CLEW_TOKEN_FILE", value_name = "FILE")]
    pub token_file: Option<PathBuf>,
}

pub type Stub = SolverServiceClient<Backend>;

#[derive(Clone)]
pub struct Client {
    pub stub: Stub,
    /// The same connection, for [`Client::solve`] and for the page.
    pub service: Backend,
    /// `None` for the service in this process.
    pub address: Option<String>,
    /// Cancelled when the user asks to stop.
    pub stop: CancellationToken,
    /// Whether the server has ever answered, and so is worth waiting for.
    pub was_reached: bool,
}

impl Client {
    /// From this call on, Ctrl-C and SIGTERM stop the run instead of killing the process.
    pub fn new(args: &ConnectionArgs) -> Result<Self> {
        let stop = watch_signals()?;
        let address = args.server.clone().filter(|address| !address.is_empty());
        let service = match &address {
            None => local_backend(Solver::new(Limits::embedded()?, stop.clone()).into_service()),
            Some(address) => {
                let token = token(args)?;
                let authorise = move |mut request: Request<Body>| {
                    request.headers_mut().extend(token.clone().map(|token| (AUTHORIZATION, token)));
                    request
                };
                let channel = channel(address, args)?.map_request(authorise);
                Backend::new(channel.map_err(|error| Status::from_error(BoxError::from(error))))
            }
        };
        let stub = SolverServiceClient::new(service.clone()).max_decoding_message_size(usize::MAX);
        Ok(Self { stub, service, address, stop, was_reached: false })
    }

    /// Calls `Solve`. Unlike the stub, it leaves packed solutions encoded.
    pub async fn solve(
        &mut self,
        request: SolveRequest,
    ) -> Result<Streaming<LazyResponse>, Status> {
        let path = PathAndQuery::from_static("/clew.v1.SolverService/Solve");
        let mut grpc = Grpc::new(self.service.clone()).max_decoding_message_size(usize::MAX);
        grpc.ready().await?;
        let call = grpc.server_streaming(tonic::Request::new(request), path, LazyCodec);
        Ok(call.await?.into_inner())
    }
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

fn token(args: &ConnectionArgs) -> Result<Option<HeaderValue>> {
    let from_file = args.token_file.as_deref().map(read).transpose()?;
    let Some(token) = from_file.or_else(|| env::var("CLEW_TOKEN").ok()) else { return Ok(None) };
    let header = HeaderValue::try_from(format!("Bearer {}", token.trim()));
    let mut header = header.map_err(|_| anyhow!("the token must be printable ASCII"))?;
    header.set_sensitive(true);
    Ok(Some(header))
}

pub fn channel(address: &str, args: &ConnectionArgs) -> Result<Channel> {
    let has_tls_flag = args.tls_ca.is_some() || args.tls_cert.is_some();
    let url = match address.split_once("://") {
        None if has_tls_flag => format!("https://{address}"),
        None => format!("http://{address}"),
        Some(("http", _)) if has_tls_flag => {
            bail!("{address} is without TLS, but a TLS flag is given")
        }
        Some(("http" | "https", _)) => address.to_owned(),
        Some(_) => bail!("{address} is not HOST:PORT, or an http:// or https:// URL"),
    };
    let mut endpoint = Endpoint::from_shared(url.clone())
        .map_err(|_| anyhow!("{address} is not HOST:PORT, or an http:// or https:// URL"))?
        .connect_timeout(CONNECT_TIME_LIMIT)
        .http2_keep_alive_interval(KEEPALIVE)
        .keep_alive_timeout(KEEPALIVE)
        .initial_stream_window_size(STREAM_WINDOW);
    if url.starts_with("https:") {
        endpoint = endpoint.tls_config(tls(args)?).context("cannot set up TLS")?;
    }
    Ok(endpoint.connect_lazy())
}

fn tls(args: &ConnectionArgs) -> Result<ClientTlsConfig> {
    let tls = match &args.tls_ca {
        Some(authority) => {
            ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read(authority)?))
        }
        None => ClientTlsConfig::new().with_native_roots(),
    };
    match (&args.tls_cert, &args.tls_key) {
        (Some(cert), Some(key)) => Ok(tls.identity(Identity::from_pem(read(cert)?, read(key)?))),
        (None, None) => Ok(tls),
        _ => bail!("--tls-cert and --tls-key go together"),
    }
}

/// The root cause of a failed connection, which says more than tonic's "transport error".
pub fn cause(status: &Status) -> String {
    let causes = std::iter::successors(std::error::Error::source(status), |error| error.source());
    causes.last().map_or_else(|| status.message().to_owned(), ToString::to_string)
}
