//! `clew-server`: backtracking search as a gRPC service.

use std::io::{IsTerminal, stderr};
use std::process::ExitCode;

use clap::Parser;
use solver_server::{LogFormat, Settings, serve};
use tracing_subscriber::EnvFilter;

#[tokio::main]
async fn main() -> ExitCode {
    let settings = Settings::parse();
    let logs = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(&settings.log))
        .with_target(false)
        .with_writer(stderr);
    match settings.log_format {
        LogFormat::Text => logs.with_ansi(stderr().is_terminal()).init(),
        LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).init(),
    }
    // A panic's own message may quote the problem, which is never logged.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "panic");
    }));
    if let Err(error) = serve(settings).await {
        eprintln!("clew-server: {error:#}");
        return ExitCode::from(2);
    }
    ExitCode::SUCCESS
}
