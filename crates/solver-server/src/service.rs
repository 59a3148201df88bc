//! The gRPC methods.

use std::num::NonZeroUsize;
use std::pin::Pin;
use std::thread;

use prost::Message;
use solver_core::{Goal, Job, Memory, Meter, Pool};
use solver_proto::v1::solver_service_server::{SolverService, SolverServiceServer};
use solver_proto::v1::{
    self as wire, ExplainRequest, ExplainResponse, SolveRequest, SolveResponse, SplitRequest,
    SplitResponse,
};
use tokio_stream::Stream;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};

use crate::call::Call;
use crate::metrics::Metrics;
use crate::{Limits, explain, kinds, solve, status};

const MAX_PARTS: usize = 10_000;

/// The service. It keeps nothing between calls.
pub struct Solver {
    pub(crate) limits: Limits,
    pub(crate) pool: Pool,
    pub(crate) memory: Memory,
    pub(crate) metrics: Metrics,
    shutdown: CancellationToken,
}

impl Solver {
    /// Starts the compute pool. Once `shutdown` is cancelled, searches end as interrupted.
    pub fn new(limits: Limits, shutdown: CancellationToken) -> Self {
        let threads = limits.compute_threads.or_else(|| thread::available_parallelism().ok());
        let pool = Pool::new(threads.map_or(1, NonZeroUsize::get));
        let memory = Memory::new(limits.max_total_memory);
        Self { limits, pool, memory, metrics: Metrics::new(), shutdown }
    }

    /// The service for tonic. It takes requests of any size: admission, in front of it, limits them.
    pub fn into_service(self) -> SolverServiceServer<Self> {
        SolverServiceServer::new(self).max_decoding_message_size(usize::MAX)
    }

    pub(crate) fn begin<T>(
        &self,
        method: &'static str,
        kind: &'static str,
        request: &Request<T>,
    ) -> Call {
        let shared = (self.shutdown.clone(), self.metrics.clone());
        Call::begin(method, kind, request, self.limits.max_time_limit, shared)
    }

    /// Runs a computation on the pool, and answers with its result.
    pub(crate) async fn answer<T: Send + 'static, F>(
        &self,
        mut call: Call,
        start: impl FnOnce(Meter) -> F,
    ) -> Result<Response<T>, Status>
    where
        F: Future<Output = Result<T, Status>> + Send + 'static,
    {
        let result = call.unless_stopped(self.pool.compute(start)).await.map_err(Status::from);
        call.answer(result.and_then(|result| result.map_err(status::from_engine).flatten()))
    }
}

pub(crate) type Responses = Pin<Box<dyn Stream<Item = Result<SolveResponse, Status>> + Send>>;

#[tonic::async_trait]
impl SolverService for Solver {
    type SolveStream = Responses;

    async fn solve(&self, request: Request<SolveRequest>) -> Result<Response<Responses>, Status> {
        let call = self.begin("Solve", kinds::name(&request.get_ref().problem), &request);
        solve::start(self, call, request.into_inner()).await.map(Response::new)
    }

    async fn explain(
        &self,
        request: Request<ExplainRequest>,
    ) -> Result<Response<ExplainResponse>, Status> {
        let mut call = self.begin("Explain", "model", &request);
        let result = explain::explain(self, &mut call, request.into_inner()).await;
        call.answer(result)
    }

    async fn split(
        &self,
        request: Request<SplitRequest>,
    ) -> Result<Response<SplitResponse>, Status> {
        let call = self.begin("Split", kinds::name(&request.get_ref().problem), &request);
        call.record_goal(request.get_ref().goal().as_str_name());
        self.answer(call, |meter| split(request.into_inner(), self.limits.max_response_size, meter))
            .await
    }
}

async fn split(
    request: SplitRequest,
    max_size: usize,
    meter: Meter,
) -> Result<SplitResponse, Status> {
    let parts = NonZeroUsize::new(request.parts as usize).filter(|parts| parts.get() <= MAX_PARTS);
    let parts = parts.ok_or_else(|| {
        let cause =
            format!("{} is not from 1 to {MAX_PARTS}; for more, split the parts", request.parts);
        status::invalid_request("parts", &cause)
    })?;
    let problem = kinds::prepare(request.problem, &meter).await?;
    let goal = goal(request.goal, problem.objective.is_some())?;
    let cursors = Job::split(&*problem.search, goal, &request.cursor, parts, &meter).await;
    let response = SplitResponse { cursors: cursors.map_err(status::from_engine)? };
    if response.encoded_len() > max_size {
        return Err(status::response_too_large(response.encoded_len(), "ask for fewer parts"));
    }
    Ok(response)
}

pub(crate) fn goal(goal: i32, has_objective: bool) -> Result<Goal, Status> {
    let unknown = |_| status::invalid_request("goal", &format!("{goal} is not a known goal"));
    Ok(match wire::Goal::try_from(goal).map_err(unknown)? {
        wire::Goal::Unspecified if has_objective => Goal::Best,
        wire::Goal::Unspecified | wire::Goal::All => Goal::All,
        wire::Goal::Count => Goal::Count,
        wire::Goal::Any => Goal::Any,
        wire::Goal::Best => Goal::Best,
        wire::Goal::AllBest => Goal::AllBest,
    })
}
