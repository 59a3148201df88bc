//! `POST /read`: the page's files become a problem.
//!
//! It runs `clew --print-problem` on copies of them. So the page reads files exactly as the command
//! line does, and gets each reading's own notes, which go to standard error.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use axum::body::Bytes;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    file: File,
    #[serde(default)]
    purpose: Purpose,
    /// A model's data. Each is known by its file's name, without the extension.
    #[serde(default)]
    data: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    name: String,
    base64: String,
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
struct Reading {
    problem: Box<RawValue>,
    notes: Vec<String>,
}

pub async fn read(body: Bytes) -> impl IntoResponse {
    let reading = tokio::task::spawn_blocking(move || {
        Ok(serde_json::to_string(&run(serde_json::from_slice(&body)?)?)?)
    });
    let answer: Result<String> = reading.await.unwrap_or_else(|panic| Err(panic.into()));
    let (status, body) = match answer {
        Ok(reading) => (StatusCode::OK, reading),
        Err(error) => {
            let code = tonic::Code::InvalidArgument as i32;
            (
                StatusCode::BAD_REQUEST,
                json!({"code": code, "message": format!("{error:#}")}).to_string(),
            )
        }
    };
    (status, [(CONTENT_TYPE, "application/json")], body)
}

fn run(Request { file, purpose, data }: Request) -> Result<Reading> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let mut command = Command::new(env::current_exe()?);
    let extension = Path::new(&file.name).extension().unwrap_or_default().to_ascii_lowercase();
    match purpose {
        Purpose::Capacity(capacity) => {
            command.args(["knapsack", &format!("--capacity={capacity}")])
        }
        Purpose::Target(target) => command.args(["subset-sum", &format!("--target={target}")]),
        Purpose::Problem if extension == "dlx" => command.arg("cover"),
        Purpose::Problem if extension == "fzn" => command.arg("flatzinc"),
        Purpose::Problem => command.arg("solve"),
    };
    for table in &data {
        let stem = Path::new(&table.name).file_stem().unwrap_or_default().display();
        command.arg(format!("--data={stem}={}", table.save_in(folder.path())?));
    }
    command.args(["--print-problem", "--", file.save_in(folder.path())?]);
    let output =
        command.current_dir(&folder).stdin(Stdio::null()).output().context("cannot run clew")?;
    let said = String::from_utf8_lossy(&output.stderr);
    let mut notes = Vec::from_iter(said.lines().map(str::to_owned));
    ensure!(
        output.status.success(),
        "{}",
        notes.pop().unwrap_or_default().trim_start_matches("clew: ")
    );
    Ok(Reading { problem: serde_json::from_slice(&output.stdout)?, notes })
}

impl File {
    /// Gives its name, which is sure to lead nowhere else.
    fn save_in(&self, folder: &Path) -> Result<&str> {
        let name = &self.name;
        let is_plain = Path::new(name).file_name().is_some_and(|plain| plain == &**name);
        ensure!(
            is_plain && name != "-" && !name.contains('='),
            "{name:?} cannot be a file's name here"
        );
        fs::write(folder.join(name), BASE64_STANDARD.decode(&self.base64)?)?;
        Ok(name)
    }
}
