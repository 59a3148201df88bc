use std::time::Duration;

use clew_tests::*;
use serde_json::{Value, json};
use solver_proto::v1::*;
use tokio_stream::StreamExt;
use tonic::{Code, Request, Status};
use tonic_types::StatusExt;

pub fn request(problem: Value, goal: Goal) -> SolveRequest {
    let problem = Some(serde_json::from_str(&problem.to_string()).unwrap());
    SolveRequest { problem, goal: goal.into(), ..SolveRequest::default() }
}

pub fn queens(n: u32, goal: Goal) -> SolveRequest {
    request(json!({"queens": {"n": n}}), goal)
}

pub async fn solve(server: &Server, request: SolveRequest) -> Result<Vec<SolveResponse>, Status> {
    server.client().await.solve(request).await?.into_inner().collect().await
}

pub fn reason(status: &Status) -> (Code, String) {
    (status.code(), status.get_details_error_info().unwrap().reason)
}

fn solutions(responses: &[SolveResponse]) -> Vec<Solution> {
    responses.iter().flat_map(|response| response.solutions.clone()).collect()
}

#[tokio::test]
async fn every_response_has_a_cursor_that_leaves_exactly_the_rest() {
    let server = Server::start("");
    let responses = solve(&server, queens(8, Goal::Unspecified)).await.unwrap();
    let (last, earlier) = responses.split_last().unwrap();
    assert!(
        earlier.iter().all(|it| it.solutions.len() <= 1 && it.outcome() == Outcome::Unspecified)
    );
    let progress = last.progress.as_ref().unwrap();
    assert_eq!(
        (last.outcome(), &*progress.count, progress.fraction),
        (Outcome::Complete, "92", 1.0)
    );
    for (index, response) in responses.iter().enumerate().step_by(4) {
        let rest = SolveRequest { cursor: response.cursor.clone(), ..queens(8, Goal::All) };
        assert_eq!(
            solutions(&solve(&server, rest).await.unwrap()),
            solutions(&responses[index + 1..])
        );
    }
}

#[tokio::test]
async fn batches_limits_and_omitted_cursors_are_honoured() {
    let server = Server::start("");
    let request =
        SolveRequest { max_batch: 7, limit: 30, omit_cursors: true, ..queens(8, Goal::All) };
    let responses = solve(&server, request).await.unwrap();
    let (last, earlier) = responses.split_last().unwrap();
    assert_eq!(earlier.iter().map(|it| it.solutions.len()).max(), Some(7));
    assert!(earlier.iter().all(|it| it.cursor.is_empty()) && !last.cursor.is_empty());
    assert_eq!((solutions(&responses).len(), last.outcome()), (30, Outcome::LimitReached));
}

#[tokio::test]
async fn a_silent_search_sends_progress_and_ends_at_its_time_limit() {
    let time_limit = Some(Duration::from_millis(1500).try_into().unwrap());
    let request = SolveRequest { time_limit, threads: 1, ..queens(22, Goal::Count) };
    let responses = solve(&Server::start(""), request).await.unwrap();
    assert!(
        responses.len() > 1
            && responses.iter().all(|it| it.progress.is_some() && !it.cursor.is_empty())
    );
    assert_eq!(responses.last().unwrap().outcome(), Outcome::TimeLimit);
}

#[tokio::test]
async fn the_grpc_deadline_ends_a_stream_that_has_begun() {
    let mut request = Request::new(queens(30, Goal::Count));
    request.set_timeout(Duration::from_millis(500));
    let server = Server::start("");
    let stream = server.client().await.solve(request).await.unwrap().into_inner();
    assert_eq!(
        stream.collect::<Result<Vec<_>, _>>().await.unwrap_err().code(),
        Code::DeadlineExceeded
    );
}

#[tokio::test]
async fn better_than_and_the_bound_are_decimals() {
    let (server, items) = (
        Server::start(""),
        json!([{"weight": "2", "value": "1.50"}, {"weight": "3", "value": "2"}]),
    );
    let best = request(json!({"knapsack": {"items": items, "capacity": "4"}}), Goal::Unspecified);
    for (rival, sent, known) in [("1.99", 1, "2.00"), ("2", 0, "")] {
        let responses = solve(&server, SolveRequest { better_than: rival.into(), ..best.clone() })
            .await
            .unwrap();
        let progress = responses.last().unwrap().progress.clone().unwrap();
        assert_eq!(
            (solutions(&responses).len(), &*progress.best, &*progress.bound),
            (sent, known, "2.00")
        );
    }
}

