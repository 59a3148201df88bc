//! The server's flags. Each is also a `CLEW_*` environment variable.

use std::env;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use axum::http::{HeaderValue, Uri};
use bytesize::ByteSize;
use clap::{Args, Parser, ValueEnum};
use solver_core::Memory;

/// Backtracking search as a gRPC service.
#[derive(Parser)]
#[command(
    name = "clew-server",
    version,
    after_help = "Example:\n  clew-server --listen 127.0.0.1:50051 --max-time-limit 5m"
)]
pub struct Settings {
    /// The address to serve gRPC on.
    #[arg(long, env = "CLEW_LISTEN", value_name = "IP:PORT", default_value = "127.0.0.1:50051")]
    pub listen: SocketAddr,

    /// Also serve every method as JSON over HTTP, and as gRPC-Web, on this address.
    #[arg(long, env = "CLEW_HTTP_LISTEN", value_name = "IP:PORT")]
    pub http_listen: Option<SocketAddr>,

    /// Let the pages of this site call that address, such as https://app.example.com.
    #[arg(long, env = "CLEW_HTTP_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',', value_parser = origin, requires = "http_listen")]
    pub http_allow_origin: Vec<HeaderValue>,

    /// Serve Prometheus metrics at /metrics on this address.
    #[arg(long, env = "CLEW_METRICS_LISTEN", value_name = "IP:PORT")]
    pub metrics_listen: Option<SocketAddr>,

    /// How long to wait for clients to read their last responses when stopping.
    #[arg(long, env = "CLEW_DRAIN_LIMIT", value_name = "TIME", default_value = "5s", value_parser = humantime::parse_duration)]
    pub drain_limit: Duration,

    /// Stop when standard input closes, as it does when the program that started this one ends.
    #[arg(long, env = "CLEW_STOP_WITH_INPUT")]
    pub stop_with_input: bool,

    /// Ping a connection after this much silence, and close it if no answer comes in twice that.
    #[arg(long, env = "CLEW_KEEPALIVE", value_name = "TIME", default_value = "10s", value_parser = positive_duration)]
    pub keepalive: Duration,

    /// What to log: error, warn, info or debug.
    #[arg(long, env = "CLEW_LOG", value_name = "LEVEL", default_value = "info")]
    pub log: String,

    /// How to write the log, which goes to standard error.
    #[arg(long, env = "CLEW_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,

    #[command(flatten)]
    pub(crate) limits: Limits,

    #[command(flatten)]
    pub(crate) security: Security,
}

impl Settings {
    /// Whether other machines could call without proving who they are.
    pub(crate) fn is_exposed(&self, token: Option<&str>) -> bool {
        let is_private =
            self.http_listen.iter().chain([&self.listen]).all(|it| it.ip().is_loopback());
        !(token.is_some() || self.security.tls_client_ca.is_some() || is_private)
    }
}

/// How log lines are written.
#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    /// For people.
    Text,
    /// One object a line.
    Json,
}

/// What calls may use.
#[derive(Clone, Parser)]
#[command(next_help_heading = "Limits", about = None, long_about = None)]
pub struct Limits {
    /// The size of the compute pool that all searches share. [default: one for each CPU]
    #[arg(long, env = "CLEW_COMPUTE_THREADS", value_name = "N")]
    pub compute_threads: Option<NonZeroUsize>,

    /// The most threads for one search. [default: the whole pool]
    #[arg(long, env = "CLEW_MAX_THREADS", value_name = "N")]
    pub max_threads: Option<NonZeroUsize>,

    /// The most calls at once.
    #[arg(long, env = "CLEW_MAX_CALLS", value_name = "N", default_value = "2048", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_calls: u32,

    /// The longest that one call may search. It then ends with a cursor to go on from.
    #[arg(long, env = "CLEW_MAX_TIME_LIMIT", value_name = "TIME", default_value = "1h", value_parser = positive_duration)]
    pub max_time_limit: Duration,

