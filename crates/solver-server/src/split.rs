//! One `Split` call.

use std::num::NonZeroUsize;

use prost::Message;
use solver_core::{Job, Meter};
use solver_proto::v1::{SplitRequest, SplitResponse};
use tonic::Status;

use crate::call::Call;
use crate::encoding::Form;
use crate::goal::GoalPolicy;
use crate::request::Envelope;
use crate::{Solver, kinds, status};

const MAX_PARTS: usize = 10_000;

pub async fn split(
    solver: &Solver,
    call: &Call,
    request: Envelope<SplitRequest>,
) -> Result<SplitResponse, Status> {
    call.record_goal(request.fields.goal().as_str_name());
    let dividing = solver.compute(call.memory(), |meter| divide(request, meter));
    let response = call.unless_stopped(dividing).await??;
    if response.encoded_len() > solver.limits.max_response_size {
        return Err(status::response_too_large(response.encoded_len(), "ask for fewer parts"));
    }
    Ok(response)
}

async fn divide(request: Envelope<SplitRequest>, meter: Meter) -> Result<SplitResponse, Status> {
    let Envelope { fields: request, encoded, .. } = request;
    let parts = NonZeroUsize::new(request.parts as usize).filter(|parts| parts.get() <= MAX_PARTS);
    let parts = parts.ok_or_else(|| {
        let cause =
            format!("{} is not from 1 to {MAX_PARTS}; for more, split the parts", request.parts);
        status::invalid_request("parts", &cause)
    })?;
    let problem = kinds::prepare(encoded, Form::Named, &meter).await?;
    let goal = GoalPolicy::read(request.goal, problem.objective.is_some())?.goal;
    let cursors = Job::split(&*problem.search, goal, &request.cursor, parts, &meter).await;
    Ok(SplitResponse { cursors: cursors.map_err(status::from_engine)? })
}
