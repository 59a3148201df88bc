//! One `Solve` call: a request becomes a job, and its reports become the stream.
//!
//! The stream owns the job. While nobody reads it the job rests, and dropping it ends the job.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::stream;
use prost::Message;
use solver_core::{Goal, Job, Memory, Meter, Options, Outcome, Progress, Report, Running};
use solver_proto::v1::{self as wire, Solution, SolveRequest, SolveResponse};
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::Status;

use crate::call::{Call, Stop};
use crate::kinds::{self, Measure};
use crate::service::{Responses, Solver, goal};
use crate::status;

/// Silence for this long is broken by a response with progress, which also keeps proxies patient.
const HEARTBEAT: Duration = Duration::from_secs(1);

pub async fn start(
    solver: &Solver,
    mut call: Call,
    request: SolveRequest,
) -> Result<Responses, Status> {
    call.record_goal(request.goal().as_str_name());
    call.limit_time(request.time_limit).map_err(|status| call.fail(status))?;
    let resources = Resources {
        threads: solver
            .limits
            .max_threads
            .map_or(usize::MAX, NonZeroUsize::get)
            .min(solver.pool.threads()),
        memory: solver.memory.part(solver.limits.max_memory),
        deadline: call.time_limit.min(call.deadline),
    };
    let cursor = request.cursor.clone();
    let preparing = solver.pool.compute(|meter| prepare(request, resources, meter));
    let outcome = match call.unless_stopped(preparing).await {
        Ok(prepared) => {
            let prepared = prepared.map_err(status::from_engine).flatten();
            let (job, measure) = prepared.map_err(|status| call.fail(status))?;
            let max_size = solver.limits.max_response_size;
            let running = Arc::new(solver.pool.start(job));
            let _watch = watch(running.clone(), &call);
            let solving = Solving { running, _watch, measure, max_size, call };
            return Ok(Box::pin(stream::unfold(Some(solving), Solving::next)));
        }
        Err(Stop::Deadline) => return Err(call.fail(status::deadline_exceeded())),
        Err(Stop::TimeLimit) => wire::Outcome::TimeLimit,
        Err(Stop::Shutdown) => wire::Outcome::Interrupted,
    };
    call.end(outcome.as_str_name());
    let response = SolveResponse {
        cursor: if cursor.is_empty() { solver_core::START_CURSOR.into() } else { cursor },
        progress: Some(progress(Progress::default(), None, &call)),
        outcome: outcome.into(),
        ..SolveResponse::default()
    };
    Ok(Box::pin(tokio_stream::once(Ok(response))))
}

/// The most that the server gives this call.
struct Resources {
    threads: usize,
    memory: Memory,
    deadline: Instant,
}

async fn prepare(
    request: SolveRequest,
    resources: Resources,
    meter: Meter,
) -> Result<(Job<Solution>, Option<Measure>), Status> {
    let problem = kinds::prepare(request.problem, &meter).await?;
    let goal = goal(request.goal, problem.objective.is_some())?;
    let mut options = Options::new(goal);
    options.cursor = request.cursor;
    options.limit = (request.limit > 0).then_some(request.limit);
    options.deadline = Some(resources.deadline);
    options.threads = match (request.threads, goal) {
        (0, Goal::All | Goal::AllBest) => 1,
        (0, _) => resources.threads,
        (threads, _) => resources.threads.min(threads as usize),
    };
    options.max_batch = request.max_batch as usize;
    options.omit_cursors = request.omit_cursors;
    options.seed = request.seed;
    options.memory = resources.memory;
    if !request.better_than.is_empty() {
        let invalid = |cause: &str| status::invalid_request("better_than", cause);
        let measure = problem.objective.filter(|_| goal == Goal::Best);
        let measure = measure
            .ok_or_else(|| invalid("it needs GOAL_BEST, and a problem with an objective"))?;
        let rival = kinds::decimal(&request.better_than).map_err(|cause| invalid(&cause))?;
        options.better_than = Some(measure.score(rival));
    }
    let job = Job::new(&*problem.search, options).map_err(status::from_engine)?;
    // A solution's field in the response has a tag and a length too.
    Ok((job.weighed_by(|solution| solution.encoded_len() + 4), problem.objective))
}