    /// The largest request.
    #[arg(long, env = "CLEW_MAX_REQUEST_SIZE", value_name = "SIZE", default_value = "16MiB", value_parser = bytes)]
    pub max_request_size: usize,

    /// The most memory for one call: its request, its problem, its search and its tables.
    #[arg(long, env = "CLEW_MAX_MEMORY", value_name = "SIZE", default_value = "768MiB", value_parser = bytes)]
    pub max_memory: usize,

    /// The most memory for all calls together.
    #[arg(long, env = "CLEW_MAX_TOTAL_MEMORY", value_name = "SIZE", default_value = "4GiB", value_parser = bytes)]
    pub max_total_memory: usize,

    /// A limit on one search's tables alone, where `max_memory` sets none.
    #[arg(skip)]
    max_table_memory: Option<usize>,

    /// What gRPC clients accept by default.
    #[arg(skip = 4usize << 20)]
    pub(crate) max_response_size: usize,
}

impl Limits {
    /// For a service inside its only client's process. Of the `CLEW_*` variables, those for the
    /// pool and for memory still apply.
    pub fn embedded() -> Result<Self, clap::Error> {
        let limits = Self::try_parse_from(["clew"])?;
        let unlimited = usize::MAX;
        // Unless the user says otherwise, a search may take what it needs. Only tables, which take
        // all that they are given, have a limit.
        let is_memory_limited = env::var_os("CLEW_MAX_MEMORY").is_some();
        Ok(Self {
            max_calls: u32::MAX,
            max_time_limit: Duration::MAX,
            max_request_size: unlimited,
            max_memory: if is_memory_limited { limits.max_memory } else { unlimited },
            max_table_memory: (!is_memory_limited).then_some(limits.max_memory),
            max_total_memory: unlimited,
            max_response_size: unlimited,
            ..limits
        })
    }

    /// What a search's tables may take of its call's budget.
    pub(crate) fn table_memory(&self, budget: &Memory) -> Memory {
        self.max_table_memory.map_or_else(|| budget.leaving_headroom(), |bytes| budget.part(bytes))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Security")]
pub(crate) struct Security {
    /// Serve TLS with this PEM certificate chain.
    #[arg(long, env = "CLEW_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,

    /// The certificate's PEM private key.
    #[arg(long, env = "CLEW_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,

    /// Accept only clients with a certificate from this PEM authority (mutual TLS).
    #[arg(long, env = "CLEW_TLS_CLIENT_CA", value_name = "FILE", requires = "tls_cert")]
    pub tls_client_ca: Option<PathBuf>,

    /// Require the bearer token in this file. CLEW_TOKEN may hold the token itself instead.
    #[arg(long, env = "CLEW_TOKEN_FILE", value_name = "FILE")]
    pub token_file: Option<PathBuf>,
}

/// An origin as browsers write it: in lower case, with no slash and no default port.
fn origin(text: &str) -> Result<HeaderValue, String> {
    let normalised = || {
        let uri: Uri = text.trim().to_ascii_lowercase().parse().ok()?;
        let scheme = uri.scheme_str()?;
        let site = uri.authority()?.as_str();
        let site =
            site.strip_suffix(if scheme == "https" { ":443" } else { ":80" }).unwrap_or(site);
        let is_plain = uri.path_and_query()? == "/" && !site.contains(['*', '@']);
        format!("{scheme}://{site}").try_into().ok().filter(|_| is_plain)
    };
    normalised()
        .ok_or_else(|| "an origin is a scheme and one host, such as https://app.example.com".into())
}

fn bytes(text: &str) -> Result<usize, String> {
    text.parse().map(|ByteSize(bytes)| usize::try_from(bytes).unwrap_or(usize::MAX))
}

fn positive_duration(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if duration.is_zero() { Err("it must be more than zero".into()) } else { Ok(duration) }
}
