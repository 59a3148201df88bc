//! One `Solve` call: a request becomes a job, and its reports become the stream.
//!
//! The stream owns the job. While nobody reads it the job rests, and dropping it ends the job.

use std::num::NonZeroUsize;
use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use futures_util::{StreamExt, stream};
use prost::Message;
use solver_core::{
    Error, Job, Memory, Meter, Options, Outcome, Pool, Progress, Report, Running, START_CURSOR,
};
use solver_proto::v1::{self as wire, SolveRequest, SolveResponse};
use tokio::sync::oneshot;
use tokio::time::timeout_at;
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::Status;

use crate::call::{Call, HEARTBEAT, Stop};
use crate::encoding::{EncodedSolution, Form};
use crate::goal::{GoalPolicy, Threads};
use crate::grpc::Responses;
use crate::kinds::{self, Objective};
use crate::request::Envelope;
use crate::service::Solver;
use crate::status;

/// The least memory that a queued solution is charged for.
const MIN_SOLUTION_BYTES: usize = 32;
/// Provisional solutions are left out rather than pass what gRPC clients accept by default.
const MOST_BYTES_WITH_PROVISIONAL: usize = 4 << 20;
/// Field 5, with a length.
const PROVISIONAL_KEY: u8 = 5 << 3 | 2;

pub async fn start(
    solver: &Solver,
    mut call: Call,
    request: Envelope<SolveRequest>,
) -> Result<Responses, Status> {
    let fields = &request.fields;
    call.record_goal(fields.goal().as_str_name());
    call.limit_time(fields.time_limit).map_err(|status| call.fail(status))?;
    let max_threads = solver.limits.max_threads.map_or(usize::MAX, NonZeroUsize::get);
    let resources = Resources {
        threads: max_threads.min(solver.pool.threads()),
        working_memory: call.memory().clone(),
        table_memory: solver.limits.table_memory(call.memory()),
        deadline: call.time_limit.min(call.deadline),
        max_response_size: solver.limits.max_response_size,
    };
    let (sender, receiver) = oneshot::channel();
    let stage = Stage::Preparing {
        preparation: receiver,
        cursor: if fields.cursor.is_empty() { START_CURSOR.into() } else { fields.cursor.clone() },
        omit_cursors: fields.omit_cursors,
    };
    let preparing = solver.compute(call.memory(), |meter| prepare(request, resources, meter));
    let supervising = supervise(preparing, solver.pool.clone(), call.stopped(), sender);
    let is_over = CancellationToken::new();
    tokio::spawn(is_over.clone().run_until_cancelled_owned(supervising));
    let max_size = solver.limits.max_response_size;
    let heartbeat_due = Instant::now() + HEARTBEAT;
    let mut solving =
        Solving { stage, _supervisor: is_over.drop_guard(), heartbeat_due, max_size, call };

    // Preparation gets a second before the headers are sent, so that most invalid requests fail
    // the call itself and not its stream.
    let first = solving.await_preparation().await.map_err(|status| solving.call.fail(status))?;
    let rest = stream::unfold(solving.unless_ended(), Solving::next);
    Ok(Box::pin(stream::iter(first.map(Ok)).chain(rest)))
}

/// The most that the server gives this call.
struct Resources {
    threads: usize,
    working_memory: Memory,
    table_memory: Memory,
    deadline: Instant,
    max_response_size: usize,
}

struct Prepared {
    job: Job<EncodedSolution>,
    objective: Option<Objective>,
    legend: Option<Vec<u8>>,
}

