//! Turns calls away before their requests are decoded, which can take fifty times their size.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use bytesize::ByteSize;
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::{Code, Status};

use crate::metrics::Metrics;
use crate::{Limits, status};

/// A flag for compression and a length come before each gRPC message.
const PREFIX: usize = 5;
/// Requests larger than this also share a limit, of so many times the largest allowed.
const SMALL_REQUEST: usize = 64 << 10;
const LARGEST_REQUESTS_AT_ONCE: usize = 8;
const UPLOAD_TIME_LIMIT: Duration = Duration::from_secs(60);

pub struct Admission {
    limits: Limits,
    calls: Arc<Semaphore>,
    kibibytes: Arc<Semaphore>,
    metrics: Metrics,
}

/// A call's place on the server. The handler keeps it until the call ends.
#[derive(Clone)]
pub struct Ticket {
    /// Time limits count from here, since a large request takes a while to arrive and to decode.
    pub arrived: Instant,
    _permits: Arc<[OwnedSemaphorePermit; 2]>,
}

impl Admission {
    pub fn new(limits: Limits, metrics: Metrics) -> Arc<Self> {
        let calls = Arc::new(Semaphore::new(limits.max_calls as usize));
        let total = limits.max_request_size / 1024 * LARGEST_REQUESTS_AT_ONCE;
        Arc::new(Self { limits, calls, kibibytes: Arc::new(Semaphore::new(total)), metrics })
    }

    /// Reads the request's one message, if there is room for it.
    async fn receive(&self, mut body: Body) -> Result<(Ticket, Bytes), Status> {
        let arrived = Instant::now();
        let Limits { max_calls, max_request_size, .. } = self.limits;
        let call = self.calls.clone().try_acquire_owned().map_err(|_| {
            let setting = "--max-calls (CLEW_MAX_CALLS)";
            status::server_full(format!(
                "the server is at its limit of {max_calls} calls at once; {setting} raises it"
            ))
        })?;
        let mut message = Vec::new();
        read_to(PREFIX, &mut body, &mut message).await?;
        let size = u32::from_be_bytes([message[1], message[2], message[3], message[4]]) as usize;
        let (limit, setting) =
            (ByteSize(max_request_size as u64), "--max-request-size (CLEW_MAX_REQUEST_SIZE)");
        if size > max_request_size {
            let message = format!(
                "the request takes {size} bytes, over the limit of {limit}; {setting} raises it"
            );
            return Err(status::error(Code::ResourceExhausted, "REQUEST_TOO_LARGE", message));
        }
        let share = size.saturating_sub(SMALL_REQUEST) / 1024;
        let bytes = self.kibibytes.clone().try_acquire_many_owned(share as u32).map_err(|_| {
            status::server_full(format!(
                "the requests in progress are at their limit of {LARGEST_REQUESTS_AT_ONCE} times {limit}; {setting} raises it"
            ))
        })?;
        read_to(PREFIX + size, &mut body, &mut message).await?;
        message.truncate(PREFIX + size);
        Ok((Ticket { arrived, _permits: Arc::new([call, bytes]) }, message.into()))
    }
}

async fn read_to(length: usize, body: &mut Body, message: &mut Vec<u8>) -> Result<(), Status> {
    while message.len() < length {
        let Some(Ok(frame)) = body.frame().await else {
            return Err(status::error(
                Code::InvalidArgument,
                "INVALID_REQUEST",
                "the request was cut short",
            ));
        };
        message.extend_from_slice(&frame.into_data().unwrap_or_default());
    }
    Ok(())
}

pub async fn admit(
    State(admission): State<Arc<Admission>>,
    request: Request,
    next: Next,
) -> Response {
    let (mut head, body) = request.into_parts();
    let received = tokio::time::timeout(UPLOAD_TIME_LIMIT, admission.receive(body)).await;
    let too_slow = |_| {
        status::error(
            Code::DeadlineExceeded,
            "DEADLINE_EXCEEDED",
            "the request took over a minute to arrive",
        )
    };
    match received.map_err(too_slow).flatten() {
        Ok((ticket, message)) => {
            head.extensions.insert(ticket);
            next.run(Request::from_parts(head, message.into())).await
        }
        Err(status) => refuse(status, &admission.metrics),
    }
}

pub fn refuse(status: Status, metrics: &Metrics) -> Response {
    let reason = status::reason(&status);
    tracing::warn!(reason, "call refused");
    metrics.refused.get_or_create(&vec![("reason", reason)]).inc();
    status.into_http()
}
