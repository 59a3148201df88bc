//! The gRPC methods.
//!
//! They are routed here, and not by tonic's generated server, which would decode each request
//! whole, uncharged, and on a thread that other calls need.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::thread;

use axum::extract::{Request, State};
use axum::routing::post;
use prost::Message;
use solver_core::{Memory, Meter, Pool};
use solver_proto::v1::solver_service_server::SERVICE_NAME;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::service::Routes;

use crate::admission::Admission;
use crate::call::Call;
use crate::charged::Charged;
use crate::grpc::{self, Responses};
use crate::metrics::Metrics;
use crate::request::{Envelope, Received, find_problem};
use crate::{Limits, explain, kinds, reconcile, solve, split, status, suite, trace, values};

/// The envelope of a request up to this size is read in microseconds, so it skips the pool.
const MAX_INLINE_REQUEST: usize = 4 << 10;

/// The service. It keeps nothing between calls.
pub struct Solver {
    pub(crate) limits: Limits,
    pub(crate) pool: Pool,
    pub(crate) metrics: Metrics,
    pub(crate) shutdown: CancellationToken,
    pub(crate) admission: Arc<Admission>,
}

#[derive(Clone, Copy)]
pub(crate) enum Method {
    Solve,
    Split,
    Explain,
    Values,
    Suite,
    Reconcile,
    Trace,
}

impl Method {
    pub const ALL: [Self; 7] = [
        Self::Solve,
        Self::Split,
        Self::Explain,
        Self::Values,
        Self::Suite,
        Self::Reconcile,
        Self::Trace,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Solve => "Solve",
            Self::Split => "Split",
            Self::Explain => "Explain",
            Self::Values => "Values",
            Self::Suite => "Suite",
            Self::Reconcile => "Reconcile",
            Self::Trace => "Trace",
        }
    }

    /// The numbers of the request's lists, which are decoded later with its problem.
    fn deferred_fields(self) -> &'static [u32] {
        match self {
            Self::Solve | Self::Split | Self::Explain | Self::Values | Self::Trace => &[],
            Self::Suite => &[suite::KEEP],
            Self::Reconcile => &reconcile::LISTS,
        }
    }
}

impl Solver {
    /// Starts the compute pool. Once `shutdown` is cancelled, searches end as interrupted.
    pub fn new(limits: Limits, shutdown: CancellationToken) -> Self {
        let threads = limits.compute_threads.or_else(|| thread::available_parallelism().ok());
        let pool = Pool::new(threads.map_or(1, NonZeroUsize::get));
        let admission = Arc::new(Admission::new(limits.clone()));
        Self { limits, pool, metrics: Metrics::new(), shutdown, admission }
    }

    /// The service, for a tonic server or for a client in the same process.
    pub fn into_service(self) -> Routes {
        let mut router = axum::Router::new();
        for method in Method::ALL {
            let handler = move |State(solver): State<Arc<Self>>, request: Request| async move {
                grpc::respond(solver.handle(method, request).await)
            };
            router = router.route(&format!("/{SERVICE_NAME}/{}", method.name()), post(handler));
        }
        // The default routes answer any other method as unimplemented.
        Routes::default().into_axum_router().merge(router.with_state(Arc::new(self))).into()
    }

    async fn handle(
        self: &Arc<Self>,
        method: Method,
        request: Request,
    ) -> Result<Responses, Status> {
        match method {
            Method::Solve => {
                let (call, request) = self.begin(method, request).await?;
                solve::start(self, call, request).await
            }
            Method::Split => {
                let (mut call, request) = self.begin(method, request).await?;
                let result = split::split(self, &call, request).await;
                call.answer(result).map(grpc::single)
            }
            Method::Explain => {
                let (mut call, request) = self.begin(method, request).await?;
                let result = explain::explain(self, &mut call, request).await;
                call.answer(result).map(grpc::single)
            }
            Method::Values => {
                let (mut call, request) = self.begin(method, request).await?;
                let result = values::values(self, &mut call, request).await;
                call.answer(result).map(grpc::single_encoded)
            }
            Method::Suite => {
                let (call, request) = self.begin(method, request).await?;
                suite::start(self, call, request).await
            }
            Method::Trace => {
                let (call, request) = self.begin(method, request).await?;
                trace::start(self.clone(), call, request).await
            }
            Method::Reconcile => {
                let (mut call, request) = self.begin(method, request).await?;
                let result = reconcile::reconcile(self, &mut call, request).await;
                call.answer(result).map(grpc::single_encoded)
            }
        }
    }

    /// Admits a call, and reads all of its request but the problem.
    async fn begin<R: Message + Default + 'static>(
        &self,
        method: Method,
        request: Request,
    ) -> Result<(Call, Envelope<R>), Status> {
        let refused = |status: &Status| self.metrics.record_refusal(status::reason(status));
        let (head, body) = request.into_parts();
        let admitted = self.admission.admit(&head.headers, body).await;
        let (ticket, message) = admitted.inspect_err(refused)?;
        let max_size = self.limits.max_request_size;
        let opened = if !message.is_compressed && message.bytes.len() <= MAX_INLINE_REQUEST {
            Meter::run(async |meter| open(method, message, max_size, meter.clone()).await)
        } else {
            self.compute(&ticket.memory, move |meter| open(method, message, max_size, meter)).await
        };
        let (envelope, kind) = opened.inspect_err(refused)?;
        let head = tonic::Request::from_http(Request::from_parts(head, ()));
        Ok((Call::begin(self, method, kind, &head, ticket), envelope))
    }

    /// Runs a computation on the pool, within a call's budget. Dropping the future cancels it.
    pub(crate) fn compute<T, F, S>(
        &self,
        memory: &Memory,
        start: S,
    ) -> impl Future<Output = Result<T, Status>> + use<T, F, S>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Status>> + Send + 'static,
        S: FnOnce(Meter) -> F,
    {
        let pool = self.pool.clone();
        let memory = memory.clone();
        // A computation that is stopped half way may leave millions of values to free.
        let start = |meter: Meter| {
            let mut computation = Charged::new(Box::pin(start(meter.clone())), &meter);
            async move { computation.as_mut().await }
        };
        async move { pool.compute_within(&memory, start).await.map_err(status::from_engine)? }
    }
}

/// A request's envelope, and the name of its kind of problem.
async fn open<R: Message + Default>(
    method: Method,
    message: Received,
    max_size: usize,
    meter: Meter,
) -> Result<(Envelope<R>, &'static str), Status> {
    let envelope = Envelope::open(message, method.deferred_fields(), max_size, &meter).await?;
    let kind = match method {
        Method::Explain | Method::Values | Method::Suite => "model",
        Method::Reconcile => "statement",
        Method::Solve | Method::Split | Method::Trace => {
            let problem = find_problem(&envelope.encoded, &meter.scoped()).await?;
            problem.map_or("none", |problem| kinds::name(&problem.kind))
        }
    };
    Ok((envelope, kind))
}
