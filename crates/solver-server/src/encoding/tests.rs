use prost::Message;
use solver_core::problems::model::{Assignment, Definition, Domain, Model, Rule};
use solver_core::{Decimal, Goal, Job, Meter, Options, Pool};
use solver_proto::v1::solution::Kind;
use solver_proto::v1::{self as wire, ModelSolution, PackedSolution, SolveResponse};

use super::*;

const PACKED: Form = Form::Packed { most_legend_bytes: 0 };

fn packed_message(numbers: Vec<i64>, texts: Vec<String>) -> Vec<u8> {
    let packed = vec![PackedSolution { numbers, texts }];
    SolveResponse { packed, ..SolveResponse::default() }.encode_to_vec()
}

#[test]
fn lists_equal_the_generated_encoding() {
    let names = Vec::from_iter((0..300).map(|length| "é".repeat(length)));
    let encoder = |kind, names: &[String], form| {
        let ids = Meter::run(async |meter| Ids::new(names, |name| name, meter).await);
        ListEncoder { kind, ids: ids.into(), form }
    };
    let totals = [Decimal::new(-150, 2), Decimal::ZERO];
    let [first, second] = totals.map(|total| total.to_string());
    for size in [0, 1, 3, 127, 128, 300] {
        let indices = Vec::from_iter(0..size);
        let ids = names[..size as usize].to_vec();
        let check = |kind, names: &[String], totals: &[Decimal], plain| {
            let tuned = encoder(kind, names, Form::Named).encode(&indices, totals);
            assert_eq!(tuned, encode_message(plain));
        };
        let columns = indices.clone();
        check(ListKind::Queens, &[], &[], Kind::Queens(wire::QueensSolution { columns }));
        let order = wire::PermutationsSolution { items: ids.clone() };
        check(ListKind::Permutations, &names, &[], Kind::Permutations(order));
        let choice = wire::CombinationsSolution { items: ids.clone() };
        check(ListKind::Combinations, &names, &[], Kind::Combinations(choice));
        let cover = wire::ExactCoverSolution { indices: indices.clone(), ids: ids.clone() };
        check(ListKind::ExactCover, &names, &[], Kind::ExactCover(cover));
        let packing = wire::KnapsackSolution {
            indices: indices.clone(),
            ids: Vec::new(),
            weight: first.clone(),
            value: second.clone(),
        };
        check(ListKind::Knapsack, &[String::new()], &totals, Kind::Knapsack(packing));
        let subset = wire::SubsetSumSolution {
            indices: indices.clone(),
            ids,
            total: first.clone(),
            difference: second.clone(),
        };
        check(ListKind::SubsetSum, &names, &totals, Kind::SubsetSum(subset));

        let packed = encoder(ListKind::SubsetSum, &names, PACKED).encode(&indices, &totals);
        let texts = vec![first.clone(), second.clone()];
        assert_eq!(packed[..], packed_message((0..size.into()).collect(), texts));
    }
}

#[test]
fn lists_are_packed_alike_whether_or_not_they_fit_inline() {
    let encoder = ListEncoder { kind: ListKind::SubsetSum, ids: Default::default(), form: PACKED };
    let totals = [Decimal::new(-150, 2), Decimal::ZERO, Decimal::MAX];
    let mut inline = 0;
    for position in [0, 63, 64, 8191, 8192, u32::MAX] {
        for (length, totals) in (0..60).flat_map(|it| [0, 1, 2, 3].map(|n| (it, &totals[..n]))) {
            let positions = vec![position; length];
            let texts = totals.iter().map(Decimal::to_string).collect();
            let plain = packed_message(vec![position.into(); length], texts);
            assert_eq!(encoder.encode(&positions, totals)[..], plain);
            let fits = plain.len() <= INLINE_BYTES && !totals.contains(&Decimal::MAX);
            assert_eq!(inline::pack(&positions, totals).is_some(), fits);
            inline += usize::from(fits);
        }
    }
    assert!(inline > 100);
}

