//! The distinct stacks of a recording as kinds of state, with their call sites and source lines.

use super::frames::{self, Frame, Provider};
use super::survey::{Definition, RankSurvey, ThreadSurvey};
use super::symbols::Symbols;
use crate::base::table::NA_INT;
use crate::base::{Control, Result};
use crate::ingest::{Description, KindId, Kinds};
use crate::model::mpi::Group;
use crate::model::names::region_role_of;
use crate::model::routine::RegionRole;
use crate::model::{Site, Sites};
use rustc_hash::FxHashMap;

/// The recorder keeps no more native frames than this, and no more of a script's.
const DEEPEST: usize = 257;
/// This address stands for the frames from the interpreter outwards.
const IN_INTERPRETER: u64 = 2;

/// A place in the program's own source.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct SourceLine {
    pub function: String,
    pub file: Option<String>,
    pub line: Option<i32>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Stack {
    /// The functions, outermost first.
    pub kinds: Vec<KindId>,
    /// The MPI routine that it calls, and its row among the sites.
    pub call: Option<KindId>,
    pub site: Option<usize>,
    /// The position in `Stacks::lines` of the innermost function that is the program's own.
    pub line: Option<usize>,
    /// Whether the thread waits for others of its OpenMP team.
    pub is_at_barrier: bool,
    pub is_interpreted: bool,
}

/// The states that the reader makes up for time in which a thread did not run.
#[derive(Debug, Clone, Copy, Default)]
pub struct Absences {
    pub no_core: KindId,
    pub blocked: KindId,
    pub barrier: KindId,
}

#[derive(Default)]
pub struct Stacks {
    pub kinds: Kinds,
    pub absences: Absences,
    /// The first is the empty stack.
    pub list: Vec<Stack>,
    pub lines: Vec<SourceLine>,
    pub sites: Sites<'static>,
    /// For each survey, thread and definition, the position of the stack in `list`.
    pub of_paths: Vec<Vec<Vec<u32>>>,
    pub has_teams: bool,
    kind_ids: FxHashMap<String, KindId>,
    line_ids: FxHashMap<SourceLine, usize>,
    site_ids: FxHashMap<(KindId, usize), usize>,
    stack_ids: FxHashMap<Stack, u32>,
}

fn known_line(line: u32) -> Option<i32> {
    i32::try_from(line).ok().filter(|&line| line > 0)
}

impl Stacks {
    pub fn of(surveys: &[RankSurvey], symbols: &Symbols, control: &Control) -> Result<Self> {
        let mut stacks = Self::default();
        stacks.number(Stack::default());
        let mut made_up = |name, role| stacks.kind(&Frame::made_up(name, role));
        stacks.absences = Absences {
            no_core: made_up("[waiting for a core]", RegionRole::NoCore),
            blocked: made_up("[blocked]", RegionRole::Blocked),
            barrier: made_up(frames::BARRIER, RegionRole::ThreadBarrier),
        };
        for survey in surveys {
            let threads = survey.threads.values();
            let of_threads = threads.map(|own| stacks.of_thread(survey, own, symbols, control));
            let of_threads = of_threads.collect::<Result<_>>()?;
            stacks.of_paths.push(of_threads);
        }
        stacks.kinds.watch_calls();
        Ok(stacks)
    }

    fn of_thread(
        &mut self,
        survey: &RankSurvey,
        thread: &ThreadSurvey,
        symbols: &Symbols,
        control: &Control,
    ) -> Result<Vec<u32>> {
        let (mut frames, mut positions) = (vec![Vec::new()], vec![0]);
        for definition in &thread.definitions {
            control.check()?;
            frames.push(frames_of(definition, survey, symbols));
            let Definition::Path { native, script, routine } = definition else {
                positions.push(0);
                continue;
            };
            let (script, native) = (chain(thread, *script), chain(thread, *native));
            let root = native.first().and_then(|&id| thread.definition(id));
            let is_interpreted = !script.is_empty()
                || matches!(root, Some(Definition::Native { address: IN_INTERPRETER, .. }));
            let raw: Vec<&Frame> =
                script.iter().chain(&native).flat_map(|&id| &frames[id as usize]).collect();
            let stack = self.stack(frames::shown(&raw, is_interpreted), routine);
            positions.push(self.number(Stack { is_interpreted, ..stack }));
        }
        Ok(positions)
    }

