//! One `Suite` call. It reports the coverage while the suite is built and shrunk, and then sends the
//! best rows that there are, however that ended.

mod keep;

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use axum::body::Bytes;
use futures_util::{StreamExt, stream};
use prost::Message;
use solver_core::problems::model::{Domain, Shrinking, Suite, SuiteOptions};
use solver_core::{Error, Footprint, Memory, Meter};
use solver_proto::v1::{Coverage, Outcome, SuiteRequest, SuiteResponse};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::Status;

use crate::call::{Call, HEARTBEAT};
use crate::charged::{Charged, allocated};
use crate::encoding::model::append_suite_row;
use crate::grpc::Responses;
use crate::request::{Envelope, decode_model};
use crate::{Solver, kinds, status};
pub use keep::KEEP;

/// A response takes rows until it is this large.
const BATCH_BYTES: usize = 256 << 10;

pub async fn start(
    solver: &Solver,
    mut call: Call,
    request: Envelope<SuiteRequest>,
) -> Result<Responses, Status> {
    let SuiteRequest { strength, time_limit, seed, .. } = request.fields;
    call.limit_time(time_limit).map_err(|status| call.fail(status))?;
    let mut options = SuiteOptions::default();
    options.strength = (strength > 0).then_some(strength as usize);
    options.seed = seed;
    options.shrinking =
        if time_limit.is_some() { Shrinking::Unlimited } else { Shrinking::FixedWork };

    let tables = solver.limits.table_memory(call.memory());
    let findings = Arc::new(Findings::new(call.memory()));
    let shared = findings.clone();
    let building = solver
        .compute(call.memory(), |meter| build(request.encoded, options, tables, shared, meter));
    let stopped = call.stopped();
    // A task of its own ends the work in time even if nobody reads the stream.
    let is_over = CancellationToken::new();
    let work = tokio::spawn(is_over.clone().run_until_cancelled_owned(async {
        tokio::select! {
            biased;
            built = building => built.map(|()| Outcome::Complete),
            stop = stopped => stop.outcome(),
        }
    }));
    let max_size = solver.limits.max_response_size;
    let reply = Reply {
        stage: Stage::Building(work),
        _worker: is_over.drop_guard(),
        findings,
        max_size,
        call,
    };

    // The headers wait for the first response, so that most invalid requests fail the call itself.
    let (first, reply) = reply.next().await;
    let rest = stream::unfold(reply, async |reply| Some(reply?.next().await));
    Ok(Box::pin(stream::iter([Ok(first?)]).chain(rest)))
}

async fn build(
    request: Bytes,
    mut options: SuiteOptions,
    tables: Memory,
    findings: Arc<Findings>,
    meter: Meter,
) -> Result<(), Status> {
    let mut problem = decode_model(&request, &meter).await?;
    let model = kinds::model::compile(&mut problem, &meter).await;
    let model = model.map_err(|error| status::invalid_problem("model", &error))?;
    let held_for_rows = meter.scoped();
    let variables = Charged::new(model.suite_variables(&held_for_rows).await, &held_for_rows);
    let variables = findings.variables.get_or_init(|| variables);
    options.keep = keep::decode_rows(&request, variables, &meter).await?;
    drop(request);
    // If there is no room for a copy, the earlier suite stays, which is still true.
    let suite =
        model.suite(&options, &tables, |suite| drop(findings.remember(suite)), &meter).await;
    findings.remember(&suite.map_err(status::from_suite)?).map_err(status::from_engine)
}

/// What the computation has made so far.
struct Findings {
    variables: OnceLock<Charged<Vec<(String, Domain)>>>,
    best: Mutex<Best>,
}

struct Best {
    suite: Suite,
    footprint: Footprint,
    /// Its rows are being sent, so it must not change.
    is_final: bool,
}

impl Findings {
    fn new(memory: &Memory) -> Self {
        let best =
            Best { suite: Suite::default(), footprint: Footprint::new(memory), is_final: false };
        Self { variables: OnceLock::new(), best: Mutex::new(best) }
    }

