//! Linkers' names for C++ and Fortran procedures, as their authors wrote them.

use cpp_demangle::{DemangleOptions, Symbol};
use std::borrow::Cow;
use std::fmt;

/// Back-references let a short symbol stand for gigabytes.
const LONGEST_NAME: usize = 16_384;

/// A C++ symbol or a Fortran module procedure, demangled. Any other name is left alone.
pub fn readable(name: &str) -> Cow<'_, str> {
    // Profilers put a place after the symbol.
    let (symbol, rest) = name.split_at(name.find([' ', '@']).unwrap_or(name.len()));
    match cpp(symbol).or_else(|| fortran(symbol)) {
        Some(demangled) => Cow::Owned(demangled + rest),
        None => Cow::Borrowed(name),
    }
}

fn cpp(symbol: &str) -> Option<String> {
    // The library also takes bare types, and would turn a function `f` into `float`.
    if !symbol.starts_with("_Z") && !symbol.starts_with("__Z") {
        return None;
    }
    let mut name = Bounded(String::new());
    Symbol::new(symbol).ok()?.structured_demangle(&mut name, &DemangleOptions::new()).ok()?;
    Some(name.0)
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        (self.0.len() <= LONGEST_NAME).then_some(()).ok_or(fmt::Error)
    }
}

fn fortran(symbol: &str) -> Option<String> {
    let gfortran = || symbol.strip_prefix("__")?.split_once("_MOD_");
    let flang = || symbol.strip_prefix("_QM")?.split_once('P');
    let cray = || symbol.strip_suffix('_')?.split_once('$').map(|(own, module)| (module, own));
    let intel = || {
        // With `_mp_` in a name as well, nothing says where the module's ends.
        let is_clear = symbol.find("_mp_") == symbol.rfind("_mp_");
        symbol.strip_suffix('_').filter(|_| is_clear)?.split_once("_mp_")
    };
    let (module, procedure) = gfortran().or_else(flang).or_else(cray).or_else(intel)?;
    (is_fortran_name(module) && is_fortran_name(procedure))
        .then(|| format!("{module}::{procedure}"))
}

/// Compilers write Fortran's names in lower case, and their clones with a suffix like `.part.0`.
fn is_fortran_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_are_demangled() {
        for (symbol, name) in [
            ("_ZN4mesh4Grid6refineEi", "mesh::Grid::refine(int)"),
            ("_Z5solvev [{a.cc} {3}]", "solve() [{a.cc} {3}]"),
            ("__halo_MOD_swap_edges", "halo::swap_edges"),
            ("halo_mp_swap_edges_", "halo::swap_edges"),
            ("swap_edges$halo_", "halo::swap_edges"),
            ("_QMhaloPswap_edges", "halo::swap_edges"),
        ] {
            assert_eq!(readable(symbol), name);
        }
    }

    #[test]
    fn other_names_are_left_alone() {
        for name in
            ["", "f", "main", "solve_", "_Zebra", "init_mp_pool", "a_mp_b_mp_c_", "!$omp do_"]
        {
            assert_eq!(readable(name), name);
        }
    }

    #[test]
    fn a_symbol_that_doubles_at_each_step_is_left_alone() {
        let steps = ('0'..='9').chain('A'..='Z').map(|last| format!("S_IS{last}_S{last}_E"));
        let symbol = format!("_Z1f1AIiiE{}", steps.collect::<String>());
        assert_eq!(readable(&symbol), symbol);
    }
}
