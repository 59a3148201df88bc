//! `clew explain`: the rules of a model that cannot hold together.

use anyhow::{Result, bail};
use solver_proto::v1::problem::Kind;
use solver_proto::v1::{ExplainRequest, ExplainResponse, Verdict};

use crate::input::{Input, locate};
use crate::output::{Exit, explanation};
use crate::request::SearchArgs;
use crate::run::client::{Client, ConnectionArgs};
use crate::run::resuming::{call_until_answered, deadline_after, time_left};

pub async fn explain(input: Input, args: &SearchArgs, connection: &ConnectionArgs) -> Result<Exit> {
    let mut client = Client::new(connection)?;
    let Kind::Model(model) = input.problem else { bail!("only a model can be explained") };
    args.allow_only_time_limit_and_format("explain")?;
    let deadline = deadline_after(args.time_limit);
    let call = async |client: &mut Client| {
        let time_limit = time_left(deadline);
        client.stub.explain(ExplainRequest { model: Some(model.clone()), time_limit }).await
    };
    let undecided =
        ExplainResponse { verdict: Verdict::Undecided.into(), ..ExplainResponse::default() };
    let answer = call_until_answered(&mut client, deadline, call).await;
    let response =
        answer.map_err(|error| locate(error, input.origin.as_ref()))?.unwrap_or(undecided);
    explanation::print(&response, args.format()?)?;
    Ok(explanation::announce(&response))
}