    fn best(&self) -> MutexGuard<'_, Best> {
        self.best.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn remember(&self, suite: &Suite) -> Result<(), Error> {
        let size = |row: &Vec<i64>| size_of_val(row) + allocated(size_of_val(&row[..]));
        let mut best = self.best();
        if !best.is_final {
            best.footprint.grow_to(suite.rows.iter().map(size).sum())?;
            best.suite = suite.clone();
        }
        Ok(())
    }
}

enum Stage {
    Building(JoinHandle<Option<Result<Outcome, Status>>>),
    Sending { outcome: Outcome, next_row: usize },
}

/// The state of the stream.
struct Reply {
    stage: Stage,
    _worker: DropGuard,
    findings: Arc<Findings>,
    max_size: usize,
    call: Call,
}

/// An encoded response.
enum Response {
    Interim(Vec<u8>),
    Last(Vec<u8>),
}

impl Reply {
    /// The next item of the stream, and the state to go on from. The state is dropped with the last
    /// item, so that the call's place is free by the time its client hears of the end.
    async fn next(mut self) -> (Result<Vec<u8>, Status>, Option<Self>) {
        match self.next_response().await {
            Ok(Response::Interim(response)) => (Ok(response), Some(self)),
            Ok(Response::Last(response)) => (Ok(response), None),
            Err(status) => (Err(self.call.fail(status)), None),
        }
    }

    async fn next_response(&mut self) -> Result<Response, Status> {
        let (outcome, first_row) = match &mut self.stage {
            Stage::Sending { outcome, next_row } => (*outcome, *next_row),
            Stage::Building(work) => match timeout(HEARTBEAT, work).await {
                Ok(ended) => (
                    ended.ok().flatten().ok_or_else(|| status::from_engine(Error::Panicked))??,
                    0,
                ),
                Err(_) => {
                    let heartbeat = summary(&self.findings.best().suite, Outcome::Unspecified);
                    return Ok(Response::Interim(heartbeat));
                }
            },
        };
        if Instant::now() >= self.call.deadline {
            return Err(status::deadline_exceeded());
        }
        self.send_rows(outcome, first_row)
    }

    fn send_rows(&mut self, outcome: Outcome, first_row: usize) -> Result<Response, Status> {
        let mut best = self.findings.best();
        best.is_final = true;
        let suite = &best.suite;
        let variables = self.findings.variables.get().map_or(&[][..], |variables| variables);
        let mut response = Vec::new();
        let mut next_row = first_row;
        for row in &suite.rows[first_row..] {
            let size_before = response.len();
            append_suite_row(variables, row, &mut response);
            if size_before > 0 && response.len() > BATCH_BYTES {
                response.truncate(size_before);
                break;
            }
            next_row += 1;
        }
        self.call.record_work(next_row - first_row, None);
        let is_last = next_row == suite.rows.len();
        if is_last {
            let is_complete = suite.uncovered == 0 && suite.covered + suite.impossible > 0;
            let outcome = if is_complete { Outcome::Complete } else { outcome };
            self.call.end(outcome.as_str_name());
            response.extend(summary(suite, outcome));
        }
        if response.len() > self.max_size {
            return Err(status::response_too_large(response.len(), "one row is that large"));
        }
        self.stage = Stage::Sending { outcome, next_row };
        Ok(if is_last { Response::Last(response) } else { Response::Interim(response) })
    }
}

/// An encoded response without rows.
fn summary(suite: &Suite, outcome: Outcome) -> Vec<u8> {
    let Suite { covered, impossible, uncovered, .. } = *suite;
    let rows = suite.rows.len() as u32;
    let coverage =
        Coverage { rows, least_rows: suite.least_rows as u32, covered, impossible, uncovered };
    SuiteResponse { rows: Vec::new(), coverage: Some(coverage), outcome: outcome.into() }
        .encode_to_vec()
}
