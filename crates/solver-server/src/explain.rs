//! One `Explain` call. If time runs out, it answers with what is known by then.

use std::sync::{Arc, Mutex, PoisonError};

use prost::Message;
use solver_core::problems::model::{Explanation, Verdict};
use solver_proto::v1::{self as wire, ExplainRequest, ExplainResponse};
use tonic::Status;

use crate::call::{Call, Stop};
use crate::{Solver, kinds, status};

pub async fn explain(
    solver: &Solver,
    call: &mut Call,
    request: ExplainRequest,
) -> Result<ExplainResponse, Status> {
    call.limit_time(request.time_limit)?;
    let model = request.model.ok_or_else(|| status::invalid_request("model", "it is missing"))?;
    let names: Vec<String> = model.rules.iter().map(|rule| rule.name.clone()).collect();
    let latest = Arc::new(Mutex::new(Explanation::default()));
    let shared = latest.clone();
    let work = solver.pool.compute(|meter| async move {
        let model = kinds::model::compile(model, &meter).await?;
        let remember = |known: &Explanation| {
            shared.lock().unwrap_or_else(PoisonError::into_inner).clone_from(known)
        };
        Ok(model.explain(remember, &meter).await)
    });
    let known = match call.unless_stopped(work).await {
        Ok(result) => result
            .map_err(status::from_engine)?
            .map_err(|error| status::invalid_problem("model", &error))?,
        Err(Stop::TimeLimit) => latest.lock().unwrap_or_else(PoisonError::into_inner).clone(),
        Err(stop) => return Err(stop.into()),
    };
    let verdict = match known.verdict {
        Verdict::Solvable => wire::Verdict::Solvable,
        Verdict::Unsolvable => wire::Verdict::Unsolvable,
        _ => wire::Verdict::Undecided,
    };
    let name = |&index: &usize| {
        if names[index].is_empty() { format!("rules[{index}]") } else { names[index].clone() }
    };
    let response = ExplainResponse {
        verdict: verdict.into(),
        rules: known.rules.iter().map(name).collect(),
        minimal: known.is_minimal,
        indices: known.rules.iter().map(|&index| index as u32).collect(),
    };
    if response.encoded_len() > solver.limits.max_response_size {
        return Err(status::response_too_large(
            response.encoded_len(),
            "allow more time, or shorten the rules' names",
        ));
    }
    Ok(response)
}
