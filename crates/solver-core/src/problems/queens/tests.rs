use std::io::Write;

use super::kernel::{Kernel, Row};
use super::lanes::Isa;
use super::*;
use crate::harness::{check, first, for_seeds, solve};
use crate::{Options, Search};

fn is_solution(columns: &[u32]) -> bool {
    let lines = |line: fn(usize, usize) -> isize| {
        let lines = columns.iter().enumerate().map(|(row, &column)| line(row, column as usize));
        lines.collect::<std::collections::HashSet<_>>().len() == columns.len()
    };
    columns.iter().all(|&column| (column as usize) < columns.len())
        && lines(|_, column| column as isize)
        && lines(|row, column| (row + column) as isize)
        && lines(|row, column| row as isize - column as isize)
}

fn brute_force(n: u32, placed: &[Square], blocked: &[Square]) -> Vec<Vec<u32>> {
    let mut boards = vec![vec![]];
    for _ in 0..n {
        let longer = |board: Vec<u32>| {
            let columns: Vec<u32> = (0..n).filter(|column| !board.contains(column)).collect();
            columns.into_iter().map(move |column| [&board[..], &[column]].concat())
        };
        boards = boards.into_iter().flat_map(longer).collect();
    }
    boards.retain(|board| {
        let holds = |&(row, column): &Square| board[row as usize] == column;
        placed.iter().all(holds) && !blocked.iter().any(holds) && is_solution(board)
    });
    boards
}

fn empty(n: u32) -> Queens {
    Queens::new(n, &[], &[]).unwrap()
}

#[test]
fn empty_boards_match_brute_force() {
    for n in 0..=8 {
        check(&empty(n), brute_force(n, &[], &[]), &mut fastrand::Rng::with_seed(n.into()));
    }
}

#[test]
fn placed_and_blocked_squares_match_brute_force() {
    for_seeds(60, |random| {
        let n = random.u32(1..8);
        let mut squares = |most| -> Vec<Square> {
            (0..random.u32(..most)).map(|_| (random.u32(..n), random.u32(..n))).collect()
        };
        let placed = squares(3);
        let blocked = squares(8);
        check(
            &Queens::new(n, &placed, &blocked).unwrap(),
            brute_force(n, &placed, &blocked),
            random,
        );
    });
}

#[test]
fn large_boards_with_a_planted_solution_match_brute_force() {
    for_seeds(12, |random| {
        let n = random.u32(24..44);
        let options = Options { seed: random.u64(..), ..Options::new(Goal::Any) };
        let planted = crate::harness::run(&empty(n), options).solutions.remove(0);
        let mut rows: Vec<u32> = (0..n).collect();
        random.shuffle(&mut rows);
        let (open, given) = rows.split_at(7);
        let placed: Vec<Square> = given.iter().map(|&row| (row, planted[row as usize])).collect();
        let orders = crate::problems::multiset::Permutations::new(
            &["0", "1", "2", "3", "4", "5", "6"],
            None,
        );
        let boards = solve(&orders.unwrap(), Goal::All).solutions.into_iter().map(|order| {
            let mut board = planted.clone();
            for (&row, from) in open.iter().zip(order) {
                board[row as usize] = planted[open[from.parse::<usize>().unwrap()] as usize];
            }
            board
        });
        let expected = boards.filter(|board| is_solution(board)).collect();
        check(&Queens::new(n, &placed, &[]).unwrap(), expected, random);
    });
}

#[test]
fn counts_match_oeis_a000170() {
    let counts = [1u32, 1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680, 14200, 73712, 365596, 2279184];
    for (n, count) in (0..).zip(counts) {
        assert_eq!(solve(&empty(n), Goal::Count).count, count.into(), "n = {n}");
    }
}

#[test]
fn every_kernel_that_this_cpu_has_agrees_with_the_plain_tree() {
    for_seeds(150, |random| {
        // Rows and columns are spread over boards of up to 32, to reach both widths of lane.
        let size = random.usize(2..11);
        let n = random.u32(10..=32);
        let mut pick = || {
            let mut lines: Vec<u32> = (0..n).collect();
            random.shuffle(&mut lines);
            lines.truncate(size);
            lines.sort_unstable();
            lines
        };
        let indices = pick();
        let columns = pick();
        let columns = columns.iter().fold(0, |mask, column| mask | 1 << column);
        let row = |index| Row { index, open: columns & (random.u32(..) | random.u32(..)) };
        let rows: Vec<Row> = indices.into_iter().map(row).collect();
        fn plain(rows: &[Row], queens: &mut Vec<Square>) -> u64 {
            let Some((row, rest)) = rows.split_first() else { return 1 };
            let open =
                queens.iter().fold(row.open, |open, &queen| open & !attacked(queen, row.index));
            let count = |column| {
                queens.push((row.index, column));
                let count = plain(rest, queens);
                queens.pop();
                count
            };
            (0..32).filter(|column| open >> column & 1 == 1).map(count).sum()
        }
        let expected = plain(&rows, &mut Vec::new());
        for (name, isa) in Isa::available() {
            assert_eq!(
                Kernel::default().count_with(isa, &rows).solutions,
                Some(expected),
                "{name}"
            );
        }
    });
    // The test harness hides what `println!` writes, and this should be seen.
    let names = Vec::from_iter(Isa::available().map(|(name, _)| name));
    writeln!(std::io::stderr(), "queens kernels that this CPU could test: {names:?}").unwrap();
}

#[test]
fn finding_endings_at_once_changes_no_solution_and_no_order() {
    assert_eq!(Search::new(RowByRow::new(&empty(11).0).finding_endings()).count(), 2680);
    for_seeds(40, |random| {
        let n = random.u32(1..13);
        let blocked = Vec::from_iter((0..n).map(|_| (random.u32(..n), random.u32(..n))));
        let plain = RowByRow::new(&Queens::new(n, &[], &blocked).unwrap().0);
        assert!(Search::new(plain.clone().finding_endings()).eq(Search::new(plain)));
    });
}

#[test]
fn any_solves_large_boards_and_follows_its_seed() {
    for n in (4..200).chain([1000]) {
        let board = solve(&empty(n), Goal::Any).solutions.remove(0);
        assert!(board.len() == n as usize && is_solution(&board), "n = {n}");
    }
    let seeded =
        |seed| crate::harness::run(&empty(60), Options { seed, ..Options::new(Goal::Any) });
    assert_eq!(seeded(1).solutions, seeded(1).solutions);
    assert_ne!(seeded(1).solutions, seeded(2).solutions);
}

#[test]
fn listing_a_large_board_gets_going() {
    for n in 33..130 {
        let boards = first(&empty(n), Goal::All, 2).solutions;
        assert!(boards[0] != boards[1] && boards.iter().all(|board| is_solution(board)));
    }
}

#[test]
fn the_order_of_squares_does_not_change_the_problem() {
    let fingerprint = |blocked| Queens::new(8, &[], blocked).unwrap().fingerprint();
    assert_eq!(fingerprint(&[(1, 2), (3, 4)]), fingerprint(&[(3, 4), (1, 2), (3, 4)]));
    assert_ne!(fingerprint(&[(1, 2)]), Queens::new(8, &[(1, 2)], &[]).unwrap().fingerprint());
}

#[test]
fn bad_boards_name_their_field() {
    assert_eq!(Queens::new(4, &[(0, 0), (1, 4)], &[]).unwrap_err().field, "placed[1].column");
    assert_eq!(Queens::new(4, &[], &[(4, 0)]).unwrap_err().field, "blocked[0].row");
    assert_eq!(Queens::new(20_001, &[], &[]).unwrap_err().field, "n");
}
