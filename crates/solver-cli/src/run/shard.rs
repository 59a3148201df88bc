//! `--shard I/N`: every shard asks for the same split and keeps its own part, so nothing has to
//! coordinate them.

use std::fmt;
use std::str::FromStr;
use std::time::Instant;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use solver_proto::v1::{Outcome, SolveRequest, SplitRequest};

use super::checkpoint::short_hash;
use super::client::Client;
use super::resuming::{Resuming, call_until_answered, is_range_assumed};
use crate::goal::Goal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    index: u32,
    of: u32,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        match numbers.ok_or("write it as I/N, such as 0/8")? {
            (index, of) if index < of => Ok(Self { index, of }),
            _ => Err("I must be less than N, since shards are counted from 0".into()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.of)
    }
}

pub struct Part {
    pub cursor: String,
    /// Names the whole split, so that shards of different ones can be told apart.
    pub split: String,
}

impl Shard {
    /// This shard's part of the search, or why the user's limits stopped it from being cut.
    pub async fn cut(
        self,
        client: &mut Client,
        request: &SolveRequest,
        goal: Goal,
        deadline: Option<Instant>,
    ) -> Result<Result<Part, Outcome>> {
        let mut cursor = String::new();
        if goal.splits_after_proof {
            match prove_optimum(client, request, deadline).await? {
                Proof::Done(proven) => cursor = proven,
                // Every shard gets the finished cursor, which holds no work and ends likewise.
                Proof::RangeAssumed(cursor) => {
                    return Ok(Ok(Part { split: short_hash(&cursor), cursor }));
                }
                Proof::Stopped(outcome) => return Ok(Err(outcome)),
            }
        }
        let request = SplitRequest {
            problem: request.problem.clone(),
            goal: request.goal,
            cursor,
            parts: self.of,
        };
        let call = async |client: &mut Client| client.stub.split(request.clone()).await;
        let cursors = match call_until_answered(client, deadline, call).await? {
            Ok(response) => response.cursors,
            Err(outcome) => return Ok(Err(outcome)),
        };
        let cursor = cursors.get(self.index as usize).context("the server sent too few parts")?;
        Ok(Ok(Part { cursor: cursor.clone(), split: short_hash(&cursors.join(" ")) }))
    }
}

/// How the search for the optimum ended.
enum Proof {
    /// With the cursor that holds every optimal solution, if there are any.
    Done(String),
    /// With the finished cursor. No optimum can be proven, as the service chose a variable's range.
    RangeAssumed(String),
    Stopped(Outcome),
}

async fn prove_optimum(
    client: &mut Client,
    request: &SolveRequest,
    deadline: Option<Instant>,
) -> Result<Proof> {
    let mut responses = Resuming::new(client, request.clone(), deadline);
    let mut cursor = String::new();
    loop {
        let response = match responses.next().await {
            Err(error) if is_range_assumed(&error) => return Ok(Proof::RangeAssumed(cursor)),
            response => response?.fields,
        };
        let is_proven = response.progress.as_ref().is_some_and(|it| it.optimum_proven);
        let outcome = response.outcome();
        cursor = response.cursor;
        if is_proven || outcome == Outcome::Complete {
            return Ok(Proof::Done(cursor));
        }
        if outcome != Outcome::Unspecified {
            return Ok(Proof::Stopped(outcome));
        }
    }
}