async fn prepare(
    request: Envelope<SolveRequest>,
    resources: Resources,
    meter: Meter,
) -> Result<Prepared, Status> {
    let Envelope { fields: request, encoded, .. } = request;
    // Whether the problem has an objective is not known yet, and makes no difference to this.
    let packs = request.allow_packed && GoalPolicy::read(request.goal, false)?.packs;
    let most_legend_bytes = resources.max_response_size / 2;
    let form = if packs { Form::Packed { most_legend_bytes } } else { Form::Named };
    let problem = kinds::prepare(encoded, form, &meter).await?;
    let policy = GoalPolicy::read(request.goal, problem.objective.is_some())?;
    let mut options = Options::new(policy.goal);
    options.how_many = policy.how_many(request.how_many, &request.cursor)?;
    options.differ_by = policy.differ_by(request.differ_by)?;
    options.cursor = request.cursor;
    options.limit = (request.limit > 0).then_some(request.limit);
    options.deadline = Some(resources.deadline);
    options.threads = match (request.threads, policy.default_threads) {
        (0, Threads::One) => 1,
        (0, Threads::Most) => resources.threads,
        (threads, _) => resources.threads.min(threads as usize),
    };
    options.max_batch = request.max_batch as usize;
    options.omit_cursors = request.omit_cursors;
    options.seed = request.seed;
    options.memory = resources.table_memory;
    options.working_memory = resources.working_memory;
    if !request.better_than.is_empty() {
        let invalid = |cause: &str| status::invalid_request("better_than", cause);
        let objective = problem.objective.filter(|_| policy.takes_better_than);
        let objective = objective
            .ok_or_else(|| invalid("it needs GOAL_BEST, and a problem with an objective"))?;
        let to_beat = kinds::decimal(&request.better_than).map_err(|cause| invalid(&cause))?;
        options.better_than = Some(objective.score(to_beat));
    }
    let job = Job::new(&*problem.search, options).map_err(status::from_engine)?;
    let job = job.weighed_by(|solution| solution.len().max(MIN_SOLUTION_BYTES));
    Ok(Prepared { job, objective: problem.objective, legend: problem.legend })
}

/// How a preparation ended.
enum Preparation {
    Started(Search),
    Stopped(Stop),
    Failed(Status),
}

struct Search {
    running: Arc<Running<EncodedSolution>>,
    objective: Option<Objective>,
    /// Until it has been sent.
    legend: Option<Vec<u8>>,
}

/// Starts the job once it is prepared, and stops either when the call has to. This is a task of its
/// own so that the call's memory is freed in time even if nobody reads the stream.
async fn supervise(
    preparing: impl Future<Output = Result<Prepared, Status>>,
    pool: Pool,
    stopped: impl Future<Output = Stop>,
    sender: oneshot::Sender<Preparation>,
) {
    let mut stopped = pin!(stopped);
    let prepared = tokio::select! {
        biased;
        prepared = preparing => prepared.map_err(Preparation::Failed),
        stop = &mut stopped => Err(Preparation::Stopped(stop)),
    };
    // Sending fails only if the stream is gone, which ends this task too.
    let Prepared { job, objective, legend } = match prepared {
        Ok(prepared) => prepared,
        Err(preparation) => return drop(sender.send(preparation)),
    };
    let running = Arc::new(pool.start(job));
    drop(sender.send(Preparation::Started(Search { running: running.clone(), objective, legend })));
    running.stop(match stopped.await {
        Stop::Shutdown => Outcome::Interrupted,
        Stop::TimeLimit | Stop::Deadline => Outcome::TimeLimit,
    });
}

enum Stage {
    Preparing {
        preparation: oneshot::Receiver<Preparation>,
        /// What is left of the search until it starts: all that was asked for.
        cursor: String,
        omit_cursors: bool,
    },
    Searching(Search),
    Ended,
}

/// The state of the stream.
struct Solving {
    stage: Stage,
    _supervisor: DropGuard,
    /// One [`HEARTBEAT`] after the last response, whichever stage sent that.
    heartbeat_due: Instant,
    max_size: usize,
    call: Call,
}

impl Solving {
    /// The next item of the stream, and the state to go on from. The state is dropped with the last
    /// item, so that the call's place is free by the time its client hears of the end.
    async fn next(state: Option<Self>) -> Option<(Result<Vec<u8>, Status>, Option<Self>)> {
        let mut this = state?;
        Some(match this.next_response().await? {
            Ok(response) => (Ok(response), this.unless_ended()),
            Err(status) => (Err(this.call.fail(status)), None),
        })
    }

    fn unless_ended(self) -> Option<Self> {
        (!matches!(self.stage, Stage::Ended)).then_some(self)
    }

    async fn next_response(&mut self) -> Option<Result<Vec<u8>, Status>> {
        if let Some(response) = self.await_preparation().await.transpose() {
            return Some(response);
        }
        let Stage::Searching(search) = &mut self.stage else { return None };
        let objective = search.objective;
        let report = search.next_report(self.heartbeat_due, self.call.deadline).await;
        let has_solutions = report.as_ref().is_ok_and(|report| !report.solutions.is_empty());
        let legend = search.legend.take_if(|_| has_solutions).unwrap_or_default();
        Some(report.and_then(|report| self.pass_on(report, objective, legend)))
    }