#[test]
fn decimals_are_written_as_they_display() {
    let mantissas = [0, 1, -1, 9, 10, -1205, i64::MIN.into(), u64::MAX.into(), 1 << 90];
    for (mantissa, places) in
        mantissas.into_iter().flat_map(|it| (0..=28).map(move |places| (it, places)))
    {
        let number = Decimal::from_i128_with_scale(mantissa, places);
        let [mut tuned, mut plain] = [(); 2].map(|()| writer::Writer::default());
        tuned.decimal(1, number);
        plain.text(1, &number.to_string());
        assert_eq!(tuned.0, plain.0, "{number}");
    }
}

fn mixed_model() -> Model {
    let labels = Domain::Labels(vec![String::new(), "é".into(), "x".repeat(20_000)]);
    let mut definition = Definition::default();
    definition.variables = vec![
        ("z".into(), Domain::Boolean),
        ("n".into(), Domain::Integers(vec![-1 << 60, -1, 0, 127, 128])),
        ("long".repeat(40), labels),
        ("a".into(), Domain::Boolean),
    ];
    definition.objective = Some("n".into());
    let mut never_met = Rule::new("n > 128");
    never_met.each = "i in range(2)".into();
    never_met.penalty = "1".into();
    definition.rules.push(never_met);
    Model::new(definition).unwrap()
}

fn through_maps(model: &Model, found: &Assignment) -> ModelSolution {
    let mut solution = ModelSolution {
        objective: found.objective.map(|it| it.to_string()).unwrap_or_default(),
        broken_rules: found.broken_rules.iter().map(|&it| model.broken_rule(it).into()).collect(),
        ..ModelSolution::default()
    };
    for ((name, domain), &value) in model.shown().zip(&found.values) {
        let name = name.clone();
        match domain.resolved() {
            Domain::Labels(labels) => {
                _ = solution.labels.insert(name, labels[value as usize].clone())
            }
            Domain::Boolean => _ = solution.booleans.insert(name, value == 1),
            _ => _ = solution.integers.insert(name, value),
        }
    }
    solution
}

#[test]
fn models_equal_the_generated_encoding_but_for_the_order() {
    let model = mixed_model();
    let pool = Pool::new(1);
    let mut compared = 0;
    for goal in [Goal::All, Goal::AllBest] {
        let reports = pool.start(Job::new(&model, Options::new(goal)).unwrap());
        for found in reports.flat_map(|report| report.unwrap().solutions) {
            let solution = through_maps(&model, &found);
            let objective = Some(solution.objective.clone()).filter(|it| !it.is_empty());
            let texts = objective.into_iter().chain(solution.broken_rules.clone()).collect();
            let packed = packed_message(found.values.clone(), texts);
            assert_eq!(model::packed(&model, &found)[..], packed);

            let tuned = model::named(&model, &found);
            let plain = encode_message(Kind::Model(solution));
            assert_eq!(tuned.len(), plain.len());
            assert_eq!(SolveResponse::decode(&*tuned), SolveResponse::decode(&*plain));
            compared += 1;
        }
    }
    assert_eq!(compared, 60 + 12);
}

#[test]
fn a_legend_lists_an_arrays_labels_once_and_keeps_to_its_size() {
    let labels = Box::new(Domain::Labels(vec!["on".into(), "off".into()]));
    let mut definition = Definition::default();
    definition.variables = vec![
        ("first".into(), Domain::Labels(vec!["only".into()])),
        ("x".into(), Domain::Array { each: "i in range(2)".into(), domain: labels }),
        ("flag".into(), Domain::Boolean),
        ("size".into(), Domain::Range(0, 9)),
    ];
    let model = Model::new(definition).unwrap();
    let within = |bytes| Meter::run(async |meter| legend::encode(&model, bytes, meter).await);
    let legend = SolveResponse::decode(&*within(100).unwrap()).unwrap().legend.unwrap();
    let columns = legend.columns.iter().map(|it| (&*it.name, it.boolean, it.label_list));
    let expected = [
        ("first", false, Some(0)),
        ("x[0]", false, Some(1)),
        ("x[1]", false, Some(1)),
        ("flag", true, None),
        ("size", false, None),
    ];
    assert_eq!(Vec::from_iter(columns), expected);
    let lists = Vec::from_iter(legend.label_lists.iter().map(|list| list.labels.join(" ")));
    assert_eq!(lists, ["only", "on off"]);
    assert!(within(legend.encoded_len()).is_some());
    assert!(within(legend.encoded_len() - 1).is_none());
}
