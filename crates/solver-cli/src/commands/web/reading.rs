//! The page's files become a problem, by the command line's own readers and flags.
//!
//! Those take paths, so they are given copies of the files in a temporary folder.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path};

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Parser;
use serde::{Deserialize, Serialize};
use solver_proto::v1::problem::Kind;
use solver_proto::v1::{FlatzincProblem, Problem};

use crate::input::kinds::{exact_cover, knapsack, subset_sum};
use crate::input::{self, Fault, Input, line_of_field, problem_file};
use crate::output::collecting_notes;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    file: File,
    #[serde(default)]
    purpose: Purpose,
    /// As they would be typed in a shell.
    #[serde(default)]
    flags: String,
    /// It is passed over unless the problem is a model.
    #[serde(default)]
    data: Vec<Data>,
    /// The path of a field whose line is wanted.
    #[serde(default)]
    field: String,
}

#[derive(Deserialize)]
struct File {
    name: String,
    base64: String,
}

#[derive(Deserialize)]
struct Data {
    /// Empty for a map whose keys are the names.
    name: String,
    file: File,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Purpose {
    /// The file is a whole problem.
    #[default]
    Problem,
    /// It is a table of items, for a knapsack of this capacity.
    Capacity(String),
    /// It is a ledger, whose entries are to add up to this.
    Target(String),
}

#[derive(Serialize)]
pub struct Reading {
    problem: Problem,
    notes: Vec<String>,
    /// That of the request's `field`.
    line: Option<usize>,
}

#[derive(Serialize)]
pub struct Unreadable {
    pub message: String,
    /// Where the message does not name it.
    pub line: Option<usize>,
}

/// The commands that read a file, without the flags that steer a search or write anything.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
enum Reader {
    Solve(problem_file::Args),
    Cover(exact_cover::Args),
    Knapsack(knapsack::Args),
    SubsetSum(subset_sum::Args),
}

pub fn read(request: &Request) -> Result<Reading, Unreadable> {
    let folder = tempfile::tempdir().map_err(|cause| Unreadable {
        message: format!("cannot make a temporary folder: {cause}"),
        line: None,
    })?;
    let without_folder =
        |text: &str| text.replace(&format!("{}{MAIN_SEPARATOR}", folder.path().display()), "");
    let line_of = |field: &str| {
        let bytes = BASE64_STANDARD.decode(&request.file.base64).ok()?;
        line_of_field(str::from_utf8(&bytes).ok()?, field)
    };
    let (mut input, mut notes) = collecting_notes(|| request.input(folder.path(), &[]));
    if !request.data.is_empty() && matches!(input, Ok(Input { problem: Kind::Model(_), .. })) {
        (input, notes) = collecting_notes(|| request.input(folder.path(), &request.data));
    }
    let Input { problem, origin, .. } = input.map_err(|error| Unreadable {
        message: without_folder(&format!("{error:#}")),
        line: error.downcast_ref().and_then(|Fault { path, .. }| line_of(path)),
    })?;
    let line = match origin {
        _ if request.field.is_empty() => None,
        Some(origin) => origin.number(&request.field),
        None => line_of(&request.field),
    };
    let notes = notes.iter().map(|note| without_folder(note)).collect();
    Ok(Reading { problem: Problem { kind: Some(problem) }, notes, line })
}

impl Request {
    fn input(&self, folder: &Path, data: &[Data]) -> Result<Input> {
        let flags = shlex::split(&self.flags).context("a quote in the flags is not closed")?;
        // Anyone on this machine can call the port, so no flag may name a file.
        let names_file = |flag: &String| flag.starts_with("--data");
        ensure!(!flags.iter().any(names_file), "in place of --data, drop the files on the page");
        let file = self.file.save_in(folder)?;
        let extension = Path::new(&file).extension().unwrap_or_default().to_ascii_lowercase();
        let mut arguments = match &self.purpose {
            Purpose::Capacity(it) => vec!["knapsack".into(), file, format!("--capacity={it}")],
            Purpose::Target(it) => vec!["subset-sum".into(), file, format!("--target={it}")],
            Purpose::Problem if extension == "fzn" => {
                ensure!(flags.is_empty(), "FlatZinc takes no flags here");
                let source = input::read_text(Path::new(&file))?;
                return Ok(Kind::Flatzinc(FlatzincProblem { source, free_search: false }).into());
            }
            Purpose::Problem if extension == "dlx" => vec!["cover".into(), file],
            Purpose::Problem => vec!["solve".into(), file],
        };
        arguments.extend(flags);
        for Data { name, file } in data {
            ensure!(!name.contains(['=', '/', '\\']), "{name:?} cannot be the name of data");
            let prefix = if name.is_empty() { String::new() } else { format!("{name}=") };
            arguments.push(format!("--data={prefix}{}", file.save_in(folder)?));
        }
        match Reader::try_parse_from(arguments).map_err(without_usage)? {
            Reader::Solve(args) => args.input(),
            Reader::Cover(args) => args.input(),
            Reader::Knapsack(args) => args.input(),
            Reader::SubsetSum(args) => args.input(),
        }
    }
}

fn without_usage(error: clap::Error) -> anyhow::Error {
    let text = error.to_string();
    let cause = text.split("\n\n").next().unwrap_or_default();
    anyhow!("the flags: {}", cause.trim_start_matches("error: "))
}

impl File {
    /// Gives its path, which is sure to lie in the folder.
    fn save_in(&self, folder: &Path) -> Result<String> {
        let name = &self.name;
        let is_plain = Path::new(name).file_name().is_some_and(|plain| plain == &**name);
        ensure!(is_plain, "{name:?} cannot be a file's name");
        let path = folder.join(name);
        fs::write(&path, BASE64_STANDARD.decode(&self.base64)?)?;
        Ok(path.display().to_string())
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_flag_but_data_names_a_file() {
        for reader in super::Reader::command().get_subcommands() {
            for flag in
                reader.get_arguments().filter(|it| it.get_long().is_some_and(|it| it != "data"))
            {
                let is_path = flag.get_value_hint() == clap::ValueHint::AnyPath;
                let says_file =
                    flag.get_value_names().into_iter().flatten().any(|it| it.contains("FILE"));
                assert!(!is_path && !says_file, "the page must refuse {:?}", flag.get_long());
            }
        }
    }
}
