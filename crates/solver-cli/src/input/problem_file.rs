//! Problems as protobuf JSON, or the same shape in TOML, and models in other tools' formats.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;
use solver_proto::v1::Problem;
use solver_proto::v1::problem::Kind;
use toml::de::{DeTable, DeValue};

use crate::input::model_flags::{ModelFlags, format_hint};
use crate::input::{self, Fault, Input, Origin, problem_numbers};

#[derive(clap::Args)]
pub struct Args {
    /// A `clew.v1.Problem` as JSON or TOML, a DIMACS, UVL or PICT model, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    model: ModelFlags,
}

impl Args {
    pub fn input(&self) -> Result<Input> {
        let file = input::name(&self.file);
        let text = input::read_text(&self.file)?;
        let mut input = match self.model.source_format(&self.file) {
            Some(format) => {
                Input { origin: Some(Origin::Source { file }), ..format.model(text).into() }
            }
            None => {
                let advise = |error| match format_hint(&text) {
                    Some(hint) => anyhow!("{error:#}; {hint}"),
                    None => error,
                };
                parse(&text, &self.file).map_err(advise).context(file)?.into()
            }
        };
        self.model.add_to(&mut input.problem)?;
        Ok(input)
    }
}

/// Reads JSON or TOML.
pub fn parse_document(text: &str, path: &Path) -> Result<Value> {
    let is_named_json = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
    // The text decides the format. The name only decides which error to show if neither fits.
    match (!looks_like_json(text)).then(|| parse_toml(text)) {
        Some(Ok(table)) => from_toml(DeValue::Table(table)),
        Some(Err(error)) if !is_named_json => Err(error),
        Some(Err(_)) | None => parse_json(text),
    }
}

fn parse(text: &str, path: &Path) -> Result<Kind> {
    let mut document = parse_document(text, path)?;
    if let Some(fields) = document.as_object_mut()
        && let Some(problem) = fields.remove("problem")
    {
        if let Some(other) = fields.keys().next() {
            bail!("{other:?} cannot stand beside \"problem\"; goals and limits are given as flags");
        }
        document = problem;
    }
    ensure!(document.is_object(), "a problem is a JSON object, with a key such as \"queens\"");
    problem_numbers::normalize(&mut document)?;
    // A `Value` holds its numbers as exact digits, which the generated code reads only from text.
    let text = document.to_string();
    let problem = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&text));
    let problem: Problem = problem.map_err(|error| {
        let cause = error.inner().to_string();
        let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
        Fault { path: error.path().to_string(), cause: cause.into() }
    })?;
    problem.kind.context("it holds no problem; expected a key such as \"queens\"")
}

/// Whether the text, past any `#` comments, begins with `{`, `[{`, `[]` or `/`. No TOML does.
fn looks_like_json(text: &str) -> bool {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let characters = lines.flat_map(str::chars).filter(|it| !it.is_whitespace());
    matches!(Vec::from_iter(characters.take(2))[..], ['{' | '/', ..] | ['[', '{' | ']'])
}

fn parse_json(text: &str) -> Result<Value> {
    serde_json::from_str(text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let byte_at_fault = line.as_bytes().get(error.column().saturating_sub(1));
        let is_comment = matches!(byte_at_fault, Some(b'/' | b'#'));
        let hint = if is_comment { "; JSON has no comments" } else { "" };
        anyhow!("not valid JSON: {error}{hint}")
    })
}

fn parse_toml(text: &str) -> Result<DeTable<'_>> {
    DeTable::parse(text).map(toml::Spanned::into_inner).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        anyhow!("line {line}: not valid TOML: {}", error.message())
    })
}

/// Numbers keep the digits that were written, and so never pass through floating point.
fn from_toml(value: DeValue) -> Result<Value> {
    let number = |digits: &str| {
        let number = digits.trim_start_matches('+').parse();
        number.map(Value::Number).map_err(|_| anyhow!("{digits} is not a number that can be used"))
    };
    Ok(match value {
        DeValue::String(text) => text.into(),
        DeValue::Boolean(flag) => flag.into(),
        DeValue::Datetime(date) => date.to_string().into(),
        DeValue::Float(float) => number(float.as_str())?,
        DeValue::Integer(integer) if integer.radix() == 10 => number(integer.as_str())?,
        DeValue::Integer(integer) => i64::from_str_radix(integer.as_str(), integer.radix())?.into(),
        DeValue::Array(items) => Value::Array(
            items.into_iter().map(|item| from_toml(item.into_inner())).collect::<Result<_>>()?,
        ),
        DeValue::Table(table) => {
            let field = |(key, value): (toml::Spanned<_>, toml::Spanned<_>)| {
                Ok((String::from(key.into_inner()), from_toml(value.into_inner())?))
            };
            Value::Object(table.into_iter().map(field).collect::<Result<_>>()?)
        }
    })
}
