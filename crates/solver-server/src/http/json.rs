//! `POST /v1/solve` and so on: a request in protobuf's JSON, and one response to a line.

use std::convert::Infallible;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, post};
use futures_util::{StreamExt, stream};
use prost::Message;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use solver_core::{Error, Footprint};
use solver_proto::v1::solver_service_server::SERVICE_NAME;
use solver_proto::v1::*;
use tonic::client::Grpc;
use tonic::metadata::MetadataMap;
use tonic::{Code, Status};
use tonic_prost::ProstCodec;

use super::{Gateway, errors};
use crate::auth::check_token;
use crate::service::Method;
use crate::{grpc, status};

const ONE_RESPONSE: &str = "application/json";
const STREAM: &str = "application/x-ndjson";
/// The most that a value takes once it is read, besides its text.
const BYTES_PER_VALUE: usize = 160;

pub fn routes(gateway: Gateway) -> Router {
    let add = |router: Router<Gateway>, method: Method| {
        let handler = match method {
            Method::Solve => route::<SolveRequest, SolveResponse>(method, STREAM),
            Method::Split => route::<SplitRequest, SplitResponse>(method, ONE_RESPONSE),
            Method::Explain => route::<ExplainRequest, ExplainResponse>(method, ONE_RESPONSE),
            Method::Values => route::<ValuesRequest, ValuesResponse>(method, ONE_RESPONSE),
            Method::Suite => route::<SuiteRequest, SuiteResponse>(method, STREAM),
            Method::Reconcile => route::<ReconcileRequest, ReconcileResponse>(method, ONE_RESPONSE),
            Method::Trace => route::<TraceRequest, TraceResponse>(method, STREAM),
        };
        router.route(&format!("/v1/{}", method.name().to_lowercase()), handler)
    };
    Method::ALL.into_iter().fold(Router::new(), add).with_state(gateway)
}

fn route<In, Out>(method: Method, content_type: &'static str) -> MethodRouter<Gateway>
where
    In: Message + DeserializeOwned + 'static,
    Out: Message + Default + Serialize + 'static,
{
    post(move |State(gateway): State<Gateway>, request: Request| async move {
        match call::<In, Out>(gateway, method, request).await {
            Ok(lines) => ([(CONTENT_TYPE, content_type)], lines).into_response(),
            Err(status) => errors::respond(&status),
        }
    })
}

/// Dropping the future or the body, as a client that hangs up does, ends the call.
async fn call<In, Out>(gateway: Gateway, method: Method, request: Request) -> Result<Body, Status>
where
    In: Message + DeserializeOwned + 'static,
    Out: Message + Default + Serialize + 'static,
{
    let (mut head, mut body) = request.into_parts();
    let message: In = match read(&gateway, &head.headers, &mut body).await {
        Ok(message) => message,
        Err(status) => {
            gateway.metrics.record_refusal(status::reason(&status));
            grpc::discard(body).await;
            return Err(status);
        }
    };
    let passed_on = [AUTHORIZATION.as_str(), "grpc-timeout"].into_iter();
    let passed_on =
        passed_on.filter_map(|name| Some((name.parse().ok()?, head.headers.remove(name)?)));
    let metadata = MetadataMap::from_headers(passed_on.collect());
    let request = tonic::Request::from_parts(metadata, head.extensions, message);

    let mut client = Grpc::new(gateway.backend).max_decoding_message_size(usize::MAX);
    client.ready().await?;
    let path = format!("/{SERVICE_NAME}/{}", method.name()).parse().expect("it is a valid path");
    let call = client.server_streaming(request, path, ProstCodec::<In, Out>::default());
    let mut responses = call.await?.into_inner();
    // Until the first response, an error can still have its HTTP status.
    let first = responses.message().await?;
    let lines = stream::iter(first.map(Ok)).chain(responses).map(|response| match response {
        Ok(response) => line(&response),
        Err(status) => line(&json!({"error": errors::to_json(&status)})),
    });
    Ok(Body::from_stream(lines.map(Ok::<_, Infallible>)))
}

async fn read<In: DeserializeOwned + Send + 'static>(
    gateway: &Gateway,
    headers: &HeaderMap,
    body: &mut Body,
) -> Result<In, Status> {
    if let Some(token) = &gateway.token {
        check_token(token, headers)?;
    }
    let (ticket, text) = gateway.admission.admit_unframed(body).await?;
    // Reading JSON cannot pause, so it gets a thread that no other call waits for.
    let reading = tokio::task::spawn_blocking(move || {
        let values = text.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
        let mut footprint = Footprint::new(&ticket.memory);
        footprint
            .grow_to(2 * text.len() + BYTES_PER_VALUE * values)
            .map_err(status::from_engine)?;
        parse(&text)
    });
    reading.await.map_err(|_| status::from_engine(Error::Panicked))?
}

fn parse<In: DeserializeOwned>(text: &[u8]) -> Result<In, Status> {
    let not_json = |cause| {
        status::error(
            Code::InvalidArgument,
            "INVALID_REQUEST",
            format!("the body is not valid JSON: {cause}"),
        )
    };
    let mut reader =
        serde_json::Deserializer::from_slice(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text));
    let message = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let path = error.path().to_string();
        match error.into_inner() {
            cause if cause.is_data() => status::invalid_request(&path, &in_plain_words(&cause)),
            cause => not_json(cause),
        }
    })?;
    reader.end().map_err(not_json)?;
    Ok(message)
}

/// Two of the generated code's messages speak of its own workings.
fn in_plain_words(cause: &serde_json::Error) -> String {
    let of_numbers = "data did not match any variant of untagged enum Content";
    let text = cause.to_string().replace(of_numbers, "expected a number that suits this field");
    text.replace("expected expected", "expected")
}

fn line(response: &impl Serialize) -> Vec<u8> {
    // A newer server may send a value of an enum that has no name here.
    let mut line = serde_json::to_vec(response).unwrap_or_else(|cause| {
        let status = status::error(Code::Internal, "INTERNAL", cause.to_string());
        json!({"error": errors::to_json(&status)}).to_string().into()
    });
    line.push(b'\n');
    line
}
