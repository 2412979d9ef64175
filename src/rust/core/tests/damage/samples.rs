//! The package's recordings of one program, `halo-4`.

use crate::harness::SEPARATOR;
use std::path::Path;

/// A run's files, in the order in which the harness names them.
#[derive(Clone)]
pub struct Sample(pub Vec<Vec<u8>>);

impl Sample {
    pub fn of(format: &str) -> Self {
        let names: Vec<String> = match format {
            "mpip" => vec!["halo-4.mpiP".into()],
            "tau" => (0..4).map(|rank| format!("halo-4-tau/profile.{rank}.0.0")).collect(),
            "otf2" => {
                let local = (0..4).flat_map(|id| [format!("/{id}.def"), format!("/{id}.evt")]);
                let endings = [".otf2".into(), ".def".into()].into_iter().chain(local);
                endings.map(|ending| format!("halo-4-otf2/traces{ending}")).collect()
            }
            _ => vec![format!("halo-4.{}", format)],
        };
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../inst/extdata");
        Self(names.iter().map(|name| std::fs::read(folder.join(name)).expect(name)).collect())
    }

    pub fn packed(&self) -> Vec<u8> {
        self.0.join(SEPARATOR)
    }
}
