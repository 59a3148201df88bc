//! One judge for every problem: whatever the goal, and however the search is cut, split or shared
//! among threads, the solutions must be those that brute force found.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use fastrand::Rng;

use crate::job::cursor;
use crate::job::strand::Part;
use crate::{BigUint, Budget, Error, Goal, Job, Memory, Meter, Options, Outcome, Pool, Score};
use crate::{Searchable, State, Step};

pub static POOL: LazyLock<Pool> = LazyLock::new(|| Pool::new(4));

/// Runs `case` for each seed, and names the seed that fails.
pub fn for_seeds(seeds: u64, case: impl Fn(&mut Rng)) {
    for seed in 0..seeds {
        let run = std::panic::AssertUnwindSafe(|| case(&mut Rng::with_seed(seed)));
        assert!(std::panic::catch_unwind(run).is_ok(), "seed {seed} fails");
    }
}

/// Pearson's chi-squared test, failing only some six standard deviations from the mean.
pub fn assert_uniform(observed: &[usize]) {
    let expected = observed.iter().sum::<usize>() as f64 / observed.len() as f64;
    let deviation = |&count: &usize| (count as f64 - expected).powi(2) / expected;
    let chi_squared: f64 = observed.iter().map(deviation).sum();
    let freedom = observed.len() as f64 - 1.0;
    assert!(chi_squared < freedom + 6.0 * (2.0 * freedom).sqrt() + 16.0, "{observed:?}");
}

/// What a job, or several in a row, came to.
#[derive(Debug)]
pub struct Run<S> {
    pub solutions: Vec<S>,
    pub count: BigUint,
    pub nodes: u64,
    pub cursor: String,
    pub outcome: Outcome,
}

pub fn run<P: Searchable>(problem: &P, options: Options) -> Run<P::Solution> {
    let mut solutions = Vec::new();
    for report in POOL.start(Job::new(problem, options).unwrap()) {
        let report = report.unwrap();
        solutions.extend(report.solutions);
        if let (Some(outcome), Some(progress)) = (report.outcome, report.progress) {
            let (count, nodes) = (progress.count, progress.nodes);
            return Run { solutions, count, nodes, cursor: report.cursor, outcome };
        }
    }
    panic!("the job ended without an outcome");
}

pub fn solve<P: Searchable>(problem: &P, goal: Goal) -> Run<P::Solution> {
    run(problem, Options::new(goal))
}

pub fn first<P: Searchable>(problem: &P, goal: Goal, limit: u64) -> Run<P::Solution> {
    run(problem, Options { limit: Some(limit), ..Options::new(goal) })
}

pub fn split(problem: &impl Searchable, goal: Goal, cursor: &str, parts: usize) -> Vec<String> {
    let parts = NonZeroUsize::new(parts).unwrap();
    Meter::run(async |meter| Job::split(problem, goal, cursor, parts, meter).await).unwrap()
}

/// A cursor holds a goal as its position, so reading positions finds a new one too.
fn every_goal() -> impl Iterator<Item = Goal> {
    (0..).map_while(|position| postcard::from_bytes(&[position]).ok())
}

/// Checks every goal that applies.
pub fn check<P>(problem: &P, expected: Vec<P::Solution>, random: &mut Rng)
where
    P: Searchable<Solution: Ord + Debug + Clone>,
{
    check_scored(problem, expected, |_| 0, Clone::clone, random);
}