#[tokio::test]
async fn bad_input_names_its_field_and_is_never_logged() {
    let (server, eight) = (Server::start("--log debug"), queens(8, Goal::All));
    let items = json!([{"weight": "1"}, {"weight": "secret".repeat(9999)}]);
    let negative = Some(prost_types::Duration { seconds: -1, nanos: 0 });
    let cases = [
        (
            request(json!({"knapsack": {"items": items, "capacity": "1"}}), Goal::All),
            "problem.knapsack.items[1].weight",
            "INVALID_PROBLEM",
        ),
        (queens(1 << 30, Goal::All), "problem.queens.n", "INVALID_PROBLEM"),
        (SolveRequest::default(), "problem", "INVALID_REQUEST"),
        (queens(8, Goal::Best), "goal", "NO_OBJECTIVE"),
        (SolveRequest { goal: 99, ..eight.clone() }, "goal", "INVALID_REQUEST"),
        (SolveRequest { cursor: "clew1.x".into(), ..eight.clone() }, "cursor", "CURSOR_DAMAGED"),
        (
            SolveRequest { better_than: "1".into(), ..eight.clone() },
            "better_than",
            "INVALID_REQUEST",
        ),
        (SolveRequest { time_limit: negative, ..eight }, "time_limit", "INVALID_REQUEST"),
    ];
    for (request, field, expected) in cases {
        let status = solve(&server, request).await.unwrap_err();
        assert_eq!(reason(&status), (Code::InvalidArgument, expected.into()));
        assert_eq!(status.get_details_bad_request().unwrap().field_violations[0].field, field);
        assert!(status.details().len() < 1000);
    }
    assert_eq!(server.logged("ending", "INVALID_PROBLEM")["span"]["kind"], "knapsack");
    assert!(!server.log().contains("secret"));
}

#[tokio::test]
async fn a_split_has_exactly_its_parts_and_their_counts_add_up() {
    let server = Server::start("");
    let split = async |SolveRequest { problem, goal, .. }, parts| {
        let request = SplitRequest { problem, goal, parts, cursor: String::new() };
        server.client().await.split(request).await.map(|response| response.into_inner().cursors)
    };
    let mut total = 0;
    for cursor in split(queens(10, Goal::Count), 7).await.unwrap() {
        let responses =
            solve(&server, SolveRequest { cursor, ..queens(10, Goal::Count) }).await.unwrap();
        total += responses.last().unwrap().progress.as_ref().unwrap().count.parse::<u32>().unwrap();
    }
    assert_eq!(total, 724);
    assert_eq!(split(queens(20, Goal::Count), 10_000).await.unwrap().len(), 10_000);
    assert_eq!(
        split(queens(8, Goal::All), 10_001).await.unwrap_err().code(),
        Code::InvalidArgument
    );
    let ties = request(json!({"knapsack": {"capacity": "1"}}), Goal::AllBest);
    assert_eq!(split(ties, 2).await.unwrap_err().code(), Code::FailedPrecondition);
}

#[tokio::test]
async fn a_paused_reader_of_tiny_messages_is_not_cut_off() {
    let server = Server::start("");
    let endpoint =
        tonic::transport::Channel::from_shared(format!("http://{}", server.address)).unwrap();
    let channel = endpoint.initial_stream_window_size(128 << 10).connect().await.unwrap();
    let request = SolveRequest { omit_cursors: true, ..queens(12, Goal::All) };
    let stream =
        solver_service_client::SolverServiceClient::new(channel).solve(request).await.unwrap();
    tokio::time::sleep(Duration::from_secs(1)).await;
    let responses: Result<Vec<_>, _> = stream.into_inner().collect().await;
    assert_eq!(solutions(&responses.unwrap()).len(), 14_200);
}

#[tokio::test]
async fn packed_solutions_stand_for_the_named_ones_and_have_the_same_cursors() {
    let server = Server::start("");
    let variables = json!([
        {"name": "os", "labels": ["linux", "macos"]},
        {"name": "jobs", "integers": [-3]},
        {"name": "lto", "boolean": true},
    ]);
    let named = request(json!({"model": {"variables": variables}}), Goal::All);
    let packed = SolveRequest { allow_packed: true, ..named.clone() };
    let named = solve(&server, named).await.unwrap();
    let responses = solve(&server, packed.clone()).await.unwrap();
    assert!(named.iter().all(|it| it.packed.is_empty() && it.legend.is_none()));
    assert!(responses.iter().map(|it| &it.cursor).eq(named.iter().map(|it| &it.cursor)));
    assert!(solutions(&responses).is_empty());
    let mut rows =
        Vec::from_iter(responses.iter().flat_map(|it| &it.packed).map(|it| &it.numbers[..]));
    rows.sort();
    assert_eq!(rows, [[0, -3, 0], [0, -3, 1], [1, -3, 0], [1, -3, 1]]);
    assert_eq!(responses.iter().filter(|it| it.legend.is_some()).count(), 1);
    let legend = responses[0].legend.as_ref().unwrap();
    assert_eq!(legend.label_lists[0].labels, ["linux", "macos"]);

    let rest = SolveRequest { cursor: responses[1].cursor.clone(), ..packed };
    assert_eq!(solve(&server, rest).await.unwrap()[0].legend.as_ref(), Some(legend));
}

#[tokio::test]
async fn a_model_whose_legend_is_too_large_is_sent_with_its_names() {
    let labels = Vec::from_iter((0..30).map(|label| label.to_string().repeat(100_000)));
    let model = json!({"model": {"variables": [{"name": "x", "labels": labels}]}});
    let request = SolveRequest { allow_packed: true, ..request(model, Goal::All) };
    assert_eq!(solutions(&solve(&Server::start(""), request).await.unwrap()).len(), 30);
}
