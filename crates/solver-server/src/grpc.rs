//! gRPC over HTTP/2, for messages that the service encodes and decodes itself.

use std::pin::Pin;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{CONNECTION, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Version};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use prost::Message;
use prost::bytes::BufMut;
use tokio_stream::Stream;
use tonic::codec::{EncodeBody, EncodeBuf, Encoder};
use tonic::metadata::GRPC_CONTENT_TYPE;
use tonic::{Code, Status};

use crate::metrics::Metrics;
use crate::status;

const ACCEPTED_ENCODINGS: HeaderValue = HeaderValue::from_static("gzip,identity");

/// A call's responses, each of them encoded.
pub type Responses = Pin<Box<dyn Stream<Item = Result<Vec<u8>, Status>> + Send>>;

/// The responses of a call that has only one.
pub fn single(response: impl Message) -> Responses {
    single_encoded(response.encode_to_vec())
}

pub fn single_encoded(response: Vec<u8>) -> Responses {
    Box::pin(tokio_stream::once(Ok(response)))
}

/// Sends the responses, or an error in place of the headers.
pub fn respond(responses: Result<Responses, Status>) -> Response {
    let mut response = match responses {
        Ok(responses) => {
            let body = EncodeBody::new_server(Verbatim, responses, None, Default::default(), None);
            ([(CONTENT_TYPE, GRPC_CONTENT_TYPE)], Body::new(body)).into_response()
        }
        Err(status) => status.into_http(),
    };
    response.headers_mut().insert("grpc-accept-encoding", ACCEPTED_ENCODINGS);
    response
}

struct Verbatim;

impl Encoder for Verbatim {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, message: Vec<u8>, output: &mut EncodeBuf<'_>) -> Result<(), Status> {
        output.put_slice(&message);
        Ok(())
    }
}

/// How a call's message may be compressed.
#[derive(PartialEq, Eq)]
pub enum Encoding {
    Identity,
    Gzip,
}

pub fn declared_encoding(headers: &HeaderMap) -> Result<Encoding, Status> {
    match headers.get("grpc-encoding").map(HeaderValue::as_bytes) {
        None | Some(b"identity") => Ok(Encoding::Identity),
        Some(b"gzip") => Ok(Encoding::Gzip),
        Some(_) => {
            let message = "the request's grpc-encoding is not supported; use gzip, or none";
            Err(status::error(Code::Unimplemented, "UNSUPPORTED_ENCODING", message))
        }
    }
}

/// Answers whatever is not gRPC in plain HTTP, since its sender would take a gRPC error, which
/// comes with status 200, for a success.
pub async fn require_grpc(
    State(metrics): State<Metrics>,
    request: Request,
    next: Next,
) -> Response {
    const EXPLANATION: &str = "This is a gRPC server. It takes protobuf over HTTP/2, with \
        `content-type: application/grpc`. To send JSON, use grpcurl or the port of --http-listen.\n";
    let is_http2 = request.version() == Version::HTTP_2;
    let code = match is_grpc_with_protobuf(request.headers()) {
        true if is_http2 => return next.run(request).await,
        true => StatusCode::HTTP_VERSION_NOT_SUPPORTED,
        false => StatusCode::UNSUPPORTED_MEDIA_TYPE,
    };
    metrics.record_refusal("NOT_GRPC".into());
    discard(request.into_body()).await;
    // Keepalive pings watch over HTTP/2 connections only, so no other may stay open.
    (code, (!is_http2).then_some([(CONNECTION, "close")]), EXPLANATION).into_response()
}

/// Answering before the body has come resets the stream, and some clients then drop the answer.
pub async fn discard(mut body: Body) {
    let reading = async { while let Some(Ok(_)) = body.frame().await {} };
    let _ = tokio::time::timeout(std::time::Duration::from_secs(1), reading).await;
}

/// The content type without its parameters, in lower case.
pub fn media_type(headers: &HeaderMap) -> String {
    let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    content_type
        .and_then(|value| value.split(';').next())
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase()
}

fn is_grpc_with_protobuf(headers: &HeaderMap) -> bool {
    let known = ["application/grpc", "application/grpc+proto", "application/grpc+protobuf"];
    known.contains(&&*media_type(headers))
}