/// The same with an objective. `unscored` gives a solution as a plain listing would show it.
pub fn check_scored<P>(
    problem: &P,
    mut expected: Vec<P::Solution>,
    score: impl Fn(&P::Solution) -> Score,
    unscored: impl Fn(&P::Solution) -> P::Solution,
    random: &mut Rng,
) where
    P: Searchable<Solution: Ord + Debug + Clone>,
{
    expected.sort();
    let optimum = expected.iter().map(&score).max();
    if let Some(mut all) = traced(problem, Goal::All, random) {
        all.sort();
        assert_eq!(all, expected, "traced");
        assert_eq!(traced(problem, Goal::Any, random).unwrap().len(), expected.len().min(1));
        if problem.has_objective() {
            let improvements = traced(problem, Goal::Best, random).unwrap();
            assert!(improvements.is_sorted_by(|a, b| score(a) < score(b)), "{improvements:?}");
            assert_eq!(improvements.last().map(&score), optimum, "traced");
        }
    }
    for goal in
        every_goal().filter(|it| problem.has_objective() || !it.properties().needs_objective)
    {
        if goal == Goal::Sample {
            check_sample(problem, &expected, random);
            continue;
        }
        if goal == Goal::Top {
            let how_many = random.usize(1..12);
            let top = top(problem, how_many as u64, 0, random);
            let mut scores = Vec::from_iter(expected.iter().map(&score));
            scores.sort_by(|a, b| b.cmp(a));
            assert!(top.iter().map(&score).eq(scores.into_iter().take(how_many)), "{top:?}");
            let distinct = BTreeSet::from_iter(top.iter().map(&unscored));
            assert_eq!(distinct.len(), top.len(), "{top:?}");
            assert!(distinct.iter().all(|one| expected.binary_search(one).is_ok()), "{top:?}");
            continue;
        }
        for way in [Way::Whole, Way::Threads, Way::Limits, Way::Slices, Way::Split] {
            let mut trial = Trial { problem, goal, random, found: vec![], count: BigUint::ZERO };
            trial.run(way, String::new());
            let Trial { mut found, count, .. } = trial;
            let context = format!("{goal:?}, {way:?}");
            assert!(
                found.iter().all(|one| expected.binary_search(&unscored(one)).is_ok()),
                "{context}: {found:?}"
            );
            if goal == Goal::Best && way != Way::Split {
                assert!(found.is_sorted_by(|a, b| score(a) < score(b)), "{context}");
            }
            found.sort();
            match goal {
                Goal::All => assert_eq!(found, expected, "{context}"),
                Goal::Count => assert_eq!(count, expected.len().into(), "{context}"),
                Goal::Any if way == Way::Split => assert_eq!(found.is_empty(), expected.is_empty()),
                Goal::Any => assert_eq!(found.len(), expected.len().min(1), "{context}"),
                Goal::Best => assert_eq!(found.iter().map(&score).max(), optimum, "{context}"),
                Goal::Sample | Goal::Top => unreachable!("it has a check of its own"),
                Goal::AllBest => {
                    let ties = expected.iter().filter(|one| Some(score(one)) == optimum);
                    assert!(found.iter().all(|one| Some(score(one)) == optimum), "{context}");
                    assert!(found.iter().map(&unscored).eq(ties.cloned()), "{context}");
                }
            }
        }
        let genuine = first(problem, goal, 1).cursor;
        let cursors = [split(problem, goal, &genuine, 3), vec![genuine]].concat();
        survives_forgery(problem, goal, cursors, random);
    }
}

/// The solutions in a trace, if the problem has one. Its nodes must make a tree, in pre-order.
fn traced<P: Searchable>(problem: &P, goal: Goal, random: &mut Rng) -> Option<Vec<P::Solution>> {
    let mut trace = match problem.trace(goal, &Memory::new(usize::MAX)) {
        Err(Error::CannotTrace) => return None,
        trace => trace.unwrap(),
    };
    let mut solutions = Vec::new();
    let mut possible_depths = 0..=0;
    loop {
        let node = match trace.advance(&mut Budget::new(random.usize(1..200))).unwrap() {
            Step::Found(node) => node,
            Step::Finished => return Some(solutions),
            Step::Paused => continue,
        };
        assert!(possible_depths.contains(&node.depth), "{} in {possible_depths:?}", node.depth);
        possible_depths = 1..=node.depth;
        match node.state {
            State::Open => possible_depths = node.depth + 1..=node.depth + 1,
            State::Solved(solution) => solutions.push(solution),
            State::Bounded => assert_eq!(goal, Goal::Best),
            State::Dead => {}
        }
    }
}