/// Stops the job when the call has to, even if nobody is reading, which frees its tables.
fn watch(running: Arc<Running<Solution>>, call: &Call) -> DropGuard {
    let (stopped, is_over) = (call.stopped(), CancellationToken::new());
    tokio::spawn(is_over.clone().run_until_cancelled_owned(async move {
        running.stop(if let Stop::Shutdown = stopped.await {
            Outcome::Interrupted
        } else {
            Outcome::TimeLimit
        });
    }));
    is_over.drop_guard()
}

struct Solving {
    running: Arc<Running<Solution>>,
    _watch: DropGuard,
    measure: Option<Measure>,
    max_size: usize,
    call: Call,
}

impl Solving {
    /// The next item of the stream, and the state to go on from unless that item is the last.
    async fn next(state: Option<Self>) -> Option<(Result<SolveResponse, Status>, Option<Self>)> {
        let mut this = state?;
        let response = this.next_report().await.and_then(|report| this.respond(report));
        Some(match response {
            Ok(response) if response.outcome() == wire::Outcome::Unspecified => {
                (Ok(response), Some(this))
            }
            Ok(response) => {
                this.call.end(response.outcome().as_str_name());
                (Ok(response), None)
            }
            Err(status) => (Err(this.call.fail(status)), None),
        })
    }

    async fn next_report(&self) -> Result<Report<Solution>, Status> {
        let Self { running, call, .. } = self;
        let report = match tokio::time::timeout(HEARTBEAT, running.next_report()).await {
            Ok(report) => report,
            Err(_) => {
                running.request_progress();
                running.next_report().await
            }
        };
        if Instant::now() >= call.deadline {
            return Err(status::deadline_exceeded());
        }
        report.expect("the stream ends with the job's last report").map_err(status::from_engine)
    }

    fn respond(&mut self, report: Report<Solution>) -> Result<SolveResponse, Status> {
        let outcome = match report.outcome {
            None => wire::Outcome::Unspecified,
            Some(Outcome::Complete) => wire::Outcome::Complete,
            Some(Outcome::LimitReached) => wire::Outcome::LimitReached,
            Some(Outcome::TimeLimit) => wire::Outcome::TimeLimit,
            Some(_) => wire::Outcome::Interrupted,
        };
        let nodes = report.progress.as_ref().map(|progress| progress.nodes);
        let response = SolveResponse {
            solutions: report.solutions,
            cursor: report.cursor,
            progress: report.progress.map(|made| progress(made, self.measure, &self.call)),
            outcome: outcome.into(),
        };
        let bytes = response.encoded_len();
        if bytes > self.max_size {
            let advice = match bytes - response.cursor.len() > self.max_size {
                true => "one solution is that large",
                false => "its cursor is the cause, so use fewer threads or set omit_cursors",
            };
            return Err(status::response_too_large(bytes, advice));
        }
        self.call.record_work(response.solutions.len(), nodes);
        Ok(response)
    }
}

fn progress(progress: Progress, measure: Option<Measure>, call: &Call) -> wire::Progress {
    let text = |score: Option<_>| Some(measure?.text(score?));
    wire::Progress {
        count: progress.count.to_string(),
        nodes: progress.nodes,
        elapsed: call.started.elapsed().try_into().ok(),
        fraction: progress.fraction,
        best: text(progress.best).unwrap_or_default(),
        bound: text(progress.bound).unwrap_or_default(),
        minimizing: measure.is_some_and(|measure| measure.minimizing),
        optimum_proven: progress.optimum_proven,
    }
}
