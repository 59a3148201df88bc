//! A decision tree: as indented text, as JSON, or for Graphviz.

use std::io::{self, BufWriter, Stdout, Write};

use solver_proto::v1::solution::Kind;
use solver_proto::v1::{NodeState, Outcome, TraceNode};

use super::text::{visible, write_json};
use super::views::multiset;
use super::{Exit, counted, note};

/// The most characters of a solution that stand beside its node.
const LONGEST_SUMMARY: usize = 72;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TraceFormat {
    Text,
    Json,
    Dot,
}

pub struct TracePrinter {
    out: BufWriter<Stdout>,
    format: TraceFormat,
    /// A drawing waits for the whole tree, as a node's line shows whether a sibling follows.
    drawn: Vec<DrawnNode>,
    nodes: u64,
    solutions: u64,
}

struct DrawnNode {
    depth: usize,
    choice: String,
    state: NodeState,
    summary: String,
}

impl TracePrinter {
    pub fn new(format: TraceFormat) -> Self {
        Self {
            out: BufWriter::new(io::stdout()),
            format,
            drawn: Vec::new(),
            nodes: 0,
            solutions: 0,
        }
    }

    pub fn add(&mut self, nodes: Vec<TraceNode>) -> io::Result<()> {
        for node in nodes {
            self.nodes += 1;
            self.solutions += u64::from(node.state() == NodeState::Solved);
            match self.format {
                TraceFormat::Json => write_json(&node, &mut self.out)?,
                TraceFormat::Text | TraceFormat::Dot => self.drawn.push(DrawnNode::new(&node)),
            }
        }
        self.out.flush()
    }

    /// Draws the tree, and says how much of it that is.
    pub fn close(mut self, outcome: Outcome) -> io::Result<Exit> {
        match self.format {
            TraceFormat::Json => {}
            TraceFormat::Text => write_text(&self.drawn, &mut self.out)?,
            TraceFormat::Dot => write_dot(&self.drawn, &mut self.out)?,
        }
        self.out.flush()?;
        let (ending, exit) = match outcome {
            Outcome::Complete if self.solutions == 0 => ("search complete", Exit::NoneExists),
            Outcome::Complete => ("search complete", Exit::Found),
            Outcome::LimitReached => ("limit reached; a larger --limit shows more", Exit::Found),
            Outcome::TimeLimit => ("stopped at the time limit", Exit::Stopped),
            Outcome::Interrupted | Outcome::Unspecified => ("stopped", Exit::Stopped),
        };
        note(&format!(
            "{}, {}, {ending}",
            counted(self.nodes, "node"),
            counted(self.solutions, "solution")
        ));
        Ok(exit)
    }
}

impl DrawnNode {
    fn new(node: &TraceNode) -> Self {
        let solution = node.solution.as_ref().and_then(|solution| solution.kind.as_ref());
        let mut summary = solution.map(summarise).unwrap_or_default();
        if let Some((end, _)) = summary.char_indices().nth(LONGEST_SUMMARY) {
            summary.replace_range(end.., "...");
        }
        Self {
            depth: node.depth as usize,
            choice: if node.depth == 0 { "start".into() } else { visible(&node.choice).into() },
            state: node.state(),
            summary: visible(&summary).into(),
        }
    }
}

/// A solution in a few words. It is empty where the path to it says as much.
fn summarise(solution: &Kind) -> String {
    let words =
        |items: &[String]| Vec::from_iter(items.iter().map(|it| multiset::word(it))).join(" ");
    match solution {
        Kind::Queens(it) => Vec::from_iter(it.columns.iter().map(u32::to_string)).join(" "),
        Kind::Permutations(it) => words(&it.items),
        Kind::Combinations(it) => words(&it.items),
        Kind::Knapsack(it) => format!("weight {}, value {}", it.weight, it.value),
        Kind::SubsetSum(it) => format!("total {}", it.total),
        Kind::Wildcard(_) | Kind::ExactCover(_) => String::new(),
        Kind::Flatzinc(it) => it.output.trim_end().replace('\n', " "),
        Kind::Model(it) if !it.objective.is_empty() => format!("objective {}", it.objective),
        Kind::Model(it) => {
            let labels = it.labels.iter().map(|(name, value)| format!("{name} = {value}"));
            let integers = it.integers.iter().map(|(name, value)| format!("{name} = {value}"));
            let true_ones = it.booleans.iter().filter(|it| *it.1).map(|it| it.0.clone());
            Vec::from_iter(labels.chain(integers).chain(true_ones).take(LONGEST_SUMMARY)).join(", ")
        }
    }
}

fn write_text(nodes: &[DrawnNode], out: &mut impl Write) -> io::Result<()> {
    // For each level above the current node: whether its line goes on down to a later sibling.
    let mut goes_on = Vec::new();
    for (node, has_sibling) in nodes.iter().zip(later_siblings(nodes)) {
        goes_on.truncate(node.depth.saturating_sub(1));
        let mut line = String::from_iter(goes_on.iter().map(|&it| if it { "│  " } else { "   " }));
        if node.depth > 0 {
            line += if has_sibling { "├─ " } else { "└─ " };
            goes_on.push(has_sibling);
        }
        let mark = match node.state {
            NodeState::Dead => "  ✗ dead end",
            NodeState::Bounded => "  ✂ bounded",
            NodeState::Solved if node.summary.is_empty() => "  ✓ solution",
            NodeState::Solved => "  ✓ solution: ",
            NodeState::Open | NodeState::Unspecified => "",
        };
        writeln!(out, "{line}{}{mark}{}", node.choice, node.summary)?;
    }
    Ok(())
}

/// For each node, whether its parent has a later child.
fn later_siblings(nodes: &[DrawnNode]) -> Vec<bool> {
    let mut has_sibling = vec![false; nodes.len()];
    let mut path: Vec<usize> = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        if let Some(&earlier) = path.get(node.depth) {
            has_sibling[earlier] = true;
        }
        path.truncate(node.depth);
        path.push(index);
    }
    has_sibling
}

fn write_dot(nodes: &[DrawnNode], out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "digraph search {{\n  ordering=out;")?;
    writeln!(
        out,
        r#"  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica];"#
    )?;
    let mut path = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let (below, fill) = match node.state {
            NodeState::Dead => ("dead end", "mistyrose"),
            NodeState::Bounded => ("bounded", "lightyellow"),
            NodeState::Solved if node.summary.is_empty() => ("solution", "palegreen"),
            NodeState::Solved => (&*node.summary, "palegreen"),
            NodeState::Open | NodeState::Unspecified => ("", "white"),
        };
        let lines = [&*node.choice, below].into_iter().filter(|line| !line.is_empty());
        let label = Vec::from_iter(lines.map(escape_for_dot)).join("\\n");
        writeln!(out, r#"  n{index} [label="{label}", fillcolor={fill}];"#)?;
        path.truncate(node.depth);
        if let Some(parent) = path.last() {
            writeln!(out, "  n{parent} -> n{index};")?;
        }
        path.push(index);
    }
    writeln!(out, "}}")
}

/// In a label, Graphviz reads both backslashes and HTML's entities.
fn escape_for_dot(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
