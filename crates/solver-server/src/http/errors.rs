//! An error as a `google.rpc.Status` in JSON, under the HTTP status that gRPC maps its code to.

use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tonic::{Code, Status};
use tonic_types::StatusExt;

pub fn respond(status: &Status) -> Response {
    let retry = status.get_details_retry_info().map(|_| [(RETRY_AFTER, "1")]);
    let challenge =
        (status.code() == Code::Unauthenticated).then_some([(WWW_AUTHENTICATE, "Bearer")]);
    let body = format!("{}\n", to_json(status));
    (http_status(status.code()), retry, challenge, [(CONTENT_TYPE, "application/json")], body)
        .into_response()
}

pub fn to_json(status: &Status) -> Value {
    let type_url = |name| format!("type.googleapis.com/google.rpc.{name}");
    let info = status.get_details_error_info().map(|info| {
        json!({"@type": type_url("ErrorInfo"), "reason": info.reason, "domain": info.domain, "metadata": info.metadata})
    });
    let fields = status.get_details_bad_request().map(|request| {
        let violations = request.field_violations.iter();
        let violations =
            violations.map(|it| json!({"field": it.field, "description": it.description}));
        json!({"@type": type_url("BadRequest"), "fieldViolations": Vec::from_iter(violations)})
    });
    let retry = status.get_details_retry_info().and_then(|info| info.retry_delay).map(|delay| {
        json!({"@type": type_url("RetryInfo"), "retryDelay": format!("{}s", delay.as_secs_f64())})
    });
    let details = Vec::from_iter([info, fields, retry].into_iter().flatten());
    json!({"code": status.code() as i32, "message": status.message(), "details": details})
}

/// As `google/rpc/code.proto` has it.
fn http_status(code: Code) -> StatusCode {
    match code {
        Code::Ok => StatusCode::OK,
        Code::Cancelled => StatusCode::from_u16(499).expect("it has three digits"),
        Code::InvalidArgument | Code::FailedPrecondition | Code::OutOfRange => {
            StatusCode::BAD_REQUEST
        }
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::PermissionDenied => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::AlreadyExists | Code::Aborted => StatusCode::CONFLICT,
        Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
        Code::Unknown | Code::Internal | Code::DataLoss => StatusCode::INTERNAL_SERVER_ERROR,
        Code::Unimplemented => StatusCode::NOT_IMPLEMENTED,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        Code::DeadlineExceeded => StatusCode::GATEWAY_TIMEOUT,
    }
}
