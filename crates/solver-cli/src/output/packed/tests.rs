use serde_json::{Value, json};
use solver_proto::v1::Problem;
use solver_proto::v1::legend::{Column, LabelList};

use super::*;
use crate::output::{views, write_solution};

const FORMATS: [Format; 3] = [Format::Text, Format::Json, Format::Csv];
const LABELS: [&str; 7] =
    ["", "plain", "=1+1", "a,\"b\";c", "\u{1b}[2J\u{202e}\n", "広い", "end \u{a0}"];
const INTEGERS: [i64; 7] = [0, 1, -1, 1000, -64, 99, i64::MIN];

fn problem(json: Value) -> Kind {
    serde_json::from_value::<Problem>(json).unwrap().kind.unwrap()
}

/// Checks that every line from a template is what the view writes, and says how many there were.
fn lines_that_agree(problem: &Kind, legend: &Legend, solutions: &[PackedSolution]) -> [usize; 3] {
    FORMATS.map(|format| {
        let view = views::view(problem);
        let mut rows = PackedRows::new(problem);
        rows.set_legend(legend.clone());
        let mut lines = 0;
        for (solution, number) in solutions.iter().zip(1..) {
            rows.read(&solution.encode_to_vec()).unwrap();
            assert_eq!(rows.current, *solution);
            let tuned = rows.line(&*view, format).map(|line| line.escape_ascii().to_string());
            let mut plain = Vec::new();
            write_solution(&rows.unpack().unwrap(), number, &*view, format, &mut plain).unwrap();
            if let Some(tuned) = tuned {
                assert_eq!(tuned, plain.escape_ascii().to_string());
                lines += 1;
            }
        }
        lines
    })
}

#[test]
fn lists_come_out_as_the_views_write_them() {
    let check = |json: Value, texts: &[&str], expected: [usize; 3]| {
        // The first goes to the view, and so does a line that would be empty.
        let lists: [&[i64]; 5] = [&[1], &[0, 1, 2, 3, 4, 5, 6], &[6, 0], &[0], &[]];
        let texts = Vec::from_iter(texts.iter().map(|&text| text.to_owned()));
        let solutions = lists.map(|it| PackedSolution { numbers: it.into(), texts: texts.clone() });
        assert_eq!(lines_that_agree(&problem(json), &Legend::default(), &solutions), expected);
    };
    check(json!({"queens": {"n": 7}}), &[], [0, 4, 3]);
    check(json!({"permutations": {"items": LABELS}}), &[], [3, 4, 4]);
    check(json!({"combinations": {"items": LABELS}}), &[], [3, 4, 4]);
    for ids in [LABELS, [""; 7]] {
        let items = ids.map(|id| json!({"id": id}));
        check(json!({"exactCover": {"options": items}}), &[], [0, 4, 0]);
        check(json!({"knapsack": {"items": items}}), &["1.50", "-2"], [0, 4, 0]);
        check(json!({"subsetSum": {"entries": items}}), &["1.50", "-2"], [0, 4, 0]);
        check(json!({"subsetSum": {"entries": items}}), &["1", "\"\u{1b}"], [0, 0, 0]);
    }
}

/// A name's first letter says what its variable is: an integer, a label or a Boolean.
fn model(names: &[&str]) -> (Kind, Legend, Vec<PackedSolution>) {
    let variable = |name: &&str| match name.as_bytes()[0] {
        b'i' => json!({"name": name, "integers": INTEGERS.map(|it| it.to_string())}),
        b'l' => json!({"name": name, "labels": LABELS}),
        _ => json!({"name": name, "boolean": true}),
    };
    let variables = Vec::from_iter(names.iter().map(variable));
    let column = |&name: &&str| Column {
        name: name.into(),
        boolean: name.starts_with('b'),
        label_list: name.starts_with('l').then_some(0),
    };
    let label_lists = vec![LabelList { labels: LABELS.map(String::from).into() }];
    let legend = Legend { columns: names.iter().map(column).collect(), label_lists };
    let number = |(name, pick): (&&str, usize)| match name.as_bytes()[0] {
        b'i' => INTEGERS[pick % 7],
        b'l' => pick as i64 % 7,
        _ => pick as i64 % 2,
    };
    let solution = |first| PackedSolution {
        numbers: names.iter().zip(first..).map(number).collect(),
        texts: Vec::new(),
    };
    (problem(json!({"model": {"variables": variables}})), legend, (0..15).map(solution).collect())
}

#[test]
fn models_come_out_as_the_view_writes_them() {
    let long = "b".repeat(200);
    let cases: [(&[&str], _); 5] = [
        (&["lz", "b2", "iz\"\u{9b}", "b1", "ia", "l広"], [14, 14, 14]),
        (&["b", "l"], [14, 14, 14]),
        (&["ic", "ib", "ia", "id"], [14, 14, 14]),
        // Text that is so wide goes down the page.
        (&["i", &long], [0, 14, 14]),
        // The empty label leaves its line empty.
        (&["l"], [12, 14, 12]),
    ];
    for (names, expected) in cases {
        let (problem, legend, mut solutions) = model(names);
        assert_eq!(lines_that_agree(&problem, &legend, &solutions), expected);
        solutions.iter_mut().for_each(|solution| solution.texts.push("4".into()));
        assert_eq!(lines_that_agree(&problem, &legend, &solutions), [0; 3]);
    }
}

#[test]
fn a_solution_that_does_not_fit_the_problem_is_an_error() {
    let (problem, legend, _) = model(&["i", "l"]);
    let view = views::view(&problem);
    let mut rows = PackedRows::new(&problem);
    rows.set_legend(legend);
    for numbers in [vec![], vec![1], vec![1, 7], vec![1, -1], vec![1, 1, 1]] {
        rows.read(&PackedSolution { numbers, texts: Vec::new() }.encode_to_vec()).unwrap();
        assert!(rows.line(&*view, Format::Json).is_none());
        assert!(rows.unpack().unwrap_err().to_string().contains("does not fit"));
    }
}
