//! `--trace`: the decision tree of a search.

use anyhow::{Context, Result, anyhow, ensure};
use solver_proto::v1::{Goal, Outcome, Problem, TraceRequest};

use crate::input::{Input, locate};
use crate::output::trace::TracePrinter;
use crate::output::{Exit, note};
use crate::request::SearchArgs;
use crate::run::client::{self, Client, ConnectionArgs};
use crate::run::resuming::{call_until_answered, deadline_after, unless_stopped};

pub async fn trace(input: Input, args: &SearchArgs, connection: &ConnectionArgs) -> Result<Exit> {
    let mut printer = TracePrinter::new(args.trace_format()?);
    ensure!(!input.reads_lines, "--trace needs the texts as arguments");
    let max_nodes = args.limit.map_or(Ok(0), |limit| limit.get().try_into());
    let request = TraceRequest {
        problem: Some(Problem { kind: Some(input.problem) }),
        goal: args.goal.goal()?.or(input.implied_goal).unwrap_or(Goal::Unspecified).into(),
        max_nodes: max_nodes.map_err(|_| anyhow!("a trace has at most {} nodes", u32::MAX))?,
    };
    let mut client = Client::new(connection)?;
    let deadline = deadline_after(args.time_limit);
    let call = async |client: &mut Client| client.stub.trace(request.clone()).await;
    let answer = call_until_answered(&mut client, deadline, call).await;
    let mut stream = match answer.map_err(|error| locate(error, input.origin.as_ref()))? {
        Ok(stream) => stream,
        Err(outcome) => return Ok(printer.close(outcome)?),
    };
    let outcome = loop {
        let response = match unless_stopped(&client, deadline, stream.message()).await {
            Ok(Ok(response)) => response.context("the stream ended without an outcome")?,
            // A trace has no cursor to go on from, but what has come is still worth seeing.
            Ok(Err(status)) => {
                note(&format!("warning: {}", client::cause(&status)));
                break Outcome::Unspecified;
            }
            Err(outcome) => break outcome,
        };
        let outcome = response.outcome();
        printer.add(response.nodes)?;
        if outcome != Outcome::Unspecified {
            break outcome;
        }
    };
    Ok(printer.close(outcome)?)
}
