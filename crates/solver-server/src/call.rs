//! What every call has: a span, a place on the server, a deadline, and an ending that is recorded.

use std::time::{Duration, Instant};

use solver_core::Memory;
use solver_proto::v1::Outcome;
use tokio::time::sleep_until;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Request, Status};
use tracing::{Span, field};

use crate::admission::Ticket;
use crate::metrics::Metrics;
use crate::service::{Method, Solver};
use crate::status;

/// A stream's silence for this long is broken by a response with progress, which keeps proxies patient.
pub const HEARTBEAT: Duration = Duration::from_secs(1);
/// Stands for "never", and still fits an `Instant`.
const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// Why a call has to stop before it is done.
#[derive(Clone, Copy)]
pub enum Stop {
    TimeLimit,
    Deadline,
    Shutdown,
}

pub struct Call {
    method: &'static str,
    kind: &'static str,
    span: Span,
    pub started: Instant,
    /// When the search is to end with an outcome.
    pub time_limit: Instant,
    /// When the client gives up. tonic does not enforce this once a stream has begun.
    pub deadline: Instant,
    shutdown: CancellationToken,
    metrics: Metrics,
    /// An outcome or an error's reason. A call that is dropped without one was cancelled.
    ending: Option<String>,
    solutions: u64,
    nodes: u64,
    ticket: Ticket,
}

impl Call {
    pub fn begin(
        solver: &Solver,
        method: Method,
        kind: &'static str,
        request: &Request<()>,
        ticket: Ticket,
    ) -> Self {
        let method = method.name();
        let peer = request.remote_addr().map(field::display);
        let span = tracing::info_span!("call", method, kind, goal = field::Empty, peer);
        let timeout = request.metadata().get("grpc-timeout").and_then(|value| value.to_str().ok());
        let started = ticket.arrived;
        let metrics = solver.metrics.clone();
        metrics.active_calls.inc();
        Self {
            method,
            kind,
            span,
            started,
            time_limit: started + solver.limits.max_time_limit.min(CENTURY),
            deadline: started + timeout.and_then(parse_timeout).unwrap_or(CENTURY).min(CENTURY),
            shutdown: solver.shutdown.clone(),
            metrics,
            ending: None,
            solutions: 0,
            nodes: 0,
            ticket,
        }
    }

    /// The budget for all that this call holds.
    pub fn memory(&self) -> &Memory {
        &self.ticket.memory
    }

    /// Applies the request's own time limit, if that is the shorter.
    pub fn limit_time(&mut self, wanted: Option<prost_types::Duration>) -> Result<(), Status> {
        let Some(wanted) = wanted else { return Ok(()) };
        let wanted = Duration::try_from(wanted)
            .map_err(|_| status::invalid_request("time_limit", "it is negative"))?;
        self.time_limit = self.time_limit.min(self.started + wanted.min(CENTURY));
        Ok(())
    }

    /// Waits for a reason to stop.
    pub fn stopped(&self) -> impl Future<Output = Stop> + use<> {
        // The engine watches the time limit itself, and then keeps the work of its current turn.
        // This delay lets it stop first, so the timer here ends only work that awaits a thread.
        const GRACE: Duration = Duration::from_millis(15);
        let shutdown = self.shutdown.clone();
        let Self { deadline, time_limit, .. } = *self;
        async move {
            tokio::select! {
                biased;
                () = shutdown.cancelled() => Stop::Shutdown,
                () = sleep_until(deadline.into()) => Stop::Deadline,
                () = sleep_until((time_limit + GRACE).into()) => Stop::TimeLimit,
            }
        }
    }

    /// Waits for `work`, unless the call has to stop first.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T, Stop> {
        tokio::select! {
            biased;
            result = work => Ok(result),
            stop = self.stopped() => Err(stop),
        }
    }

    pub fn record_goal(&self, goal: &str) {
        self.span.record("goal", goal);
    }

    pub fn record_work(&mut self, solutions: usize, nodes: Option<u64>) {
        self.solutions += solutions as u64;
        self.metrics.solutions.inc_by(solutions as u64);
        if let Some(nodes) = nodes {
            self.metrics.nodes.inc_by(nodes - std::mem::replace(&mut self.nodes, nodes));
        }
    }

    pub fn end(&mut self, ending: &str) {
        self.ending = Some(ending.into());
    }

    /// Ends a call that has one response.
    pub fn answer<T>(&mut self, result: Result<T, Status>) -> Result<T, Status> {
        self.end("OK");
        result.map_err(|status| self.fail(status))
    }

    pub fn fail(&mut self, status: Status) -> Status {
        self.ending = Some(status::reason(&status));
        status
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let ending = self.ending.take().unwrap_or_else(|| "CANCELLED".into());
        let seconds = self.started.elapsed().as_secs_f64();
        let Self { solutions, nodes, .. } = *self;
        tracing::info!(parent: &self.span, ending, solutions, nodes, seconds, "call ended");
        let labels =
            vec![("method", self.method.into()), ("kind", self.kind.into()), ("ending", ending)];
        self.metrics.calls.get_or_create(&labels).inc();
        self.metrics.call_seconds.observe(seconds);
        self.metrics.active_calls.dec();
    }
}

impl Stop {
    /// How it ends a stream, which can say that its answer is partial.
    pub fn outcome(self) -> Result<Outcome, Status> {
        match self {
            Self::TimeLimit => Ok(Outcome::TimeLimit),
            Self::Shutdown => Ok(Outcome::Interrupted),
            Self::Deadline => Err(status::deadline_exceeded()),
        }
    }
}

/// For a call that has no partial answer to give.
impl From<Stop> for Status {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Deadline => status::deadline_exceeded(),
            Stop::Shutdown => {
                status::error(Code::Unavailable, "SHUTTING_DOWN", "the server is shutting down")
            }
            Stop::TimeLimit => {
                let message = "the server's time limit passed; --max-time-limit (CLEW_MAX_TIME_LIMIT) raises it";
                status::error(Code::ResourceExhausted, "TIME_LIMIT", message)
            }
        }
    }
}

/// Reads a `grpc-timeout` header: a number and a letter for its unit.
fn parse_timeout(text: &str) -> Option<Duration> {
    let (number, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(number.parse().ok()?)
}
