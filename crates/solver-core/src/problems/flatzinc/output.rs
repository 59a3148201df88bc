//! FlatZinc's output format, as a template with a gap for each variable.

use std::fmt::Write;

use super::model::Atom;
use crate::constraints::Narrowing;
use crate::engine::memory::bytes_of;

#[derive(Default)]
pub(super) struct Output {
    /// The variable in each gap.
    pub variables: Vec<usize>,
    /// For each gap: where it is in `text`, and whether it is for a Boolean.
    gaps: Vec<(usize, bool)>,
    text: String,
}

impl Output {
    /// An array has the bounds of each of its dimensions.
    pub fn add(
        &mut self,
        name: &str,
        dimensions: Option<&[(i64, i64)]>,
        atoms: &[Atom],
        is_boolean: bool,
    ) {
        self.text += &format!("{name} = ");
        if let Some(dimensions) = dimensions {
            let ranges: String =
                dimensions.iter().map(|(min, max)| format!("{min}..{max}, ")).collect();
            self.text += &format!("array{}d({ranges}[", dimensions.len());
        }
        for (position, &atom) in atoms.iter().enumerate() {
            self.text += if position > 0 { ", " } else { "" };
            match atom {
                Atom::Constant(value) => write_value(&mut self.text, value, is_boolean),
                Atom::Variable(variable) => {
                    self.variables.push(variable);
                    self.gaps.push((self.text.len(), is_boolean));
                }
            }
        }
        self.text += if dimensions.is_some() { "]);\n" } else { ";\n" };
    }

    /// A decision, in the words of the output. Other variables have lost their names.
    pub fn say(&self, variable: usize, narrowing: &Narrowing) -> String {
        let Some(gap) = self.variables.iter().position(|&it| it == variable) else {
            return narrowing.of_integer(&format!("hidden variable {variable}"));
        };
        let (at, is_boolean) = self.gaps[gap];
        let line = self.text[..at].rsplit('\n').next().unwrap_or_default();
        let name = name_after(line).unwrap_or_else(|| format!("variable {variable}"));
        if is_boolean { narrowing.of_boolean(&name) } else { narrowing.of_integer(&name) }
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.variables) + bytes_of(&self.gaps) + self.text.capacity()
    }

    pub fn render(&self, values: &[i64]) -> String {
        let mut text = String::with_capacity(self.text.len() + 3 * values.len());
        let mut copied = 0;
        for (&(at, is_boolean), &value) in self.gaps.iter().zip(values) {
            text += &self.text[std::mem::replace(&mut copied, at)..at];
            write_value(&mut text, value, is_boolean);
        }
        text + &self.text[copied..]
    }
}

/// The name of the variable or element that comes next in a line such as `q = array1d(1..8, [3, `.
fn name_after(line: &str) -> Option<String> {
    let (name, value) = line.split_once(" = ")?;
    let Some((head, elements)) = value.split_once('[') else { return Some(name.into()) };
    let mut position = elements.matches(',').count() as i128;
    let mut indices = Vec::new();
    for range in head.split_once('(')?.1.split_terminator(", ").collect::<Vec<_>>().iter().rev() {
        let (min, max) = range.split_once("..")?;
        let (min, max): (i128, i128) = (min.parse().ok()?, max.parse().ok()?);
        let size = (max - min + 1).max(1);
        indices.insert(0, (min + position % size).to_string());
        position /= size;
    }
    Some(format!("{name}[{}]", indices.join(",")))
}

fn write_value(text: &mut String, value: i64, is_boolean: bool) {
    match value {
        _ if is_boolean => *text += if value == 1 { "true" } else { "false" },
        // Most values are one digit, and formatting machinery would cost more than finding them.
        0..=9 => text.push(char::from(b'0' + value as u8)),
        _ => write!(text, "{value}").expect("a string takes any text"),
    }
}
