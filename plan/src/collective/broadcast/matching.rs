//! Finds callers for as many nodes as possible in one step.

use crate::collective::Call;

/// Nodes are added one by one, and keep a caller once they have one, though not always the same.
/// So adding them in order of urgency gives the most urgent set that can be called together.
#[derive(Clone)]
pub struct Matching<'a> {
    /// For each node, its informed neighbours.
    callers: &'a [Vec<usize>],
    ports: usize,
    called_by: Vec<Vec<usize>>,
    /// Callers known to be unable to free a port. That holds until the matching changes.
    tried: Vec<usize>,
    version: usize,
}

impl<'a> Matching<'a> {
    pub fn new(callers: &'a [Vec<usize>], ports: usize) -> Self {
        let nodes = callers.len();
        Self {
            callers,
            ports,
            called_by: vec![Vec::new(); nodes],
            tried: vec![0; nodes],
            version: 1,
        }
    }

    /// Returns whether `node` got a caller.
    pub fn add(&mut self, node: usize) -> bool {
        let added = self.find_caller(node);
        self.version += usize::from(added);
        added
    }

    pub fn remove(&mut self, node: usize) {
        for &caller in &self.callers[node] {
            self.called_by[caller].retain(|&called| called != node);
        }
        self.version += 1;
    }

    fn find_caller(&mut self, node: usize) -> bool {
        let callers = &self.callers[node];
        if let Some(&free) = callers.iter().find(|&&c| self.called_by[c].len() < self.ports) {
            self.called_by[free].push(node);
            return true;
        }
        for &caller in callers {
            if std::mem::replace(&mut self.tried[caller], self.version) == self.version {
                continue;
            }
            for port in 0..self.ports {
                if self.find_caller(self.called_by[caller][port]) {
                    self.called_by[caller][port] = node;
                    return true;
                }
            }
        }
        false
    }

    pub fn calls(&self) -> Vec<Call> {
        let callers = self.called_by.iter().enumerate();
        callers.flat_map(|(from, all)| all.iter().map(move |&to| Call::new(from, to))).collect()
    }
}
