//! The model as named tables, and back. Nothing else finds a table or a column by a string.

use super::run::{Model, Visitor};
use super::schema::{Key, Rows, Source, Target};
use super::trace::States;
use crate::base::table::{Table, NA_INT};

impl<'a> Model<'a> {
    /// The states, and the other tables with their names.
    pub fn into_tables(mut self) -> (Table, Vec<(String, Table)>) {
        struct Store(Vec<(String, Table)>);
        impl<'a> Visitor<'a> for Store {
            fn visit<T: Rows<'a>>(&mut self, table: Option<T>) -> Option<T> {
                self.0.push((T::NAME.to_owned(), table?.into_table()));
                None
            }
        }
        let mut store = Store(Vec::new());
        let states = std::mem::take(&mut self.states).into_table();
        self.visit(&mut store);
        store.0.retain(|(name, _)| name != States::NAME);
        (states, store.0)
    }

    /// `None` if the tables are not as they were stored.
    pub fn load(source: &dyn Source<'a>) -> Option<Self> {
        struct Load<'s, 'a>(&'s dyn Source<'a>, bool);
        impl<'a> Visitor<'a> for Load<'_, 'a> {
            fn visit<T: Rows<'a>>(&mut self, _: Option<T>) -> Option<T> {
                let table = self.0.has_table(T::NAME).then(|| T::load(self.0))?;
                self.1 &= table.is_some();
                table
            }
        }
        let (mut model, mut load) = (Self::default(), Load(source, true));
        model.visit(&mut load);
        (load.1 && model.links_are_sound()).then_some(model)
    }

    pub(super) fn rows_of(&self, target: Target) -> usize {
        match target {
            Target::State => self.states.len(),
            Target::Cost => self.costs.len(),
            Target::Path => self.paths.len(),
            Target::Site => self.sites.as_ref().map_or(0, Rows::len),
        }
    }

    /// Whether every link names a row or is missing.
    pub fn links_are_sound(&mut self) -> bool {
        struct Check([usize; 4], bool);
        impl<'a> Visitor<'a> for Check {
            fn visit<T: Rows<'a>>(&mut self, mut table: Option<T>) -> Option<T> {
                for key in table.as_mut()?.keys() {
                    if let Key::Owner(links, target) | Key::Link(links, target) = key {
                        let rows = self.0[target as usize] as i32;
                        let is_sound = |link: i32| (link == NA_INT) | ((link > 0) & (link <= rows));
                        self.1 &= links.iter().fold(true, |all, &link| all & is_sound(link));
                    }
                }
                table
            }
        }
        let targets = [Target::State, Target::Cost, Target::Path, Target::Site];
        let mut check = Check(targets.map(|target| self.rows_of(target)), true);
        self.visit(&mut check);
        let parents_first = (1..).zip(self.paths.parent.iter()).all(|(row, &parent)| parent < row);
        let required = [
            &self.costs.path,
            &self.cost_waits.cost,
            &self.paths.routine.codes,
            &self.states.routine.codes,
        ];
        check.1 && parents_first && !required.iter().any(|column| column.contains(&NA_INT))
    }
}
