//! One `Trace` call: a search's tree, in batches of nodes.

use std::sync::Arc;
use std::time::Instant;

use axum::body::Bytes;
use futures_util::{StreamExt, stream};
use prost::Message;
use solver_core::{Budget, Choice, Goal, Memory, Meter, State, Step, Trace};
use solver_proto::default_goal;
use solver_proto::v1::{self as wire, NodeState, Outcome, TraceNode, TraceRequest, TraceResponse};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use crate::call::{Call, HEARTBEAT};
use crate::encoding::{EncodedSolution, Form, Ids, decode_message};
use crate::grpc::Responses;
use crate::request::Envelope;
use crate::{Solver, kinds, status};

const DEFAULT_NODES: u32 = 1000;
const BATCH_BYTES: usize = 64 << 10;
const STEPS_BETWEEN_PAUSES: usize = 2048;

type Sender = mpsc::Sender<Result<Vec<u8>, Status>>;

pub async fn start(
    solver: Arc<Solver>,
    mut call: Call,
    request: Envelope<TraceRequest>,
) -> Result<Responses, Status> {
    call.record_goal(request.fields.goal().as_str_name());
    let (sender, mut receiver) = mpsc::channel(1);
    // A task of its own ends the work in time even if nobody reads the stream.
    tokio::spawn(async move {
        let stopped = call.stopped();
        let ending = tokio::select! {
            biased;
            () = sender.closed() => return,
            ending = send_nodes(&solver, &mut call, request, &sender) => ending,
            stop = stopped => stop.outcome(),
        };
        let last = ending.map_err(|status| call.fail(status)).map(|outcome| {
            call.end(outcome.as_str_name());
            TraceResponse { nodes: Vec::new(), outcome: outcome.into() }.encode_to_vec()
        });
        if let Ok(place) = sender.reserve().await {
            drop(call);
            place.send(last);
        }
    });
    // The headers wait for the first response, so that most invalid requests fail the call itself.
    let first = receiver.recv().await.transpose()?;
    Ok(Box::pin(stream::iter(first.map(Ok)).chain(ReceiverStream::new(receiver))))
}

async fn send_nodes(
    solver: &Solver,
    call: &mut Call,
    request: Envelope<TraceRequest>,
    sender: &Sender,
) -> Result<Outcome, Status> {
    let memory = call.memory().clone();
    let Envelope { fields, encoded, .. } = request;
    let mut tracing = solver
        .compute(&memory, |meter| Tracing::prepare(fields, encoded, memory.clone(), meter))
        .await?;
    let mut nodes = 0;
    loop {
        let batch;
        (tracing, batch) = solver.compute(&memory, |meter| tracing.with_next_batch(meter)).await?;
        if batch.encoded_len() > solver.limits.max_response_size {
            return Err(status::response_too_large(batch.encoded_len(), "one node is that large"));
        }
        nodes += batch.nodes.len() as u64;
        call.record_work(
            batch.nodes.iter().filter(|it| it.solution.is_some()).count(),
            Some(nodes),
        );
        if !batch.nodes.is_empty() || tracing.ending.is_none() {
            // If the stream is gone, this task is about to hear of it.
            let _ = sender.send(Ok(batch.encode_to_vec())).await;
        }
        if let Some(ending) = tracing.ending.take() {
            return ending;
        }
    }
}

struct Tracing {
    trace: Trace<EncodedSolution>,
    ids: Arc<Ids>,
    groups: Ids,
    nodes_left: u32,
    ending: Option<Result<Outcome, Status>>,
}

impl Tracing {
    async fn prepare(
        request: TraceRequest,
        encoded: Bytes,
        memory: Memory,
        meter: Meter,
    ) -> Result<Self, Status> {
        let problem = kinds::prepare(encoded, Form::Named, &meter).await?;
        let goal = match wire::Goal::try_from(request.goal) {
            Ok(wire::Goal::Unspecified) => Ok(default_goal(problem.objective.is_some())),
            given => given,
        };
        let goal = match goal {
            Ok(wire::Goal::All) => Goal::All,
            Ok(wire::Goal::Any) => Goal::Any,
            Ok(wire::Goal::Best) => Goal::Best,
            _ => {
                return Err(status::invalid_request(
                    "goal",
                    "a trace takes GOAL_ALL, GOAL_ANY or GOAL_BEST",
                ));
            }
        };
        Ok(Self {
            trace: problem.search.trace(goal, &memory).map_err(status::from_engine)?,
            ids: problem.ids,
            groups: problem.groups,
            nodes_left: if request.max_nodes == 0 { DEFAULT_NODES } else { request.max_nodes },
            ending: None,
        })
    }

    async fn with_next_batch(mut self, meter: Meter) -> Result<(Self, TraceResponse), Status> {
        let due = Instant::now() + HEARTBEAT;
        let mut batch = TraceResponse::default();
        let mut bytes = 0;
        while self.ending.is_none() && bytes < BATCH_BYTES && Instant::now() < due {
            match self.trace.advance(&mut Budget::new(STEPS_BETWEEN_PAUSES)) {
                // A tree that has exactly as many nodes as were asked for is complete.
                Ok(Step::Found(_)) if self.nodes_left == 0 => {
                    self.ending = Some(Ok(Outcome::LimitReached))
                }
                Ok(Step::Found(node)) => {
                    let node = self.on_the_wire(node);
                    self.nodes_left -= 1;
                    bytes += node.encoded_len();
                    batch.nodes.push(node);
                }
                Ok(Step::Finished) => self.ending = Some(Ok(Outcome::Complete)),
                Ok(_) => {}
                Err(error) => self.ending = Some(Err(status::from_engine(error))),
            }
            meter.spend(STEPS_BETWEEN_PAUSES).await;
        }
        Ok((self, batch))
    }

    fn on_the_wire(&self, node: solver_core::TraceNode<EncodedSolution>) -> TraceNode {
        let named =
            |ids: &Ids, index| ids.of(&[index]).find(|id| !id.is_empty()).map(str::to_owned);
        let item = |index| named(&self.ids, index).unwrap_or_else(|| format!("#{index}"));
        let choice = match node.choice {
            Choice::Words(words) => words,
            Choice::Take(index) => format!("take {}", item(index)),
            Choice::Leave(index) => format!("leave {}", item(index)),
            Choice::GroupOf(index) => named(&self.groups, index)
                .map_or("no group".into(), |group| format!("group {group}")),
        };
        let (state, solution) = match node.state {
            State::Open => (NodeState::Open, None),
            State::Dead => (NodeState::Dead, None),
            State::Bounded => (NodeState::Bounded, None),
            State::Solved(encoded) => (NodeState::Solved, decode_message(&encoded)),
        };
        TraceNode { depth: node.depth as u32, choice, state: state.into(), solution }
    }
}
