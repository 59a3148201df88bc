//! The port of `--http-listen`, and that of `clew web`. `tests/interop/` adds TLS and a browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use clew_tests::*;
use prost::Message;
use serde_json::{Value, json};
use solver_proto::v1::{Goal, SolveResponse};

use crate::service::queens;

const JSON: &str = "content-type: application/json";
const SIX_QUEENS: &str = r#"{"problem": {"queens": {"n": 6}}, "goal": "GOAL_COUNT"}"#;
const ENDLESS: &str = r#"{"problem": {"queens": {"n": 30}}, "goal": "GOAL_COUNT"}"#;

struct Port(String);

struct Answer {
    status: u16,
    head: String,
    body: BufReader<TcpStream>,
}

fn start(flags: &str) -> (Server, Port) {
    let server = Server::start(&format!("--http-listen 127.0.0.1:0 {flags}"));
    let port = Port(server.logged("message", "serving HTTP")["address"].as_str().unwrap().into());
    (server, port)
}

impl Port {
    /// In HTTP/1.0 a body has no chunks, and ends with its connection.
    fn send(&self, method_and_path: &str, headers: &[&str], body: &[u8]) -> Answer {
        let mut request =
            format!("{method_and_path} HTTP/1.0\r\ncontent-length: {}\r\n", body.len());
        if !headers.iter().any(|header| header.starts_with("host:")) {
            request += &format!("host: {}\r\n", self.0);
        }
        request.extend(headers.iter().chain(&[""]).map(|header| format!("{header}\r\n")));
        let mut connection = TcpStream::connect(&self.0).unwrap();
        connection.write_all(&[request.as_bytes(), body].concat()).unwrap();
        let mut body = BufReader::new(connection);
        let mut head = String::new();
        while body.read_line(&mut head).unwrap() > "\r\n".len() {}
        Answer { status: head.split(' ').nth(1).unwrap().parse().unwrap(), head, body }
    }

    fn call(&self, method: &str, request: impl ToString) -> Answer {
        self.send(&format!("POST /v1/{method}"), &[JSON], request.to_string().as_bytes())
    }

    fn count_with(&self, headers: &[&str]) -> Answer {
        self.send("POST /v1/solve", headers, SIX_QUEENS.as_bytes())
    }
}

impl Answer {
    fn lines(self) -> Vec<Value> {
        self.body.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
    }

    #[track_caller]
    fn last(self, status: u16) -> Value {
        let actual = self.status;
        assert_eq!(actual, status, "{:?}", self.lines());
        self.lines().pop().unwrap()
    }

    #[track_caller]
    fn refusal(self, status: u16, reason: &str) -> Value {
        let error = self.last(status);
        assert_eq!(error["details"][0]["reason"], reason, "{error}");
        error
    }
}

#[test]
fn every_method_takes_and_gives_json() {
    let (_server, port) = start("");
    let problem = json!({"queens": {"n": 6}});
    let model =
        json!({"variables": [{"name": "on", "boolean": true}], "rules": [{"require": "on"}]});
    let lines = port.call("solve", json!({"problem": problem, "timeLimit": "60.5s"})).lines();
    assert_eq!(lines[0]["solutions"][0]["queens"]["columns"], json!([1, 3, 5, 0, 2, 4]));
    let rest = json!({"problem": problem, "cursor": lines[0]["cursor"]});
    assert_eq!(port.call("solve", rest).last(200)["progress"]["count"], "3");

    let payments = json!({"payments": [{"amount": "5"}], "items": [{"amount": "5"}]});
    for (method, request, pointer, expected) in [
        ("trace", json!({"problem": problem, "max_nodes": 2}), "/outcome", "OUTCOME_LIMIT_REACHED"),
        ("explain", json!({"model": model}), "/verdict", "VERDICT_SOLVABLE"),
        ("values", json!({"model": model, "count": true}), "/count", "1"),
        ("suite", json!({"model": model, "strength": 1}), "/outcome", "OUTCOME_COMPLETE"),
        ("reconcile", payments, "/matches/0/verdict", "MATCH_VERDICT_UNIQUE"),
    ] {
        let response = port.call(method, request).last(200);
        assert_eq!(response.pointer(pointer), Some(&json!(expected)), "{response}");
    }
    let split = port.call("split", json!({"problem": problem, "parts": 3})).last(200);
    assert_eq!(split["cursors"].as_array().unwrap().len(), 3);
}

