//! Reduces a raw stack to the functions that a user wants to see.
//!
//! | raw stack | shown |
//! |---|---|
//! | `_start`, libc, `main`, `halo`, MPI's Fortran binding, the recorder | `main`, `halo` |
//! | `main`, `qsort`, libc's inner functions, `compare` | `main`, `compare` |
//! | `main`, `solve`, `exp`, libm's inner functions | `main`, `solve`, `exp` |
//! | `main`, `solve`, libgomp | `main`, `solve`, OpenMP barrier |
//! | R's `fit`, `lapply`, `step`, `lm`, `lm.fit` | `fit`, `step`, `stats::lm` |
//!
//! The time of a library's function counts for the function that calls it.

use super::binaries::Symbol;
use super::survey::{Language, Module, ScriptFrame};
use super::symbols::Symbols;
use crate::model::names::{readable, region_role_of};
use crate::model::routine::RegionRole;

pub const BARRIER: &str = "OpenMP barrier";
const OUTLINED: [&str; 2] = ["._omp_fn.", ".omp_outlined"];

/// Whose code a frame is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    Program,
    Library,
    OpenMp,
    Mpi,
    /// The recorder, or the interpreter of R or Python.
    Hidden,
}

impl Provider {
    pub fn of(module: &Module) -> Self {
        let stem = module.file_name().split(['.', '-', '_']).next().unwrap_or_default();
        let is_among = |list: &str| list.split_ascii_whitespace().any(|own| own == stem);
        let starts = |list: &str| list.split(' ').any(|own| stem.starts_with(own));
        match () {
            _ if is_among("libmpiprof libR R") || starts("python libpython") => Self::Hidden,
            _ if is_among("libmpi libmpifort libmpicxx libopen mca MPI Rmpi pbdMPI") => Self::Mpi,
            _ if starts("libmpich") => Self::Mpi,
            _ if is_among("libgomp libomp libiomp5") => Self::OpenMp,
            _ if is_among("ld linux libc libm libmvec libdl librt libpthread libgcc libstdc++")
                || is_among(
                    "libgfortran libquadmath libifcore libimf libsvml libblas libRblas",
                )
                || starts(
                    "libopenblas liblapack libmkl libfftw libhdf5 libnetcdf libcuda libasan",
                ) =>
            {
                Self::Library
            }
            _ => Self::Program,
        }
    }

    pub fn is_shown(self) -> bool {
        !matches!(self, Self::Mpi | Self::Hidden)
    }
}

#[derive(Debug, Clone)]
pub struct Frame {
    /// Its name is the one that users see.
    pub symbol: Symbol,
    pub provider: Provider,
    pub role: RegionRole,
    pub is_script: bool,
}

impl Frame {
    pub fn made_up(name: &str, role: RegionRole) -> Self {
        let symbol = Symbol { name: name.to_owned(), ..Symbol::default() };
        Self { symbol, provider: Provider::Library, role, is_script: false }
    }

    /// The frames of one function. The body of an OpenMP region comes with the function that has
    /// it.
    pub fn native(symbol: Symbol, provider: Provider) -> Vec<Self> {
        let outlined = OUTLINED.iter().find_map(|mark| symbol.name.find(mark)).filter(|&at| at > 0);
        let (function, region) = symbol.name.split_at(outlined.unwrap_or(symbol.name.len()));
        let name = readable(without_clone_suffix(function)).into_owned();
        let is_standard =
            symbol.file.as_ref().is_some_and(|file| file.starts_with("/usr/include/"))
                || ["_ZSt", "_ZNSt", "_ZNKSt"].iter().any(|start| function.starts_with(start));
        let provider = if is_standard { Provider::Library } else { provider };
        let role = match (provider, region_role_of(&name)) {
            (Provider::Program, _) => RegionRole::Unstated,
            (_, RegionRole::Unstated) => RegionRole::Library,
            (_, role) => role,
        };
        let frame = |name, role| Self {
            symbol: Symbol { name, ..symbol.clone() },
            provider,
            role,
            is_script: false,
        };
        let body = outlined.map(|_| frame(format!("{name}{region}"), RegionRole::Parallel));
        [frame(name, role)].into_iter().chain(body).collect()
    }

