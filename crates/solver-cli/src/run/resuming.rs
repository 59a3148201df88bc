//! One search over as many calls as it takes. It outlives cut streams, restarts and the server's
//! own time limit, and gives each solution once.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use num_bigint::BigUint;
use solver_proto::v1::{Outcome, SolveRequest, SolveResponse};
use tonic::{Code, Response, Status, Streaming};
use tonic_types::{FieldViolation, StatusExt};

use super::client::{self, Client};
use super::response::LazyResponse;

const GIVE_UP_AFTER: Duration = Duration::from_secs(30);
/// A busy server may let a call or two time out unserved, without the search being stuck.
const MAX_STALLS: u32 = 3;
/// The cursor that a server sends for the whole search until it has read the problem.
const START_CURSOR: &str = "clew1.start";
const FIRST_DELAY: Duration = Duration::from_millis(50);
const LONGEST_DELAY: Duration = Duration::from_secs(2);
/// How long past the time limit to wait for the server's own last response.
const GRACE: Duration = Duration::from_millis(500);

/// Decides whether, and when, to call again after a failure.
struct Backoff {
    failing_since: Option<Instant>,
    failures: u32,
}

impl Backoff {
    fn new() -> Self {
        Self { failing_since: None, failures: 0 }
    }

    /// Waits before the next attempt, or gives the error if there should be none.
    async fn wait(&mut self, client: &mut Client, status: Status) -> Result<()> {
        let is_from_clew = status.get_details_error_info().is_some();
        let retry_delay = status.get_details_retry_info().and_then(|info| info.retry_delay);
        client.was_reached |= is_from_clew;
        // A server that dies shows as any of these, depending on the proxy in between.
        let is_transient = match status.code() {
            Code::Unavailable => true,
            Code::Unknown | Code::Internal | Code::Cancelled => !is_from_clew,
            Code::ResourceExhausted => retry_delay.is_some(),
            _ => false,
        };
        let Some(address) = client.address.as_ref().filter(|_| is_transient) else {
            return Err(Refusal(status).into());
        };
        let cause = client::cause(&status);
        if !client.was_reached {
            bail!("cannot reach {address}: {cause}");
        }
        if self.failing_since.get_or_insert_with(Instant::now).elapsed() >= GIVE_UP_AFTER {
            bail!(
                "gave up on {address} after {}s without progress: {cause}",
                GIVE_UP_AFTER.as_secs()
            );
        }
        let delay = LONGEST_DELAY.min(FIRST_DELAY * 2u32.pow(self.failures.min(8)));
        self.failures += 1;
        tokio::time::sleep(delay.max(retry_delay.unwrap_or_default())).await;
        Ok(())
    }
}

/// The service's refusal of a request.
#[derive(Debug)]
struct Refusal(Status);

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.0.message() {
            "" => self.0.code().fmt(formatter),
            message => message.fmt(formatter),
        }
    }
}

impl std::error::Error for Refusal {}

/// Whether the search is over, and the error says only that its proof would rest on a range that
/// the service chose for a variable without bounds.
pub fn is_range_assumed(error: &anyhow::Error) -> bool {
    let info = error.downcast_ref().and_then(|Refusal(status)| status.get_details_error_info());
    info.is_some_and(|info| info.reason == "RANGE_ASSUMED")
}

/// The field that the service refused, and why, if that is what the error is.
pub fn refused_field(error: &anyhow::Error) -> Option<FieldViolation> {
    let Refusal(status) = error.downcast_ref()?;
    status.get_details_bad_request()?.field_violations.into_iter().next()
}

/// The positions of the kept rows that break a rule, if that is what the error is.
pub fn rows_not_allowed(error: &anyhow::Error) -> Option<Vec<usize>> {
    let Refusal(status) = error.downcast_ref()?;
    status.get_details_error_info().filter(|info| info.reason == "ROWS_NOT_ALLOWED")?;
    let position =
        |it: &FieldViolation| it.field.strip_prefix("keep[")?.strip_suffix(']')?.parse().ok();
    status.get_details_bad_request()?.field_violations.iter().map(position).collect()
}

/// When a time limit passes, if it starts now.
pub fn deadline_after(time_limit: Option<Duration>) -> Option<Instant> {
    /// As good as no limit, and safe to add to an `Instant`.
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
    time_limit.map(|limit| Instant::now() + limit.min(CENTURY))
}

/// The user's deadline as the time limit of a call that starts now.
pub fn time_left(deadline: Option<Instant>) -> Option<prost_types::Duration> {
    deadline?.saturating_duration_since(Instant::now()).try_into().ok()
}

/// Waits for `work`, unless the user's time limit or signal comes first.
pub async fn unless_stopped<T>(
    client: &Client,
    deadline: Option<Instant>,
    work: impl Future<Output = T>,
) -> Result<T, Outcome> {
    let is_late = async {
        match deadline {
            Some(deadline) => tokio::time::sleep_until((deadline + GRACE).into()).await,
            None => std::future::pending().await,
        }
    };
    // The service in this process hears the signal too, and sends a last, fresher cursor.
    let is_signalled = async {
        client.stop.cancelled().await;
        if client.address.is_none() {
            tokio::time::sleep(GRACE).await;
        }
    };
    tokio::select! {
        biased;
        () = is_signalled => Err(Outcome::Interrupted),
        () = is_late => Err(Outcome::TimeLimit),
        result = work => Ok(result),
    }
}

