//! Tasks that share a resource. A task runs from its start up to, but not at, start + duration.
//! Neither durations nor demands may be negative.

use super::{Event, Int, Narrowed, Propagator, Store, watch};
use crate::problems::constraints::store::ensure;

#[derive(Clone, Copy)]
pub(crate) struct Task {
    pub start: Int,
    pub duration: Int,
    pub demand: Int,
}

/// What is sure about a task's time. In the mirror, time runs backwards, so that one piece of code
/// can raise earliest starts and lower latest ones.
#[derive(Clone, Copy, Default)]
struct Window {
    earliest: i64,
    latest: i64,
    length: i64,
}

impl Task {
    fn window(self, store: &Store, is_mirrored: bool) -> Window {
        let ((earliest, latest), length) = (store.bounds(self.start), store.min(self.duration));
        match is_mirrored {
            false => Window { earliest, latest, length },
            true => Window { earliest: -latest - length, latest: -earliest - length, length },
        }
    }

    fn delay(
        self,
        store: &mut Store,
        window: Window,
        earliest: i64,
        is_mirrored: bool,
    ) -> Narrowed {
        match is_mirrored {
            false => store.set_min(self.start, earliest),
            true => store.set_max(self.start, -earliest - window.length),
        }
    }
}

fn watch_tasks(tasks: &[Task]) -> Vec<(Int, Event)> {
    watch(tasks.iter().flat_map(|task| [&task.start, &task.duration, &task.demand]), Event::Bounds)
}

fn forbid_negatives(tasks: &[Task], store: &mut Store) -> Narrowed {
    tasks.iter().try_for_each(|task| {
        store.set_min(task.duration, 0).and_then(|()| store.set_min(task.demand, 0))
    })
}

/// At no time do the running tasks demand more than the capacity. It reasons from the timetable of
/// the times at which each task runs wherever it starts.
pub struct Cumulative {
    pub tasks: Vec<Task>,
    pub capacity: Int,
}

impl Cumulative {
    /// `profile` becomes the sure load from each time on.
    fn sweep(
        &self,
        store: &mut Store,
        is_mirrored: bool,
        profile: &mut Vec<(i64, i64)>,
    ) -> Narrowed {
        profile.clear();
        for task in &self.tasks {
            let (Window { earliest, latest, length }, demand) =
                (task.window(store, is_mirrored), store.min(task.demand));
            if latest < earliest + length && demand > 0 {
                profile.extend([(latest, demand), (earliest + length, -demand)]);
            }
        }
        profile.sort_unstable();
        let (mut load, mut peak) = (0, 0);
        for step in profile.iter_mut() {
            load += step.1;
            (step.1, peak) = (load, peak.max(load));
        }
        // Narrowing waits until the profile has been read, as tasks may share variables with it.
        let (capacity, steps) = (store.max(self.capacity), profile.len());
        for (task, position) in self.tasks.iter().zip(0..) {
            let (window, demand) = (task.window(store, is_mirrored), store.min(task.demand));
            if window.length == 0 || demand + peak <= capacity || window.earliest == window.latest {
                continue;
            }
            let (own, mut start) =
                (window.latest..window.earliest + window.length, window.earliest);
            let first = profile[..steps].partition_point(|step| step.0 <= start).saturating_sub(1);
            for pair in profile[first..steps].windows(2) {
                let ((from, load), (until, _)) = (pair[0], pair[1]);
                if from >= start + window.length {
                    break;
                }
                if from < until && load + demand > capacity && !own.contains(&from) {
                    start = until;
                }
            }
            profile.push((position, start + if is_mirrored { window.length } else { 0 }));
        }
        store.set_min(self.capacity, peak)?;
        profile[steps..].iter().try_for_each(|&(position, start)| {
            self.tasks[position as usize].delay(store, Window::default(), start, is_mirrored)
        })
    }
}

impl Propagator for Cumulative {
    fn propagate(&self, store: &mut Store) -> Narrowed {
        forbid_negatives(&self.tasks, store)?;
        for task in &self.tasks {
            if store.min(task.duration) > 0 {
                store.set_max(task.demand, store.max(self.capacity))?;
            }
        }
        store.with_scratch(|store, scratch| {
            [false, true].into_iter().try_for_each(|it| self.sweep(store, it, &mut scratch.pairs))
        })
    }

    fn watches(&self) -> Vec<(Int, Event)> {
        [watch_tasks(&self.tasks), vec![(self.capacity, Event::Bounds)]].concat()
    }

    fn cost(&self) -> Option<usize> {
        Some(16 * self.tasks.len())
    }
}

/// No two tasks overlap. It finds the pairs that have only one order, and by edge finding the tasks
/// that must follow a whole set of others. Both take quadratic time.
pub struct Sequencing(pub Vec<Task>);

impl Sequencing {
    pub const MAX_TASKS: usize = 100;

    fn sweep(&self, store: &mut Store, is_mirrored: bool) -> Narrowed {
        let mut all = [(0, Window::default()); Self::MAX_TASKS];
        let windows = self.0.iter().map(|task| task.window(store, is_mirrored)).enumerate();
        let count = all
            .iter_mut()
            .zip(windows.filter(|it| it.1.length > 0))
            .map(|(slot, it)| *slot = it)
            .count();
        let tasks = &mut all[..count];
        tasks.sort_unstable_by_key(|task| task.1.earliest);
        let end = |window: Window| window.latest + window.length;
        let after =
            |finish: i64, window: Window| finish.max(window.earliest).saturating_add(window.length);

        for &(position, task) in tasks.iter() {
            // The tasks that cannot start after this one ends all come before it.
            let earlier = tasks
                .iter()
                .filter(|it| it.0 != position && it.1.latest < task.earliest + task.length);
            let finish = earlier.fold(i64::MIN, |finish, it| after(finish, it.1));
            self.0[position].delay(
                store,
                task,
                finish.clamp(task.earliest, task.latest + 1),
                is_mirrored,
            )?;

            // The tasks that must end by this one's deadline: when they can finish, and their length.
            let deadline = end(task);
            let due = tasks.iter().filter(|it| end(it.1) <= deadline);
            let (finish, mut later) = due.fold((i64::MIN, 0i64), |(finish, total), it| {
                (after(finish, it.1), total.saturating_add(it.1.length))
            });
            ensure(finish <= deadline)?;
            let mut so_far = i64::MIN;
            for &(other, window) in tasks.iter() {
                if end(window) <= deadline {
                    (so_far, later) = (after(so_far, window), later - window.length);
                } else if after(so_far, window).saturating_add(later) > deadline
                    && window.earliest < deadline
                {
                    self.0[other].delay(store, window, finish.max(window.earliest), is_mirrored)?;
                }
            }
        }
        Ok(())
    }
}

impl Propagator for Sequencing {
    fn propagate(&self, store: &mut Store) -> Narrowed {
        forbid_negatives(&self.0, store)?;
        self.sweep(store, false)?;
        self.sweep(store, true)
    }

    fn watches(&self) -> Vec<(Int, Event)> {
        watch_tasks(&self.0)
    }

    fn cost(&self) -> Option<usize> {
        Some(64 + 2 * self.0.len().pow(2))
    }
}
