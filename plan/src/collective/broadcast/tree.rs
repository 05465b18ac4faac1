//! The optimal broadcast on a tree: each node calls first the children that need longest.

use std::cmp::Reverse;

use super::Broadcast;
use crate::collective::{Call, Schedule};

pub struct Tree {
    ports: usize,
    /// The children that lead to a member, in the order in which they are called.
    children: Vec<Vec<usize>>,
    /// The steps that each node needs for its subtree, if that holds a member.
    pub steps: Vec<Option<usize>>,
}

/// The steps in which a node serves children that need `slowest_first` steps themselves.
pub fn steps_for(slowest_first: impl Iterator<Item = usize>, ports: usize) -> Option<usize> {
    slowest_first.enumerate().map(|(place, steps)| place / ports + 1 + steps).max()
}

impl Tree {
    pub fn new(broadcast: &Broadcast, parent: &[Option<usize>]) -> Self {
        let ports = broadcast.ports;
        let mut children = vec![Vec::new(); parent.len()];
        for (node, parent) in parent.iter().enumerate() {
            parent.iter().for_each(|&parent| children[parent].push(node));
        }
        let mut order = vec![broadcast.root];
        let mut done = 0;
        while let Some(&node) = order.get(done) {
            order.extend(&children[node]);
            done += 1;
        }
        let mut steps = vec![None; parent.len()];
        broadcast.members.iter().for_each(|&member| steps[member] = Some(0));
        for &node in order.iter().rev() {
            children[node].retain(|&child| steps[child].is_some());
            children[node].sort_by_key(|&child| Reverse(steps[child]));
            let needs = children[node].iter().filter_map(|&child| steps[child]);
            steps[node] = steps_for(needs, ports).or(steps[node]);
        }
        Self { ports, children, steps }
    }

    /// The child that `node` calls first.
    pub fn slowest_child(&self, node: usize) -> Option<usize> {
        self.children[node].first().copied()
    }

    /// The steps that `node` needs if it leaves out its slowest child.
    pub fn steps_without_slowest(&self, node: usize) -> usize {
        let others = self.children[node].iter().skip(1).filter_map(|&child| self.steps[child]);
        steps_for(others, self.ports).unwrap_or(0)
    }

    /// The broadcast from `root`. A `partner`, one of its children, is informed from the start.
    pub fn schedule(&self, root: usize, partner: Option<usize>) -> Schedule {
        let mut schedule = Schedule::default();
        let mut pending: Vec<_> = [root].into_iter().chain(partner).map(|node| (node, 0)).collect();
        while let Some((node, start)) = pending.pop() {
            let waiting = self.children[node].iter().filter(|&&child| Some(child) != partner);
            for (place, &child) in waiting.enumerate() {
                let step = start + place / self.ports;
                schedule.add(step, Call::new(node, child));
                pending.push((child, step + 1));
            }
        }
        schedule.steps.iter_mut().for_each(|step| step.sort_unstable_by_key(Call::ends));
        schedule
    }
}
