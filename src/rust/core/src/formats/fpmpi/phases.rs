//! The parts that follow the header, once for each phase.

use super::details::Routine;
use crate::base::problems::Problem;
use crate::base::{Control, Result};
use crate::io::text::{collapse_blanks, decode, integer, number, refuse_decimal_commas, Line};
use crate::model::Run;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    #[default]
    Start,
    Summary,
    Details,
    Distances,
    Partners,
    Volume,
    CooVolume,
    Counters,
}

const HEADINGS: [(&str, Part); 7] = [
    ("Details for each MPI routine", Part::Details),
    ("Summary of target processes", Part::Distances),
    ("Detailed partner data", Part::Partners),
    ("Data volume for each rank in COO", Part::CooVolume),
    ("Data volume for each rank", Part::Volume),
    ("PAPI Data", Part::Counters),
    ("------ Hardware Performance", Part::Counters),
];

/// The dashes before a phase.
const RULE_LENGTH: usize = 79;

/// Starts of the lines that only explain a table.
const CAPTIONS: [&str; 10] = [
    "Average of sums",
    "Routine Calls",
    "0.........1",
    "K M",
    "% by message",
    "(max over",
    "processes [rank])",
    "1-norm distance",
    "(Maximum distance",
    "Size of COMM_WORLD",
];

#[derive(Default)]
pub struct Phase {
    pub name: Option<String>,
    pub last_part: Part,
    pub summary: Vec<Routine>,
    pub routines: Vec<Routine>,
    /// Rows of the made-up mesh.
    pub distances: Vec<Vec<i32>>,
    pub has_whole_mesh: bool,
    pub partners: BTreeMap<i32, Vec<i32>>,
    /// Keyed by pair, because one mode of fpMPI prints every row twelve times.
    pub volume: BTreeMap<(i32, i32), f64>,
    pub volume_sources: BTreeSet<i32>,
    pub has_volume: bool,
    pub counters: Vec<(String, [f64; 3])>,
    /// The parts in which dots stand for lines.
    pub shortened: Vec<Part>,
}

pub fn ends_header(line: &Line) -> bool {
    let text = collapse_blanks(&decode(line.raw));
    text == "Average of sums over all processes"
        || text.starts_with("Phase ")
        || HEADINGS.iter().any(|(heading, _)| text.starts_with(heading))
}

pub fn read<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    run: &mut Run,
    control: &Control,
) -> Result<Vec<Phase>> {
    let mut phases = Vec::new();
    let mut phase = Phase::default();
    // The job's other output may follow the report, so strange lines count only inside it.
    let mut strange: Vec<Line> = Vec::new();
    let mut next_phase = None;
    let mut after_rule = true;
    let mut last_line = None;
    let processes = run.processes.unwrap_or(i32::MAX);
    for line in lines {
        control.check()?;
        let text = collapse_blanks(&decode(line.raw));
        let follows_rule =
            std::mem::replace(&mut after_rule, text.bytes().all(|byte| byte == b'-'));
        last_line = Some(line);
        if after_rule {
            continue;
        }
        if let Some(name) = text.strip_prefix("Phase ").filter(|_| follows_rule) {
            next_phase = Some((line, name.to_owned()));
            continue;
        }
        if phase.may_be_cut_in(&line, &text, processes) {
            let message =
                format!("The file ends inside the line {}, which was left out.", line.excerpt());
            run.problems.add(Problem::CutShort, line.place(), message);
            break;
        }
        if let Some((_, name)) = next_phase.take().filter(|_| text.starts_with("Average of sums")) {
            let finished =
                std::mem::replace(&mut phase, Phase { name: Some(name), ..Phase::default() });
            phases.extend(Some(finished).filter(|finished| finished.last_part != Part::Start));
        }
        if phase.read_line(&text, processes).is_none() {
            if line.is_ellipsis() {
                phase.mark_gap();
            }
            if phase.last_part <= Part::Details {
                phase.distrust(&line, &text)?;
            }
            strange.push(line);
            continue;
        }
        for line in strange.drain(..) {
            let message = format!("{} is no line of an fpMPI report.", line.excerpt());
            run.problems.add(Problem::Skipped, line.place(), message);
        }
    }
    let opens_phase = |line: &Line| {
        let is_own_rule = after_rule && (!line.terminated || line.trimmed().len() == RULE_LENGTH);
        let starts_title = !line.terminated && b"Phase".starts_with(line.trimmed());
        phase.name.is_some() && (is_own_rule || starts_title)
    };
    if let Some(line) = next_phase.map(|(line, _)| line).or(last_line.filter(opens_phase)) {
        run.problems.add(
            Problem::CutShort,
            line.place(),
            "The report ends at the start of a phase.",
        );
    }
    phases.push(phase);
    Ok(phases)
}