/// A sample is uniform, and the same whatever the threads, the memory and the cuts.
fn check_sample<P>(problem: &P, expected: &[P::Solution], random: &mut Rng)
where
    P: Searchable<Solution: Ord + Debug + Clone>,
{
    /// Neighbouring solutions share a class, so that few draws give each class enough.
    const CLASSES: usize = 8;
    const REPEATED: usize = 12;
    let how_many = 30 * CLASSES as u64;
    let seed = random.u64(..);
    let whole = Options { how_many, seed, max_batch: 64, ..Options::new(Goal::Sample) };
    let sample = run(problem, whole.clone()).solutions;
    assert_eq!(sample.len() as u64, if expected.is_empty() { 0 } else { how_many });
    let ranks = Vec::from_iter(sample.iter().map(|one| expected.binary_search(one).unwrap()));
    // Stretching each rank over as many slots as there are classes makes the classes equal.
    let mut observed = [0; CLASSES];
    for rank in ranks {
        observed[(rank * CLASSES + random.usize(..CLASSES)) / expected.len()] += 1;
    }
    if !expected.is_empty() {
        assert_uniform(&observed);
    }

    let mut again = Vec::new();
    let mut options = whole;
    while again.len() < sample.len().min(REPEATED) {
        let memory = Memory::new([0, 2000, 20_000][random.usize(..3)]);
        let limit = Some(random.u64(1..6));
        let short = Options { memory, limit, threads: random.usize(1..4), ..options };
        let part = run(problem, with_enough_memory(problem, short));
        again.extend(part.solutions);
        options = Options { cursor: part.cursor, max_batch: 3, ..Options::new(Goal::Sample) };
    }
    assert_eq!(again, sample[..again.len()]);
}

/// The best solutions, from a search that is cut at random, in one way or another, or not at all.
pub fn top<P: Searchable>(
    problem: &P,
    how_many: u64,
    differ_by: u32,
    random: &mut Rng,
) -> Vec<P::Solution> {
    let whole = Options { how_many, differ_by, limit: Some(1), ..Options::new(Goal::Top) };
    survives_forgery(problem, Goal::Top, vec![run(problem, whole.clone()).cursor], random);
    let Job { header, strands, .. } = Job::new(problem, whole).unwrap();
    let mut cursor = cursor::encode(&header, strands.iter());
    let slices = random.usize(..2) * random.usize(..60);
    let way = if random.bool() { Way::Limits } else { Way::Threads };
    let mut trial = Trial { problem, goal: Goal::Top, random, found: vec![], count: BigUint::ZERO };
    for round in 1..slices {
        let steps = trial.random.usize(1..4 * round * round);
        cursor = trial.slice(cursor, steps);
    }
    trial.run(way, cursor);
    trial.found
}

/// Some problems cannot do without their tables.
fn with_enough_memory(problem: &impl Searchable, options: Options) -> Options {
    match Job::new(problem, options.clone()) {
        Err(Error::OutOfMemory(_)) => Options { memory: Memory::new(1 << 28), ..options },
        _ => options,
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Whole,
    Threads,
    /// Cut after a few solutions, or at a random report, again and again.
    Limits,
    /// Cut after a few nodes, again and again.
    Slices,
    /// Split, with some parts split again.
    Split,
}

struct Trial<'a, P: Searchable> {
    problem: &'a P,
    goal: Goal,
    random: &'a mut Rng,
    found: Vec<P::Solution>,
    count: BigUint,
}