    pub fn script(frame: &ScriptFrame, symbols: &Symbols) -> Self {
        let ScriptFrame { name, origin, line, first_line, .. } = frame;
        let (symbol, is_library) = match frame.language {
            Language::Python => {
                let (file, is_library) =
                    (origin.rsplit('/').next().unwrap_or(origin), is_python_library(origin));
                let shown = match name.as_str() {
                    _ if is_library => format!("{}.{name}", file.trim_end_matches(".py")),
                    "<module>" => file.to_owned(),
                    _ => name.clone(),
                };
                let (file, line, first_line) = (Some(origin.clone()), *line, *first_line);
                let is_nameless = name.ends_with('>') && name != "<module>";
                (Symbol { name: shown, file, line, first_line }, is_library || is_nameless)
            }
            Language::R => {
                let is_nameless = name.is_empty() || name == "FUN";
                let shown = match origin.is_empty() {
                    _ if is_nameless => "(anonymous)".to_owned(),
                    true => name.clone(),
                    false => format!("{origin}::{name}"),
                };
                let defined = symbols.r_function(&shown).cloned();
                let symbol = defined.unwrap_or(Symbol { name: shown, ..Symbol::default() });
                (symbol, is_nameless || is_r_library(origin))
            }
        };
        let (provider, role) = match is_library {
            true => (Provider::Library, RegionRole::Library),
            false => (Provider::Program, RegionRole::Unstated),
        };
        Self { symbol, provider, role, is_script: true }
    }

    /// Whether it is a function that the user can change.
    pub fn is_own(&self) -> bool {
        self.role == RegionRole::Unstated
    }
}

/// Compilers name their copies of a function `solve.constprop.0`, `solve.cold` and the like.
fn without_clone_suffix(name: &str) -> &str {
    let suffixes = [".constprop", ".isra", ".part.", ".cold", ".lto_priv", ".llvm."];
    &name[..suffixes.iter().filter_map(|suffix| name.find(suffix)).min().unwrap_or(name.len())]
}

fn is_r_library(package: &str) -> bool {
    const PACKAGES: &str = "base compiler graphics grDevices Matrix methods parallel pbdMPI Rmpi \
        stats tools utils";
    PACKAGES.split(' ').any(|known| known == package)
}

fn is_python_library(file: &str) -> bool {
    match file.split_once("-packages/") {
        Some((_, package)) => {
            ["numpy/", "scipy/", "pandas/", "mpi4py/"].iter().any(|own| package.starts_with(own))
        }
        None => {
            file.contains("/lib/python3")
                || file.starts_with("<frozen")
                || file.starts_with("<__array")
        }
    }
}

/// The raw frames are outermost first: those of a script, and then the native ones below them.
pub fn shown(raw: &[&Frame], is_interpreted: bool) -> Vec<Frame> {
    // A stripped program's `_start` has no name, but it is what calls the C library first.
    let starts_up =
        !is_interpreted && raw.get(1).is_some_and(|own| own.provider == Provider::Library);
    let raw = raw.iter().skip(usize::from(starts_up));
    let (mut shown, mut foreign) = (Vec::<Frame>::new(), Vec::<&Frame>::new());
    for &frame in raw.take_while(|own| own.provider != Provider::Mpi) {
        match frame.provider {
            Provider::Hidden | Provider::Mpi => {}
            // The interpreter's own use of the C library tells nothing of the script.
            Provider::Library
                if is_interpreted && !frame.is_script && frame.symbol.name.starts_with('_') => {}
            Provider::Library | Provider::OpenMp => foreign.push(frame),
            Provider::Program
                if frame.symbol.name.contains("+0x")
                    && is_interpreted
                    && shown.last().is_some_and(|last| !last.is_script) => {}
            Provider::Program if is_interpreted && !frame.is_script => {
                shown.extend(foreign.drain(..).take(1).cloned());
                let role = if frame.is_own() { RegionRole::Library } else { frame.role };
                shown.push(Frame { role, ..frame.clone() });
            }
            Provider::Program => {
                let is_called_by_team =
                    foreign.drain(..).any(|own| own.provider == Provider::OpenMp);
                let is_repeated =
                    shown.last().is_some_and(|last| last.symbol.name == frame.symbol.name);
                if !(is_called_by_team && is_repeated) {
                    shown.push(frame.clone());
                }
            }
        }
    }
    match foreign.iter().find(|own| own.provider == Provider::OpenMp) {
        // A worker that runs none of the program's code is idle.
        Some(_) if shown.is_empty() => {}
        Some(&own)
            if own.role == RegionRole::ThreadRuntime && own.symbol.name.starts_with("GOMP_") =>
        {
            shown.push(own.clone())
        }
        Some(_) => shown.push(Frame::made_up(BARRIER, RegionRole::ThreadBarrier)),
        None if shown.is_empty() && !is_interpreted => {}
        None => {
            let outermost = |is_script| foreign.iter().find(|own| own.is_script == is_script);
            shown.extend([true, false].into_iter().filter_map(outermost).map(|&own| own.clone()));
        }
    }
    shown
}
