//! The report's nodes, as the model's call tree.

use super::definitions::{Definitions, Node};
use crate::base::table::Names;
use crate::base::{Control, Result};
use crate::model::schema::{index, link, Rows};
use crate::model::{Paths, Routines, TreeBuilder};

pub struct CallTree {
    /// Nodes that differ only in their parameters share a path, as do a region and its instances.
    pub paths: Paths<'static>,
    pub routines: Routines<'static>,
    /// For each node. The stub that an OpenMP task leaves where it ran has none, since the task is
    /// under `TASKS` too.
    pub path_of: Vec<Option<usize>>,
    /// The nodes by position, for exclusive metrics and for inclusive ones.
    pub exclusive_order: Vec<usize>,
    pub inclusive_order: Vec<usize>,
}

impl CallTree {
    pub fn of(definitions: &Definitions, control: &Control) -> Result<Self> {
        let Definitions { nodes, regions, .. } = definitions;
        let region = |node: usize| &regions[nodes[node].region];
        let has_tasks = (0..nodes.len()).any(|node| region(node).holds_tasks());
        let (mut builder, mut routines) = (TreeBuilder::default(), Routines::default());
        let (mut identities, mut described) = (vec![None; regions.len()], Names::default());
        let mut path_of: Vec<Option<usize>> = Vec::with_capacity(nodes.len());
        for (node, &Node { parent, .. }) in nodes.iter().enumerate() {
            control.check()?;
            let is_leaf = nodes.get(node + 1).is_none_or(|next| next.parent != Some(node));
            let is_elsewhere = parent.is_some_and(|parent| !region(parent).holds_tasks());
            let caller = parent.and_then(|parent| path_of[parent]);
            path_of.push(if has_tasks && region(node).is_task() && is_leaf && is_elsewhere {
                None
            } else if region(node).is_instance() && caller.is_some() {
                caller
            } else {
                let identity = &mut identities[nodes[node].region];
                let (name, group) = &*identity.get_or_insert_with(|| region(node).identify());
                if described.code(name) as usize == routines.len() {
                    routines.push(region(node).routine(name));
                }
                index(builder.path(link(caller), name, *group))
            });
        }
        let (exclusive_order, inclusive_order) = ((0..nodes.len()).collect(), families(nodes));
        Ok(Self { paths: builder.finish(), routines, path_of, exclusive_order, inclusive_order })
    }

    /// For each path, whether it or one of its callers passes the test.
    pub fn within(&self, test: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut is_within: Vec<bool> = Vec::with_capacity(self.paths.len());
        for (path, &parent) in self.paths.parent.iter().enumerate() {
            is_within.push(index(parent).is_some_and(|parent| is_within[parent]) || test(path));
        }
        is_within
    }
}

/// Each root, then all children of a node together, before the families of each of them.
fn families(nodes: &[Node]) -> Vec<usize> {
    let mut children = vec![Vec::new(); nodes.len()];
    for (node, parent) in nodes.iter().enumerate().filter_map(|(i, node)| Some((i, node.parent?))) {
        children[parent].push(node);
    }
    let mut order = Vec::with_capacity(nodes.len());
    for root in (0..nodes.len()).filter(|&node| nodes[node].parent.is_none()) {
        order.push(root);
        let mut waiting = vec![root];
        while let Some(node) = waiting.pop() {
            order.extend(&children[node]);
            waiting.extend(children[node].iter().rev());
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inclusive_metrics_are_in_neither_depth_nor_breadth_order() {
        // a(b(d(f)), c(e)), and a second root.
        let parents = [None, Some(0), Some(1), Some(2), Some(0), Some(4), None];
        let nodes =
            parents.map(|parent| Node { id: None, region: 0, parent, parameters: Vec::new() });
        let order: String =
            families(&nodes).into_iter().map(|node| &"abdfcez"[node..=node]).collect();
        assert_eq!(order, "abcdfez");
    }
}
