//! Arbitrary requests and altered cursors: each gets an outcome or a refusal, and none a panic.

use std::time::Duration;

use axum::serve::Listener as _;
use fastrand::Rng;
use prost::Message;
use solver_core::Memory;
use solver_proto::v1::solver_service_client::SolverServiceClient;
use solver_proto::v1::*;
use tokio_stream::StreamExt;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic::{Code, Status};
use tonic_types::StatusExt;

use crate::listener::Listener;
use crate::{Limits, Solver};

fn solver() -> Solver {
    Solver::new(Limits::embedded().unwrap(), CancellationToken::new())
}

/// Problems of every kind, in which `#` stands for an integer and `$` for a decimal.
const TEMPLATES: &[&str] = &[
    r#"{"queens": {"n": #, "placed": [{"row": #, "column": #}], "blocked": [{"row": #}]}}"#,
    r#"{"queens": {"n": #}}"#,
    r#"{"permutations": {"items": ["$", "$", "$", "$"], "size": #}}"#,
    r#"{"combinations": {"items": ["$", "$", "$"], "minSize": #, "maxSize": #}}"#,
    r#"{"knapsack": {"items": [{"weight": "$", "value": "$"}, {"weight": "$"}], "capacity": "$", "minValue": "$"}}"#,
    r#"{"subsetSum": {"entries": [{"amount": "$"}, {"amount": "$"}, {"amount": "$"}], "target": "$", "tolerance": "$"}}"#,
    r#"{"subsetSum": {"entries": [{"amount": "$"}, {"amount": "$"}], "target": "$", "minSize": #, "maxSize": #}}"#,
    r#"{"exactCover": {"primary": ["1", "2"], "secondary": ["3"], "options": [{"items": ["$"]}, {"items": ["1"], "colors": {"3": "$"}}]}}"#,
    r#"{"flatzinc": {"source": "var $..$: x; var int: y; constraint int_lin_eq([$, -1], [x, y], $); constraint int_pow(x, $, y); solve maximize y;"}}"#,
    r#"{"model": {"variables": [{"name": "x", "range": {"min": "-$", "max": "$"}}], "rules": [{"require": "x * $ % ($ - x) < [$, x][x]"}], "minimize": "x"}}"#,
    r#"{"model": {"variables": [{"name": "x", "range": {"max": "$"}}], "rules": [{"require": "no_overlap([x, $, -x], [$, x, $]) != cumulative([x, $], [$, x], [x, $], $)"}]}}"#,
    r#"{"wildcard": {"pattern": "*[$-]?*", "texts": ["$", "$"], "glob": true, "everyWay": true}}"#,
];

fn decimal(random: &mut Rng) -> String {
    let odd = [
        "",
        "-0",
        "1e3",
        "-2.5",
        "0.0000000000000000000000000001",
        "1152921504606846975",
        "-1152921504606846975",
        "79228162514264337593543950335",
    ];
    if random.u8(..4) == 0 {
        odd[random.usize(..odd.len())].into()
    } else {
        random.u8(..9).to_string()
    }
}

pub fn arbitrary_request(random: &mut Rng) -> SolveRequest {
    let template = TEMPLATES[random.usize(..TEMPLATES.len())];
    let fill = |character| match character {
        '#' if random.u8(..8) == 0 => {
            [31, 32, 33, 64, 20_000, u32::MAX][random.usize(..6)].to_string()
        }
        '#' => random.u8(..9).to_string(),
        '$' => decimal(random),
        other => other.to_string(),
    };
    let problem: String = template.chars().map(fill).collect();
    let goal = random.i32(0..8);
    let has_how_many = goal == i32::from(Goal::Sample) || random.u8(..16) == 0;
    SolveRequest {
        problem: serde_json::from_str(&problem).ok(),
        goal,
        how_many: if has_how_many { [0, 3, u64::MAX][random.usize(..3)] } else { 0 },
        limit: [1, 5, u64::MAX][random.usize(..3)],
        threads: [0, 2, u32::MAX][random.usize(..3)],
        max_batch: [0, u32::MAX][random.usize(..2)],
        better_than: if random.u8(..8) == 0 { decimal(random) } else { String::new() },
        seed: random.u64(..),
        allow_packed: random.bool(),
        ..SolveRequest::default()
    }
}

/// The last cursor, or `None` if the request was refused.
async fn last_cursor(service: &Routes, mut request: SolveRequest) -> Option<String> {
    request.time_limit = Duration::from_millis(5).try_into().ok();
    let mut client = SolverServiceClient::new(service.clone());
    let call = async { client.solve(request.clone()).await?.into_inner().collect().await };
    let responses: Result<Vec<SolveResponse>, Status> = call.await;
    match responses.map(|mut responses| responses.pop().unwrap()) {
        Ok(last) => {
            assert!(last.outcome() != Outcome::Unspecified && !last.cursor.is_empty());
            Some(last.cursor)
        }
        Err(status) => {
            assert_eq!(status.code(), Code::InvalidArgument, "{status:?} for {request:?}");
            None
        }
    }
}

