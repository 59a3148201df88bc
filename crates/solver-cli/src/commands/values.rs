//! `clew values`: the values that each variable of a model can take.

use anyhow::{Result, bail};
use solver_proto::v1::problem::Kind;
use solver_proto::v1::{ValuesRequest, ValuesResponse, Verdict};

use crate::input::{Input, locate};
use crate::output::{Exit, values};
use crate::request::SearchArgs;
use crate::run::client::{Client, ConnectionArgs};
use crate::run::resuming::{call_until_answered, deadline_after, time_left};

pub async fn values(input: Input, args: &SearchArgs, connection: &ConnectionArgs) -> Result<Exit> {
    let mut client = Client::new(connection)?;
    let Kind::Model(model) = input.problem else { bail!("only a model has values to list") };
    let count = args.allow_only_count_time_limit_and_format("values")?;
    let deadline = deadline_after(args.time_limit);
    let call = async |client: &mut Client| {
        let time_limit = time_left(deadline);
        client.stub.values(ValuesRequest { model: Some(model.clone()), count, time_limit }).await
    };
    let undecided =
        ValuesResponse { verdict: Verdict::Undecided.into(), ..ValuesResponse::default() };
    let answer = call_until_answered(&mut client, deadline, call).await;
    let response =
        answer.map_err(|error| locate(error, input.origin.as_ref()))?.unwrap_or(undecided);
    values::print(&response, &model, args.format()?)?;
    Ok(values::announce(&response, count))
}