impl<P: Searchable> Trial<'_, P> {
    /// Random settings. Small memories switch tables off, and so force the plain paths.
    fn options(&mut self, cursor: String, most_threads: usize) -> Options {
        let memory = Memory::new([0, 2000, 1 << 28, 1 << 28][self.random.usize(..4)]);
        let (threads, max_batch) = (self.random.usize(1..=most_threads), self.random.usize(1..9));
        let seed = if self.goal == Goal::Top { 0 } else { self.random.u64(..3) };
        let options =
            Options { cursor, memory, threads, max_batch, seed, ..Options::new(self.goal) };
        with_enough_memory(self.problem, options)
    }

    fn record(&mut self, options: Options) -> Option<String> {
        let limit = options.limit.unwrap_or(u64::MAX);
        let run = run(self.problem, options);
        assert!(run.solutions.len() as u64 <= limit);
        self.found.extend(run.solutions);
        self.count += run.count;
        (run.outcome != Outcome::Complete).then_some(run.cursor)
    }

    fn run(&mut self, way: Way, mut cursor: String) {
        match way {
            Way::Whole => assert_eq!(self.record(Options::new(self.goal)), None),
            Way::Threads => {
                let options = self.options(cursor, 4);
                assert_eq!(self.record(options), None);
            }
            Way::Limits => {
                for round in 1.. {
                    let limit = Some(self.random.u64(1..=3 * round));
                    let options = Options { limit, ..self.options(cursor, 4) };
                    let Some(rest) = self.drop_early(options) else { break };
                    cursor = rest;
                }
            }
            Way::Slices => {
                cursor = self.proven_cursor();
                for round in 1..40 {
                    let steps = self.random.usize(1..4 * round * round);
                    cursor = self.slice(cursor, steps);
                }
                self.run(Way::Threads, cursor);
            }
            Way::Split => {
                cursor = self.proven_cursor();
                let parts = self.random.usize(1..6);
                let cursors = split(self.problem, self.goal, &cursor, parts);
                assert_eq!(cursors, split(self.problem, self.goal, &cursor, parts));
                assert_eq!(cursors.len(), parts);
                for part in cursors {
                    for part in split(self.problem, self.goal, &part, self.random.usize(1..3)) {
                        self.run(Way::Threads, part);
                    }
                }
            }
        }
    }

    /// Reads some reports and then drops the job, as a client whose stream is cut does.
    fn drop_early(&mut self, options: Options) -> Option<String> {
        if self.goal == Goal::Count || self.random.bool() {
            return self.record(options);
        }
        let running = POOL.start(Job::new(self.problem, options).unwrap());
        let mut rest = None;
        for report in running.take(self.random.usize(1..4)).map(Result::unwrap) {
            self.found.extend(report.solutions);
            rest = (report.outcome != Some(Outcome::Complete)).then_some(report.cursor);
        }
        rest
    }

    /// The start of the search, past the proof if it is for all optima.
    fn proven_cursor(&self) -> String {
        if self.goal != Goal::AllBest {
            return String::new();
        }
        let mut running = POOL.start(Job::new(self.problem, Options::new(self.goal)).unwrap());
        let report = running.next().unwrap().unwrap();
        assert!(report.solutions.is_empty());
        report.cursor
    }

    /// Searches the cursor's first strand for a few steps, which no clock could arrange repeatably.
    fn slice(&mut self, cursor: String, steps: usize) -> String {
        let options = self.options(cursor.clone(), 1);
        let Job { mut header, mut strands, mut tree, .. } =
            Job::new(self.problem, options).unwrap();
        if strands.is_empty() {
            return cursor;
        }
        tree.explorer.position().start(Part { strand: strands.remove(0), share: 1.0 });
        tree.explorer.position().require(header.least());
        let mut budget = Budget::new(steps);
        let mut step = Step::Paused;
        while matches!(step, Step::Paused) && !budget.is_spent() {
            step = tree.explorer.advance(&mut budget).unwrap();
        }
        let position = tree.explorer.position();
        let given = if self.random.bool() { position.give_away() } else { None };
        strands.extend(given.into_iter().chain(position.remaining()).map(|part| part.strand));
        let findings = position.take_findings();
        self.count += findings.counted.total();
        if let Step::Found(solution) = step {
            self.found.push(solution);
            match self.goal {
                Goal::Any => strands.clear(),
                Goal::Best => header.best = findings.score,
                Goal::All | Goal::Count | Goal::AllBest | Goal::Sample | Goal::Top => {}
            }
        }
        cursor::encode(&header, strands.iter())
    }
}

/// A cursor with a sound checksum and altered decisions is searched or refused, and never panics.
fn survives_forgery(problem: &impl Searchable, goal: Goal, cursors: Vec<String>, random: &mut Rng) {
    for part in cursors {
        let (header, mut strands) = cursor::decode(&part).unwrap().unwrap();
        for strand in strands.iter_mut().filter(|strand| !strand.0.is_empty()) {
            let level = random.usize(..strand.0.len());
            let (copy, decision) = (strand.0[level], &mut strand.0[level]);
            let wild = [random.u64(..8), random.u64(..70), u64::MAX - random.u64(..2)];
            let wild = wild[random.usize(..3)];
            match random.u8(..6) {
                0 => decision.subject = wild,
                1 => decision.pivot = wild as i64,
                2 => (decision.first, decision.last) = (wild, wild),
                3 => decision.last = decision.last.max(wild),
                4 => decision.first = decision.first.min(wild),
                _ => strand.0.push(crate::Decision { subject: strand.0.len() as u64, ..copy }),
            }
        }
        let cursor = cursor::encode(&header, strands.iter());
        let options = Options { cursor, limit: Some(20), ..Options::new(goal) };
        let last = POOL.start(Job::new(problem, options).unwrap()).last().unwrap();
        assert!(matches!(last, Ok(_) | Err(Error::Cursor(_))));
    }
}