#[tokio::test]
async fn arbitrary_requests_and_altered_cursors_are_answered_or_refused() {
    let service = solver().into_service();
    let mut answered = 0;
    for seed in 0..2500 {
        let random = &mut Rng::with_seed(seed);
        let mut request = arbitrary_request(random);
        let Some(cursor) = last_cursor(&service, request.clone()).await else { continue };
        answered += 1;
        request.cursor = cursor;
        assert!(last_cursor(&service, request.clone()).await.is_some(), "{request:?}");
        let mut bytes = request.encode_to_vec();
        for _ in 0..4 {
            let at = random.usize(..bytes.len());
            bytes[at] ^= 1 << random.u8(..7);
            if let Ok(altered) = SolveRequest::decode(&bytes[..]) {
                last_cursor(&service, altered).await;
            }
        }
    }
    assert!(answered > 300, "only {answered} requests were valid");
}

#[tokio::test]
async fn a_panic_is_internal_for_that_call_alone() {
    let solver = solver();
    let memory = Memory::unlimited();
    let failure: Result<(), _> =
        solver.compute(&memory, |_| async { panic!("as the test asked") }).await;
    assert_eq!(failure.unwrap_err().code(), Code::Internal);
    assert!(solver.compute(&memory, |_| async { Ok(()) }).await.is_ok());
}

#[tokio::test]
async fn a_call_that_is_being_prepared_sends_progress_and_its_own_cursor() {
    let mut limits = Limits::embedded().unwrap();
    limits.compute_threads = 1.try_into().ok();
    let solver = Solver::new(limits, CancellationToken::new());
    // Nothing can be prepared until the pool's one thread is released.
    let (release, released) = std::sync::mpsc::channel::<()>();
    let (occupy, occupied) = tokio::sync::oneshot::channel();
    tokio::spawn(solver.compute(&Memory::unlimited(), |_| async move {
        occupy.send(()).unwrap();
        Ok(released.recv())
    }));
    occupied.await.unwrap();

    let client = SolverServiceClient::new(solver.into_service());
    let first_response = async |mut request: SolveRequest| {
        request.problem = serde_json::from_str(r#"{"queens": {"n": 6}}"#).ok();
        let mut stream = client.clone().solve(request).await.unwrap().into_inner();
        let first = stream.message().await.unwrap().unwrap();
        assert!(first.progress.is_some() && first.outcome() == Outcome::Unspecified);
        (first.cursor, stream)
    };
    let calls = async {
        tokio::join!(
            first_response(SolveRequest::default()),
            first_response(SolveRequest { cursor: "mine".into(), ..Default::default() }),
            first_response(SolveRequest { omit_cursors: true, ..Default::default() })
        )
    };
    let (fresh, mut resumed, terse) =
        tokio::time::timeout(Duration::from_secs(60), calls).await.unwrap();
    assert_eq!([&fresh.0, &resumed.0, &terse.0], [solver_core::START_CURSOR, "mine", ""]);
    assert_eq!(resumed.1.message().await.unwrap().unwrap().cursor, "mine");

    drop(release);
    let rest: Vec<_> = fresh.1.collect::<Result<_, _>>().await.unwrap();
    assert_eq!(rest.iter().map(|response| response.solutions.len()).sum::<usize>(), 4);
    let refusal = resumed.1.collect::<Result<Vec<_>, _>>().await.unwrap_err();
    assert_eq!(refusal.code(), Code::InvalidArgument);
}

#[test]
fn the_default_address_is_loopback_and_only_an_open_wider_one_is_warned_of() {
    let settings = |flags: &[&str]| {
        <crate::Settings as clap::Parser>::parse_from([&["clew-server"], flags].concat())
    };
    assert_eq!(settings(&[]).listen.to_string(), "127.0.0.1:50051");
    assert!(!settings(&[]).is_exposed(None));
    let wide = settings(&["--listen", "0.0.0.0:1"]);
    assert!(wide.is_exposed(None) && !wide.is_exposed(Some("secret")));
}

#[tokio::test]
async fn accepted_connections_send_without_delay() {
    let mut listener = Listener::bind(([127, 0, 0, 1], 0).into()).await.unwrap();
    let _client = tokio::net::TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    assert!(listener.accept().await.0.nodelay().unwrap());
}

#[test]
fn an_assumed_range_names_its_variable() {
    let status = crate::status::from_engine(solver_core::Error::RangeAssumed("x".into()));
    assert_eq!(status.code(), Code::OutOfRange);
    assert_eq!(status.get_details_error_info().unwrap().metadata["variable"], "x");
}
