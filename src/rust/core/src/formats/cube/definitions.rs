//! What the XML defines, in the document's order.

use super::metrics::{Metric, TIME};

#[derive(Default)]
pub struct Region {
    pub name: String,
    pub module: String,
    pub line: Option<i32>,
    pub paradigm: String,
    pub role: String,
    pub description: String,
}

/// A call path.
pub struct Node {
    pub id: Option<i32>,
    pub region: usize,
    pub parent: Option<usize>,
    /// What tells it from a sibling of the same region.
    pub parameters: Vec<String>,
}

/// A machine, a host, or anything else that holds processes.
#[derive(Default)]
pub struct Hardware {
    pub name: String,
    pub is_host: bool,
    /// The host that it is a part of.
    pub outer_host: Option<usize>,
}

/// A process, or a GPU's context.
#[derive(Default)]
pub struct LocationGroup {
    pub name: String,
    pub kind: String,
    pub rank: Option<i32>,
    pub host: Option<usize>,
    /// The name of a context's process.
    pub creator: Option<String>,
}

/// A thread, or a GPU's stream.
#[derive(Default)]
pub struct Location {
    /// Its place in a row of values.
    pub id: Option<i32>,
    pub name: String,
    pub kind: String,
    pub group: usize,
}

#[derive(Default)]
pub struct Definitions {
    pub attributes: Vec<(String, String)>,
    pub metrics: Vec<Metric>,
    pub regions: Vec<Region>,
    pub nodes: Vec<Node>,
    pub hardware: Vec<Hardware>,
    pub groups: Vec<LocationGroup>,
    pub locations: Vec<Location>,
}

impl Definitions {
    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(found, _)| found == key).map(|(_, value)| &**value)
    }

    /// The name by which today's files know each metric.
    pub fn metric_names(&self) -> Vec<&str> {
        let is_old = self.metrics.iter().all(|metric| metric.name != TIME);
        let names = self.metrics.iter();
        names
            .map(|metric| metric.modern_name().filter(|_| is_old).unwrap_or(&metric.name))
            .collect()
    }

    pub fn host_of(&self, hardware: usize) -> Option<usize> {
        let Hardware { is_host, outer_host, .. } = self.hardware[hardware];
        is_host.then_some(hardware).or(outer_host)
    }
}