    /// Waits until the search has started, or else until a response is due, which it gives.
    async fn await_preparation(&mut self) -> Result<Option<Vec<u8>>, Status> {
        let Stage::Preparing { preparation, cursor, omit_cursors } = &mut self.stage else {
            return Ok(None);
        };
        let outcome = match timeout_at(self.heartbeat_due.into(), preparation).await {
            Err(_) => wire::Outcome::Unspecified,
            Ok(ended) => match ended.map_err(|_| status::from_engine(Error::Panicked))? {
                Preparation::Started(search) => {
                    self.stage = Stage::Searching(search);
                    return Ok(None);
                }
                Preparation::Failed(status) => return Err(status),
                Preparation::Stopped(stop) => stop.outcome()?,
            },
        };
        let has_cursor = !*omit_cursors || outcome != wire::Outcome::Unspecified;
        let response = SolveResponse {
            cursor: if has_cursor { cursor.clone() } else { String::new() },
            progress: Some(progress(Progress::default(), None, &self.call)),
            outcome: outcome.into(),
            ..SolveResponse::default()
        };
        self.record_response(outcome);
        Ok(Some(response.encode_to_vec()))
    }

    fn record_response(&mut self, outcome: wire::Outcome) {
        self.heartbeat_due = Instant::now() + HEARTBEAT;
        if outcome != wire::Outcome::Unspecified {
            self.call.end(outcome.as_str_name());
            self.stage = Stage::Ended;
        }
    }

    fn pass_on(
        &mut self,
        report: Report<EncodedSolution>,
        objective: Option<Objective>,
        legend: Vec<u8>,
    ) -> Result<Vec<u8>, Status> {
        let outcome = match report.outcome {
            None => wire::Outcome::Unspecified,
            Some(Outcome::Complete) => wire::Outcome::Complete,
            Some(Outcome::LimitReached) => wire::Outcome::LimitReached,
            Some(Outcome::TimeLimit) => wire::Outcome::TimeLimit,
            Some(_) => wire::Outcome::Interrupted,
        };
        let nodes = report.progress.as_ref().map(|progress| progress.nodes);
        let rest = SolveResponse {
            cursor: report.cursor,
            progress: report.progress.map(|it| progress(it, objective, &self.call)),
            outcome: outcome.into(),
            ..SolveResponse::default()
        };
        let solution_bytes: usize = report.solutions.iter().map(|solution| solution.len()).sum();
        let bytes = legend.len() + solution_bytes + rest.encoded_len();
        if bytes > self.max_size {
            let advice = match bytes - rest.cursor.len() > self.max_size {
                true => "one solution is that large",
                false => "its cursor is the cause, so use fewer threads or set omit_cursors",
            };
            return Err(status::response_too_large(bytes, advice));
        }
        let mut response = legend;
        response.reserve_exact(bytes - response.len());
        for solution in &report.solutions {
            response.extend_from_slice(solution);
        }
        rest.encode(&mut response).expect("a vector takes any number of bytes");
        for solution in &report.provisional {
            if response.len() + solution.len() > self.max_size.min(MOST_BYTES_WITH_PROVISIONAL) {
                break;
            }
            // An encoded solution begins with the one-byte key of the field `solutions`.
            response.push(PROVISIONAL_KEY);
            response.extend_from_slice(&solution[1..]);
        }
        self.call.record_work(report.solutions.len(), nodes);
        self.record_response(outcome);
        Ok(response)
    }
}

impl Search {
    async fn next_report(
        &self,
        heartbeat_due: Instant,
        deadline: Instant,
    ) -> Result<Report<EncodedSolution>, Status> {
        let report = match timeout_at(heartbeat_due.into(), self.running.next_report()).await {
            Ok(report) => report,
            Err(_) => {
                self.running.request_progress();
                self.running.next_report().await
            }
        };
        if Instant::now() >= deadline {
            return Err(status::deadline_exceeded());
        }
        report.expect("the stream ends with the job's last report").map_err(status::from_engine)
    }
}

fn progress(progress: Progress, objective: Option<Objective>, call: &Call) -> wire::Progress {
    let text = |score: Option<_>| Some(objective?.text(score?));
    wire::Progress {
        count: progress.count.to_string(),
        nodes: progress.nodes,
        elapsed: call.started.elapsed().try_into().ok(),
        fraction: progress.fraction,
        best: text(progress.best).unwrap_or_default(),
        bound: text(progress.bound).unwrap_or_default(),
        minimizing: objective.is_some_and(|objective| objective.minimizing),
        optimum_proven: progress.optimum_proven,
    }
}
