//! One `Suite` call, made again after each transient failure until its rows begin to come.

use std::cell::RefCell;
use std::time::Instant;

use anyhow::{Context, Result};
use solver_proto::v1::solution::Kind;
use solver_proto::v1::{Coverage, Outcome, Solution, SuiteRequest};
use tonic::{Response, Status};

use super::client::{self, Client};
use super::resuming::{call_until_answered, time_left, unless_stopped};
use crate::output::{ProgressBar, suite};

/// Passes the rows to `print`. Gives the outcome, and what the rows cover.
pub async fn run(
    client: &mut Client,
    request: &SuiteRequest,
    deadline: Option<Instant>,
    mut print: impl FnMut(&[Solution]) -> std::io::Result<()>,
) -> Result<(Outcome, Coverage)> {
    let bar = RefCell::new(ProgressBar::new());
    let await_rows = async |client: &mut Client| {
        let request = SuiteRequest { time_limit: time_left(deadline), ..request.clone() };
        let mut stream = client.stub.suite(request).await?.into_inner();
        client.was_reached = true;
        while let Some(response) = stream.message().await? {
            if !response.rows.is_empty() || response.outcome() != Outcome::Unspecified {
                return Ok(Response::new((response, stream)));
            }
            suite::show_progress(&response.coverage.unwrap_or_default(), &mut bar.borrow_mut());
        }
        Err(Status::unavailable("the stream ended without an outcome"))
    };
    let answer = call_until_answered(client, deadline, await_rows).await;
    bar.into_inner().clear();
    let (mut response, mut stream) = match answer? {
        Ok(answer) => answer,
        Err(outcome) => return Ok((outcome, Coverage::default())),
    };
    // The time limit is for building the suite. Its rows are all printed, however long that takes.
    loop {
        let rows = response.rows.drain(..).map(|row| Solution { kind: Some(Kind::Model(row)) });
        print(&Vec::from_iter(rows))?;
        if response.outcome() != Outcome::Unspecified {
            return Ok((response.outcome(), response.coverage.unwrap_or_default()));
        }
        let next = match unless_stopped(client, None, stream.message()).await {
            Ok(next) => next.map_err(|status| anyhow::Error::msg(client::cause(&status))),
            Err(outcome) => return Ok((outcome, Coverage::default())),
        };
        response = next
            .and_then(|it| it.context("the stream ended"))
            .context("not all rows were received")?;
    }
}
