//! `Trace` and `--trace`.

use clew_tests::*;
use serde_json::{Value, json};
use solver_proto::v1::{Goal, NodeState, Outcome, TraceRequest};
use tokio_stream::StreamExt;
use tonic::Code;

use crate::service::{queens, reason};

#[test]
fn four_queens_and_three_items_are_the_textbook_figures() {
    let figure = "\
start
├─ row 0: column 0
│  ├─ row 1: column 2  ✗ dead end
│  └─ row 1: column 3
│     └─ row 2: column 1  ✗ dead end
├─ row 0: column 1
│  └─ row 1: column 3
│     └─ row 2: column 0
│        └─ row 3: column 2  ✓ solution: 1 3 0 2
├─ row 0: column 2
│  └─ row 1: column 0
│     └─ row 2: column 3
│        └─ row 3: column 1  ✓ solution: 2 0 3 1
└─ row 0: column 3
   ├─ row 1: column 0
   │  └─ row 2: column 2  ✗ dead end
   └─ row 1: column 1  ✗ dead end
";
    assert_eq!(clew("queens 4 --trace").ends(0, "17 nodes, 2 solutions, search complete"), figure);
    let orders = clew("permutations 1 2 3 --trace").ends(0, "16 nodes, 6 solutions");
    assert!(
        orders.starts_with("start\n├─ take 1\n│  ├─ take 2\n│  │  └─ take 3  ✓ solution: 1 2 3")
    );
}

#[test]
fn every_kind_says_its_choices_in_the_users_words() {
    for (command, says) in [
        ("queens 40", "row 20: column 20"),
        ("combinations a b c --size 2", "take c  ✓ solution: b c"),
        ("knapsack examples/projects.csv --capacity 50000", "leave Billing rewrite  ✂ bounded"),
        ("subset-sum examples/invoices.csv --target 1880.50 --group-by Customer", "group Acme"),
        ("subset-sum examples/invoices.csv --target 1880.50", "start\n├─ take CN-0207"),
        ("match *ab* abab", r#"* takes "ab""#),
        ("cover examples/word-square.dlx", "take across1 nw:a ne:t"),
        ("solve examples/car.uvl", "Electric = true"),
        ("flatzinc tests/stored/golomb-shortest.fzn", "marks[2] = 1"),
    ] {
        let tree = clew(&format!("{command} --trace")).ends(0, "nodes");
        assert!(tree.contains(says), "{command}: {tree}");
    }
}

#[test]
fn a_label_is_said_with_what_is_left_of_its_domain() {
    let model =
        json!({"model": {"variables": [{"name": "os", "labels": ["linux", "macos", "bsd"]}]}});
    let figure = "\
start
├─ os = linux  ✓ solution: os = linux
└─ os in [macos, bsd]
   ├─ os = macos  ✓ solution: os = macos
   └─ os = bsd  ✓ solution: os = bsd
";
    assert_eq!(clew_reading("solve - --trace", model.to_string()).ends(0, "3 solutions"), figure);
}

#[test]
fn a_trace_ends_at_its_limit_and_proves_none_only_when_it_is_whole() {
    let lines = clew("queens 3 --trace --limit 6 --format json").ends(1, "search complete");
    let last: Value = serde_json::from_str(lines.lines().last().unwrap()).unwrap();
    assert_eq!(last, json!({"depth": 2, "choice": "row 1: column 0", "state": "NODE_STATE_DEAD"}));
    assert_eq!(clew("queens 3 --trace --limit 5").ends(0, "limit reached").lines().count(), 5);
    clew("queens 12 --trace").ends(0, "1000 nodes");
}

#[test]
fn users_text_stays_text_in_the_tree_and_for_graphviz() {
    let problem = json!({"permutations": {"items": ["\"];\\N&lt;\u{1b}"]}}).to_string();
    let text = clew_reading("solve - --trace", &problem).ends(0, "2 nodes");
    assert!(text.contains(r#"take "];\N&lt;\u{1b}"#) && !text.contains('\u{1b}'), "{text}");
    let dot = clew_reading("solve - --trace --format dot", &problem).ends(0, "2 nodes");
    assert!(dot.contains(r#"n1 [label="take \"];\\N&amp;lt;\\u{1b}\n"#), "{dot}");
    assert!(dot.ends_with("  n0 -> n1;\n}\n"), "{dot}");
}

#[test]
fn flags_that_a_trace_cannot_honour_are_refused() {
    for (arguments, says) in [
        ("queens 4 --trace --count", "only --all, --any and --best"),
        ("queens 4 --trace --best", "objective"),
        ("queens 4 --trace --shard 0/2", "only --limit"),
        ("queens 4 --trace --format csv", "no CSV"),
        ("queens 4 --format dot", "needs --trace"),
        ("values examples/car.uvl --trace", "one tree"),
        ("flatzinc tests/stored/small.fzn --trace -s", "neither -s"),
        ("web --count", "no search flags"),
    ] {
        assert_eq!(clew(arguments).ends(2, says), "");
    }
}

#[tokio::test]
async fn the_method_streams_nodes_and_then_an_outcome() {
    let server = Server::start("");
    let mut client = server.client().await;
    let request = |goal: Goal, max_nodes| TraceRequest {
        problem: queens(8, goal).problem,
        goal: goal.into(),
        max_nodes,
    };
    let stream = client.trace(request(Goal::All, 5000)).await.unwrap().into_inner();
    let responses: Vec<_> = stream.collect::<Result<_, _>>().await.unwrap();
    let (last, earlier) = responses.split_last().unwrap();
    assert_eq!(last.outcome(), Outcome::Complete);
    assert!(earlier.iter().all(|response| response.outcome() == Outcome::Unspecified));
    let nodes = Vec::from_iter(responses.iter().flat_map(|response| &response.nodes));
    // Knuth gives the size of this tree in The Art of Computer Programming, 7.2.2.
    assert_eq!(nodes.len(), 2057);
    assert!(nodes.iter().all(|it| it.solution.is_some() == (it.state() == NodeState::Solved)));
    assert_eq!(server.logged("ending", "OUTCOME_COMPLETE")["solutions"], 92);

    let status = client.trace(request(Goal::Count, 0)).await.unwrap_err();
    assert_eq!(reason(&status), (Code::InvalidArgument, "INVALID_REQUEST".into()));
}