impl Phase {
    /// Whether a last line without its line end may have lost something.
    fn may_be_cut_in(&self, line: &Line, text: &str, processes: i32) -> bool {
        let starts_with_digit = text.starts_with(|c: char| c.is_ascii_digit());
        let starts_heading = HEADINGS
            .iter()
            .any(|(heading, _)| heading.starts_with(text) || text.starts_with(heading));
        let last_rank = processes - 1;
        !line.terminated
            && match self.last_part {
                Part::Start | Part::Summary | Part::Details => true,
                _ if !starts_with_digit => starts_heading,
                // A bare last rank is a whole row if that rank sent nothing.
                Part::Volume if integer(text.as_bytes()) == Some(last_rank) => {
                    self.partners.get(&last_rank).is_some_and(|partners| !partners.is_empty())
                }
                // Every partner is followed by a blank, so only their number can show a cut.
                Part::Partners => {
                    let most = self.routines.iter().filter_map(|r| Some(r.partners.as_ref()?.max));
                    let listed = text.split([':', ' ']).skip(1).filter(|w| !w.is_empty()).count();
                    line.may_end_inside_a_word() || (listed as f64) < most.fold(0.0, f64::max)
                }
                Part::Volume => !text.ends_with(','),
                _ => line.may_end_inside_a_word(),
            }
    }

    /// What follows the dots may be the end of another routine's block.
    fn mark_gap(&mut self) {
        self.shortened.push(self.last_part);
        if let (Part::Details, Some(routine)) = (self.last_part, self.routines.last_mut()) {
            (routine.incomplete, routine.overrun) = (true, true);
        }
    }

    /// Whether a routine may be in neither the summary nor the details.
    pub fn may_lack_routines(&self) -> bool {
        let has_gap = |part| self.shortened.contains(&part);
        let lacks_summary = has_gap(Part::Summary) || self.summary.is_empty();
        let lacks_details = has_gap(Part::Details) || self.last_part == Part::Details;
        self.last_part < Part::Details
            || (lacks_summary && lacks_details && !self.shortened.is_empty())
    }

    fn distrust(&mut self, line: &Line, text: &str) -> Result<()> {
        let label = text.split_once(':').map(|(label, _)| label.trim());
        if label.is_some_and(|l| {
            l.starts_with("MPI_") || ["Calls", "Time", "Data Sent", "SyncTime"].contains(&l)
        }) {
            refuse_decimal_commas(line)?;
            self.routines.last_mut().into_iter().for_each(|routine| routine.incomplete = true);
        }
        Ok(())
    }

    fn read_line(&mut self, text: &str, processes: i32) -> Option<()> {
        if let Some((_, part)) = HEADINGS.iter().find(|(heading, _)| text.starts_with(heading)) {
            self.last_part = *part;
            self.has_volume |= matches!(part, Part::Volume | Part::CooVolume);
            return Some(());
        }
        if CAPTIONS.iter().any(|caption| text.starts_with(caption)) {
            self.last_part = self.last_part.max(Part::Summary);
            return Some(());
        }
        let rank = |word: &str| integer(word.as_bytes()).filter(|&rank| rank < processes);
        let labelled = || text.split_once(':').map(|(label, values)| (label.trim(), values.trim()));
        match self.last_part {
            Part::Start => return None,
            Part::Summary => {
                let (name, values) = labelled().filter(|(name, _)| name.starts_with("MPI_"))?;
                self.summary.push(Routine::from_summary(name, values)?);
            }
            Part::Details => match labelled()? {
                (name, "") if name.starts_with("MPI_") => {
                    let name = name.split('(').next().unwrap_or(name).to_owned();
                    self.routines.push(Routine { name, ..Routine::default() });
                }
                (label, values) => self.routines.last_mut()?.read_line(label, values)?,
            },
            Part::Distances => {
                self.distances
                    .push(text.split(' ').map(|w| integer(w.as_bytes())).collect::<Option<_>>()?);
                self.has_whole_mesh = self.distances.len() * self.distances[0].len()
                    >= processes as usize
                    && self.distances.last().map(Vec::len) == Some(self.distances[0].len());
            }
            Part::Partners => {
                let (source, partners) = labelled()?;
                self.partners.insert(
                    rank(source)?,
                    partners.split_ascii_whitespace().map(rank).collect::<Option<_>>()?,
                );
            }
            Part::Volume | Part::CooVolume => self.read_volume(text, rank)?,
            Part::Counters => {
                let (name, values) = labelled()?;
                let value = |part: &str| number(part.split_once('=')?.1.trim().as_bytes());
                let values = values.split(',').map(value).collect::<Option<Vec<_>>>()?;
                self.counters.push((name.to_owned(), values.try_into().ok()?));
            }
        }
        Some(())
    }

    fn read_volume(&mut self, text: &str, rank: impl Fn(&str) -> Option<i32>) -> Option<()> {
        let words: Vec<&str> = text.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        let (source, pairs) = (rank(words.first()?)?, &words[1..]);
        let well_formed = match self.last_part {
            Part::CooVolume => pairs.len() == 2,
            _ => pairs.len() == 2 * text.matches(',').count(),
        };
        well_formed.then_some(())?;
        let pair = |pair: &[&str]| Some(((source, rank(pair[0])?), number(pair[1].as_bytes())?));
        for (pair, bytes) in pairs.chunks_exact(2).map(pair).collect::<Option<Vec<_>>>()? {
            self.volume.entry(pair).or_insert(bytes);
        }
        self.volume_sources.insert(source);
        Some(())
    }
}