    fn stack(&mut self, mut frames: Vec<Frame>, routine: &str) -> Stack {
        let is_call = routine.starts_with("MPI_");
        if !routine.is_empty() {
            let own = frames.iter().rposition(|frame| frame.role != RegionRole::Library);
            frames.truncate(own.map_or(0, |last| last + 1));
        }
        if !routine.is_empty() && !is_call {
            let is_io = region_role_of(routine) == RegionRole::Io;
            frames.push(Frame::made_up(
                routine,
                if is_io { RegionRole::Io } else { RegionRole::Blocked },
            ));
        }
        self.has_teams |= frames.iter().any(|frame| frame.role == RegionRole::Parallel);
        let line = frames.iter().rposition(Frame::is_own).map(|own| {
            let symbol = &frames[own].symbol;
            let (function, file) = (symbol.name.clone(), symbol.file.clone());
            self.line(SourceLine { function, file, line: known_line(symbol.line) })
        });
        let call = is_call.then(|| self.call(routine));
        Stack {
            kinds: frames.iter().map(|frame| self.kind(frame)).collect(),
            site: call.zip(line).map(|(call, line)| self.site(call, line)),
            is_at_barrier: frames.last().is_some_and(|own| own.role == RegionRole::ThreadBarrier),
            call,
            line,
            is_interpreted: false,
        }
    }

    /// The large-count form of a routine is the same routine to its user.
    fn call(&mut self, routine: &str) -> KindId {
        let name = routine.strip_suffix("_c").unwrap_or(routine);
        *self.kind_ids.entry(name.to_owned()).or_insert_with(|| self.kinds.add(name, Group::Mpi))
    }

    fn kind(&mut self, Frame { symbol, role, .. }: &Frame) -> KindId {
        // The space keeps a function of the program apart from an MPI routine of the same name.
        *self.kind_ids.entry(format!(" {}", symbol.name)).or_insert_with(|| {
            let kind = self.kinds.add(&symbol.name, Group::User);
            let (file, line) =
                (symbol.file.clone(), known_line(symbol.first_line).unwrap_or(NA_INT));
            self.kinds.describe(kind, Description { region_role: *role, file, line });
            self.kinds.set_sampled(kind);
            kind
        })
    }

    fn line(&mut self, line: SourceLine) -> usize {
        *self.line_ids.entry(line).or_insert_with_key(|line| {
            self.lines.push(line.clone());
            self.lines.len() - 1
        })
    }

    fn site(&mut self, call: KindId, line: usize) -> usize {
        let next = self.site_ids.len();
        *self.site_ids.entry((call, line)).or_insert_with(|| {
            let SourceLine { function, file, line } = self.lines[line].clone();
            let base_name = file.as_deref().and_then(|file| file.rsplit('/').next());
            let key = base_name.filter(|_| line.is_some()).unwrap_or(&function).to_owned();
            self.sites.push(Site {
                id: next as i32 + 1,
                position: next as i32 + 1,
                line: line.unwrap_or(NA_INT),
                function: Some(function),
                key: Some(key),
                file,
                ..Site::default()
            });
            next
        })
    }

    fn number(&mut self, stack: Stack) -> u32 {
        *self.stack_ids.entry(stack).or_insert_with_key(|stack| {
            self.list.push(stack.clone());
            self.list.len() as u32 - 1
        })
    }
}

/// An address has several frames if functions are inlined there.
fn frames_of(definition: &Definition, survey: &RankSurvey, symbols: &Symbols) -> Vec<Frame> {
    match definition {
        Definition::Path { .. } => Vec::new(),
        Definition::Script { frame, .. } => vec![Frame::script(frame, symbols)],
        &Definition::Native { address, .. } => {
            survey.module_at(address).map_or(Vec::new(), |module| {
                let (found, provider) = (symbols.at(module, address), Provider::of(module));
                found.into_iter().flat_map(|symbol| Frame::native(symbol, provider)).collect()
            })
        }
    }
}

/// The numbers of a frame and of its callers, outermost first.
fn chain(thread: &ThreadSurvey, innermost: u32) -> Vec<u32> {
    let parent = |&id: &u32| match thread.definition(id)? {
        Definition::Native { parent, .. } | Definition::Script { parent, .. } => Some(*parent),
        Definition::Path { .. } => None,
    };
    let mut ids: Vec<u32> =
        std::iter::successors(Some(innermost), parent).take(DEEPEST + 1).collect();
    ids.retain(|&id| id > 0);
    ids.reverse();
    ids
}
