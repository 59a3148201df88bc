//! `clew reconcile`: which open items each payment of a statement settles.

use anyhow::Result;
use solver_proto::v1::{MatchVerdict, PaymentMatch, ReconcileRequest};

pub use crate::input::books::Args;
use crate::input::books::Books;
use crate::input::locate;
use crate::output::{Exit, reconciliation};
use crate::request::SearchArgs;
use crate::run::client::{Client, ConnectionArgs};
use crate::run::resuming::{call_until_answered, deadline_after, time_left};

pub async fn reconcile(
    args: Args,
    search: &SearchArgs,
    connection: &ConnectionArgs,
) -> Result<Exit> {
    search.allow_only_one_thread_time_limit_and_format("reconcile")?;
    let Books { request, origins } = Books::read(&args)?;
    let mut client = Client::new(connection)?;
    let deadline = deadline_after(search.time_limit);
    let call = async |client: &mut Client| {
        let time_limit = time_left(deadline);
        client.stub.reconcile(ReconcileRequest { time_limit, ..request.clone() }).await
    };
    let answer = call_until_answered(&mut client, deadline, call).await;
    let locate = |error| origins.iter().fold(error, |error, origin| locate(error, Some(origin)));
    let matches = answer.map_err(locate)?.map_or_else(|_| undecided(&request), |it| it.matches);
    reconciliation::print(&request, &matches, search.format()?)?;
    Ok(reconciliation::announce(&matches))
}

fn undecided(request: &ReconcileRequest) -> Vec<PaymentMatch> {
    let blank = PaymentMatch { verdict: MatchVerdict::Undecided.into(), ..PaymentMatch::default() };
    request.payments.iter().map(|it| PaymentMatch { id: it.id.clone(), ..blank.clone() }).collect()
}
