//! Ordering by dependency. Nodes are numbered from 0.

use std::collections::VecDeque;

/// Hands out each node once all that it waits for are done.
pub struct Schedule {
    waits: Vec<usize>,
    followers: Vec<Vec<usize>>,
    ready: VecDeque<usize>,
}

impl Schedule {
    /// Each edge is a node and one that it waits for.
    pub fn new(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Schedule {
        let (mut waits, mut followers) = (vec![0; nodes], vec![Vec::new(); nodes]);
        for (node, awaited) in edges {
            waits[node] += 1;
            followers[awaited].push(node);
        }
        let ready = (0..nodes).filter(|node| waits[*node] == 0).collect();
        Schedule { waits, followers, ready }
    }

    pub fn next_ready(&mut self) -> Option<usize> {
        self.ready.pop_front()
    }

    pub fn finish(&mut self, node: usize) {
        for follower in std::mem::take(&mut self.followers[node]) {
            if self.waits[follower] == 1 {
                self.ready.push_back(follower);
            }
            self.waits[follower] = self.waits[follower].saturating_sub(1);
        }
    }

    /// Hands a node out although it still waits.
    pub fn release(&mut self, node: usize) {
        self.waits[node] = 0;
        self.ready.push_back(node);
    }

    /// Like [`Schedule::release`], unless the node has nothing to wait for and so is handed out anyway.
    pub fn stop_waiting(&mut self, node: usize) {
        if self.waits[node] > 0 {
            self.release(node);
        }
    }

    pub fn waiting(&self) -> impl Iterator<Item = usize> {
        (0..self.waits.len()).filter(|node| self.waits[*node] > 0)
    }

    /// Every node after those that it waits for, or else the nodes that a cycle holds up.
    pub fn order(mut self) -> Result<Vec<usize>, Vec<usize>> {
        let mut order = Vec::with_capacity(self.waits.len());
        while let Some(node) = self.next_ready() {
            order.push(node);
            self.finish(node);
        }
        if order.len() == self.waits.len() { Ok(order) } else { Err(self.waiting().collect()) }
    }
}
