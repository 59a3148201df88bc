//! Receives a call's request, or turns the call away if there is no room for it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, HttpBody};
use axum::http::HeaderMap;
use bytesize::ByteSize;
use http_body_util::BodyExt;
use solver_core::{Footprint, Memory};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::{Code, Status};

use crate::grpc::Encoding;
use crate::request::{Received, charged_bytes};
use crate::{Limits, grpc, status};

/// A flag for compression and a length come before each gRPC message.
const PREFIX: usize = 5;
/// What a request has beyond this size counts against a limit that all requests share.
const SMALL_REQUEST: usize = 64 << 10;
/// That shared limit, as a multiple of the largest request allowed.
const LARGEST_REQUESTS_AT_ONCE: usize = 8;
const UPLOAD_TIME_LIMIT: Duration = Duration::from_secs(60);

pub struct Admission {
    limits: Limits,
    calls: Arc<Semaphore>,
    kibibytes: Arc<Semaphore>,
    memory: Memory,
}

/// A call's place on the server. The call keeps it until it ends.
pub struct Ticket {
    /// Time limits count from here, since a large request takes a while to arrive and to decode.
    pub arrived: Instant,
    /// The call's budget, which draws on the server's.
    pub memory: Memory,
    _permits: [OwnedSemaphorePermit; 2],
}

impl Admission {
    pub fn new(limits: Limits) -> Self {
        let semaphore = |size: usize| Arc::new(Semaphore::new(size.min(Semaphore::MAX_PERMITS)));
        Self {
            calls: semaphore(limits.max_calls as usize),
            kibibytes: semaphore(limits.max_request_size / 1024 * LARGEST_REQUESTS_AT_ONCE),
            memory: Memory::new(limits.max_total_memory),
            limits,
        }
    }

    /// Reads the request's one message, if there is room for it and it arrives in time.
    pub async fn admit(
        &self,
        headers: &HeaderMap,
        mut body: Body,
    ) -> Result<(Ticket, Received), Status> {
        in_time(self.receive(&mut body, grpc::declared_encoding(headers)?)).await
    }

    /// The same for a body that is not framed, and whose size may be known only at its end.
    pub async fn admit_unframed(&self, body: &mut Body) -> Result<(Ticket, Bytes), Status> {
        in_time(self.receive_unframed(body)).await
    }

    async fn receive_unframed(&self, body: &mut Body) -> Result<(Ticket, Bytes), Status> {
        let arrived = Instant::now();
        let call_permit = self.room_for_call()?;
        let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        let mut size_permit = self.room_for_request(announced)?;
        let memory = self.memory.part(self.limits.max_memory);
        let mut upload = Upload { body, bytes: Vec::new(), footprint: Footprint::new(&memory) };
        while upload.read_more().await? {
            if upload.bytes.len() > announced {
                drop(size_permit);
                size_permit = self.room_for_request(upload.bytes.len())?;
            }
        }
        let ticket = Ticket { arrived, memory, _permits: [call_permit, size_permit] };
        Ok((ticket, charged_bytes(upload.bytes, upload.footprint)))
    }

    async fn receive(
        &self,
        body: &mut Body,
        encoding: Encoding,
    ) -> Result<(Ticket, Received), Status> {
        let arrived = Instant::now();
        let call_permit = self.room_for_call()?;
        let memory = self.memory.part(self.limits.max_memory);
        let mut upload = Upload { body, bytes: Vec::new(), footprint: Footprint::new(&memory) };
        upload.read_to(PREFIX).await?;
        let [flag, size @ ..] = *upload.bytes.first_chunk::<PREFIX>().expect("it has been read");
        let size = u32::from_be_bytes(size) as usize;
        let size_permit = self.room_for_request(size)?;
        let is_compressed = match flag {
            0 => false,
            1 if encoding == Encoding::Gzip => true,
            _ => return Err(status::malformed("its compression flag does not suit grpc-encoding")),
        };
        upload.read_to(PREFIX + size).await?;
        let bytes = charged_bytes(upload.bytes, upload.footprint).slice(PREFIX..PREFIX + size);
        let ticket = Ticket { arrived, memory, _permits: [call_permit, size_permit] };
        Ok((ticket, Received { bytes, is_compressed }))
    }

    fn room_for_call(&self) -> Result<OwnedSemaphorePermit, Status> {
        self.calls.clone().try_acquire_owned().map_err(|_| {
            status::server_full(format!(
                "the server is at its limit of {} calls at once; --max-calls (CLEW_MAX_CALLS) raises it",
                self.limits.max_calls
            ))
        })
    }

    fn room_for_request(&self, size: usize) -> Result<OwnedSemaphorePermit, Status> {
        let limit = self.limits.max_request_size;
        if size > limit {
            return Err(status::request_too_large(&format!("takes {size} bytes,"), limit));
        }
        let share = size.saturating_sub(SMALL_REQUEST) / 1024;
        self.kibibytes.clone().try_acquire_many_owned(share as u32).map_err(|_| {
            status::server_full(format!(
                "the requests in progress are at their limit of {LARGEST_REQUESTS_AT_ONCE} times {}; {}",
                ByteSize(limit as u64),
                status::RAISE_REQUEST_SIZE
            ))
        })
    }
}

async fn in_time<T>(receiving: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
    tokio::time::timeout(UPLOAD_TIME_LIMIT, receiving).await.map_err(|_| {
        let message = "the request took over a minute to arrive";
        status::error(Code::DeadlineExceeded, "DEADLINE_EXCEEDED", message)
    })?
}

fn cut_short() -> Status {
    status::error(Code::InvalidArgument, "INVALID_REQUEST", "the request was cut short")
}

/// A request that is arriving.
struct Upload<'a> {
    body: &'a mut Body,
    bytes: Vec<u8>,
    footprint: Footprint,
}

impl Upload<'_> {
    async fn read_to(&mut self, length: usize) -> Result<(), Status> {
        // Room that is not yet written to takes no memory, so bytes are charged as they come. A
        // caller then cannot use up the budget by only announcing large requests.
        self.bytes.reserve_exact(length.saturating_sub(self.bytes.len()));
        while self.bytes.len() < length {
            if !self.read_more().await? {
                return Err(cut_short());
            }
        }
        Ok(())
    }

    /// Returns false at the end of the body.
    async fn read_more(&mut self) -> Result<bool, Status> {
        let Some(frame) = self.body.frame().await else { return Ok(false) };
        let data = frame.map_err(|_| cut_short())?.into_data().unwrap_or_default();
        self.footprint.add(data.len()).map_err(status::from_engine)?;
        self.bytes.extend_from_slice(&data);
        Ok(true)
    }
}