#[test]
fn an_error_is_a_status_that_names_its_cause() {
    let (_server, port) = start("--max-request-size 1KiB");
    for (request, reason, says) in [
        (r#"{"problem": {"queens": {"n": 99999}}}"#, "INVALID_PROBLEM", "problem.queens.n"),
        (r#"{"problem": {"queens": {"size": 4}}}"#, "INVALID_REQUEST", "unknown field `size`"),
        (r#"{"problem": {"queens": {"n": -1}}}"#, "INVALID_REQUEST", "n: expected a number"),
        (r#"{"timeLimit": "soon"}"#, "INVALID_REQUEST", "timeLimit"),
        (r#"{"problem": "#, "INVALID_REQUEST", "not valid JSON"),
    ] {
        let error = port.call("solve", request).refusal(400, reason);
        assert!(error["code"] == 3 && error["message"].as_str().unwrap().contains(says), "{error}");
    }
    port.call("solve", " ".repeat(8 << 20)).refusal(429, "REQUEST_TOO_LARGE");
    port.call("guess", "{}").refusal(404, "NOT_FOUND");
    port.send("GET /v1/solve", &[], b"").refusal(405, "NOT_POST");
}

#[test]
fn other_sites_hosts_and_bodies_are_refused() {
    let (_server, port) = start("--http-allow-origin HTTPS://App.Example:443/");
    for origin in ["https://other.example", "http://app.example", "http://localhost:1", "null"] {
        port.count_with(&[JSON, &format!("origin: {origin}")]).refusal(403, "FOREIGN_ORIGIN");
    }
    for host in ["other.example", "127.0.0.1.other.example:80"] {
        port.count_with(&[JSON, &format!("host: {host}")]).refusal(403, "FOREIGN_HOST");
    }
    for headers in [&["content-type: text/plain"][..], &["content-type: application/grpc"], &[]] {
        port.count_with(headers).refusal(415, "UNSUPPORTED_MEDIA_TYPE");
    }
    port.count_with(&[JSON, "host: localhost:1", "origin: http://localhost:1"]).last(200);

    let origin = "origin: https://app.example";
    let preflight =
        port.send("OPTIONS /v1/solve", &[origin, "access-control-request-method: POST"], b"");
    for answer in [preflight, port.count_with(&[JSON, origin])] {
        assert_eq!(answer.status, 200);
        assert!(answer.head.contains("access-control-allow-origin: https://app.example\r\n"));
    }
    let anyone = command("clew-server", "--http-listen 127.0.0.1:0 --http-allow-origin *").spawn();
    Run::of(anyone.unwrap()).ends(2, "a scheme and one host");
}

#[test]
fn grpc_web_and_json_both_need_the_token() {
    let token = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&token, "open-sesame").unwrap();
    let (_server, port) = start(&format!("--token-file {}", token.path().display()));
    let bearer = "authorization: Bearer open-sesame";
    port.count_with(&[JSON]).refusal(401, "UNAUTHENTICATED");
    assert_eq!(port.count_with(&[JSON, bearer]).last(200)["progress"]["count"], "4");

    let message = queens(6, Goal::Count).encode_to_vec();
    let frame = [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat();
    let solve = "POST /clew.v1.SolverService/Solve";
    let grpc_web = "content-type: application/grpc-web+proto";
    assert!(port.send(solve, &[grpc_web], &frame).head.contains("grpc-status: 16"));
    let mut frames = Vec::new();
    port.send(solve, &[grpc_web, bearer], &frame).body.read_to_end(&mut frames).unwrap();
    let mut rest = &frames[..];
    let mut last = SolveResponse::default();
    while let [0, a, b, c, d, after @ ..] = rest {
        let message;
        (message, rest) = after.split_at(u32::from_be_bytes([*a, *b, *c, *d]) as usize);
        last = SolveResponse::decode(message).unwrap();
    }
    assert_eq!(last.progress.unwrap().count, "4");
    assert!(String::from_utf8_lossy(rest).contains("grpc-status:0"));
}

#[test]
fn a_call_holds_its_place_until_it_hangs_up() {
    let (server, port) = start("--max-calls 1 --metrics-listen 127.0.0.1:0");
    let holder = port.call("solve", ENDLESS);
    let refused = port.count_with(&[JSON]);
    assert!(refused.head.contains("retry-after: 1"));
    refused.refusal(429, "SERVER_FULL");
    drop(holder);
    server.logged("ending", "CANCELLED");
    eventually(|| (port.count_with(&[JSON]).status == 200).then_some(()));

    let address = server.logged("message", "serving metrics")["address"].clone();
    let metrics = Port(address.as_str().unwrap().into()).send("GET /metrics", &[], b"");
    let metrics = std::io::read_to_string(metrics.body).unwrap();
    assert!(metrics.contains(r#"kind="queens",ending="CANCELLED"} 1"#), "{metrics}");
    assert!(metrics.contains(r#"clew_refused_total{reason="SERVER_FULL"}"#), "{metrics}");
}

#[test]
fn a_shutdown_gives_a_stream_its_cursor() {
    let (mut server, port) = start("");
    let counting = port.call("solve", ENDLESS);
    signal(&server.child, Signal::SIGTERM);
    let last = counting.last(200);
    assert!(last["outcome"] == "OUTCOME_INTERRUPTED" && last["cursor"].is_string(), "{last}");
    assert!(server.child.wait().unwrap().success());
}

#[test]
fn the_page_has_the_same_guards_and_searches_on_a_server() {
    let server = Server::start("");
    let arguments = format!("web --no-open --server {}", server.address);
    let mut web = command("clew", &arguments).spawn().unwrap();
    let mut url = String::new();
    BufReader::new(web.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
    let port = Port(url.trim_start_matches("http://").trim_end_matches("/\n").into());
    let read = |name: &str, headers: &[&str]| {
        let file = json!({"file": {"name": name, "base64": "cXVlZW5zLm4gPSA0"}});
        port.send("POST /read", headers, file.to_string().as_bytes())
    };
    let page = port.send("GET /", &[], b"");
    let rebound = port.send("GET /", &["host: other.example"], b"");
    let foreign = read("four.toml", &[JSON, "origin: https://other.example"]);
    let escaping = read("../four.toml", &[JSON]).lines();
    let reading = read("four.toml", &[JSON]).lines();
    let naming = json!({"file": {"name": "a", "base64": ""}, "flags": "--data x=README.md"});
    let naming = port.send("POST /read", &[JSON], naming.to_string().as_bytes()).lines();
    let count = port.count_with(&[JSON]).lines();
    signal(&web, Signal::SIGINT);
    Run::of(web).ends(0, "Ctrl-C");

    assert!(page.head.contains("content-security-policy: default-src 'self'"), "{}", page.head);
    assert_eq!([page.status, rebound.status, foreign.status], [200, 403, 403]);
    assert!(escaping[0]["message"].as_str().unwrap().contains("cannot be a file's name"));
    assert!(naming[0]["message"].as_str().unwrap().contains("in place of --data"));
    assert_eq!(reading[0]["problem"]["queens"]["n"], 4);
    assert_eq!(count.last().unwrap()["progress"]["count"], "4");
    server.logged("ending", "OUTCOME_COMPLETE");
}