/// Makes a call that has one response, again after each transient failure. The inner error says
/// which of the user's limits stopped it first.
pub async fn call_until_answered<T>(
    client: &mut Client,
    deadline: Option<Instant>,
    call: impl AsyncFn(&mut Client) -> Result<Response<T>, Status>,
) -> Result<Result<T, Outcome>> {
    let watcher = client.clone();
    let mut backoff = Backoff::new();
    let calling = async {
        loop {
            match call(client).await {
                Ok(response) => return anyhow::Ok(response.into_inner()),
                Err(status) => backoff.wait(client, status).await?,
            }
        }
    };
    match unless_stopped(&watcher, deadline, calling).await {
        Ok(Err(_)) if watcher.stop.is_cancelled() => Ok(Err(Outcome::Interrupted)),
        Ok(answer) => answer.inspect(|_| client.was_reached = true).map(Ok),
        Err(outcome) => Ok(Err(outcome)),
    }
}

pub struct Resuming<'a> {
    client: &'a mut Client,
    /// Its cursor is always that of the last response.
    request: SolveRequest,
    deadline: Option<Instant>,
    call: Option<Call>,
    backoff: Backoff,
    /// Calls that met the server's time limit since the cursor last moved.
    stalls: u32,
    /// Solutions received or counted, over all calls.
    pub count: BigUint,
    pub nodes: u64,
}

struct Call {
    stream: Streaming<LazyResponse>,
    first_cursor: String,
    count_before: BigUint,
    nodes_before: u64,
}

impl Call {
    fn has_moved(&self, response: &LazyResponse) -> bool {
        // The start of a search has several spellings, so a changed cursor does not show progress.
        if ["", START_CURSOR].contains(&self.first_cursor.as_str()) {
            let progress = response.fields.progress.as_ref();
            return response.found() > 0 || progress.is_some_and(|it| it.nodes > 0);
        }
        response.fields.cursor != self.first_cursor
    }
}

impl<'a> Resuming<'a> {
    pub fn new(client: &'a mut Client, request: SolveRequest, deadline: Option<Instant>) -> Self {
        Self {
            client,
            request,
            deadline,
            call: None,
            backoff: Backoff::new(),
            stalls: 0,
            count: BigUint::ZERO,
            nodes: 0,
        }
    }

    /// The next response. One with an outcome is the last, and that outcome is the user's own:
    /// `Interrupted` means a signal here, and `TimeLimit` the limit that the user gave.
    pub async fn next(&mut self) -> Result<LazyResponse> {
        let watcher = self.client.clone();
        let response = unless_stopped(&watcher, self.deadline, self.receive()).await;
        response.unwrap_or_else(|outcome| Ok(self.last_response(outcome)))
    }

    fn last_response(&self, outcome: Outcome) -> LazyResponse {
        let cursor = self.request.cursor.clone();
        SolveResponse { cursor, outcome: outcome.into(), ..SolveResponse::default() }.into()
    }

    async fn receive(&mut self) -> Result<LazyResponse> {
        loop {
            let received = match &mut self.call {
                Some(call) => call.stream.message().await,
                None if self.request.limit > 0 && self.count >= self.request.limit.into() => {
                    return Ok(self.last_response(Outcome::LimitReached));
                }
                None => match self.call().await {
                    Ok(()) => continue,
                    Err(status) => Err(status),
                },
            };
            let status = match received {
                Ok(Some(response)) => return self.accept(response).await,
                Ok(None) => Status::unavailable("the stream ended without an outcome"),
                Err(status) => status,
            };
            self.call = None;
            self.backoff.wait(self.client, status).await?;
        }
    }

    async fn call(&mut self) -> Result<(), Status> {
        let mut request = self.request.clone();
        request.limit = request.limit.saturating_sub(u64::try_from(&self.count).unwrap_or(0));
        request.time_limit = time_left(self.deadline);
        let stream = self.client.solve(request).await?;
        self.client.was_reached = true;
        self.call = Some(Call {
            stream,
            first_cursor: self.request.cursor.clone(),
            count_before: self.count.clone(),
            nodes_before: self.nodes,
        });
        Ok(())
    }

    async fn accept(&mut self, mut response: LazyResponse) -> Result<LazyResponse> {
        let call = self.call.as_ref().expect("a response comes from a call");
        let has_moved = call.has_moved(&response);
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let needs_another_call = match response.fields.outcome() {
            Outcome::Interrupted => !self.client.stop.is_cancelled(),
            Outcome::TimeLimit => !is_late,
            _ => false,
        };
        if has_moved {
            self.stalls = 0;
        } else if needs_another_call && response.fields.outcome() == Outcome::TimeLimit {
            self.stalls += 1;
        }
        ensure!(
            self.stalls <= MAX_STALLS,
            "the server's time limit is too short for this search to get anywhere; \
             its --max-time-limit (CLEW_MAX_TIME_LIMIT) raises it"
        );
        let count =
            response.fields.progress.as_ref().map(|progress| progress.count.parse::<BigUint>());
        let count = match count.transpose().map_err(|_| anyhow!("the server sent a bad count"))? {
            Some(count) => &call.count_before + count,
            None => &self.count + response.found(),
        };
        if let Some(progress) = &response.fields.progress {
            self.nodes = call.nodes_before.saturating_add(progress.nodes);
        }
        // A heartbeat is no progress, but it does show that the server is alive.
        if has_moved || !needs_another_call {
            self.backoff = Backoff::new();
        } else {
            self.backoff
                .wait(self.client, Status::unavailable("the server is shutting down"))
                .await?;
        }
        if needs_another_call {
            self.call = None;
            response.fields.set_outcome(Outcome::Unspecified);
        }
        self.count = count;
        self.request.cursor.clone_from(&response.fields.cursor);
        Ok(response)
    }
}
