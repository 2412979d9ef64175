//! What the rules about imbalance share: who stands out, and changes that cut them down.

use crate::analysis::wait_states::replay::Change;
use crate::analysis::workload::phases::PhaseKind;
use crate::analysis::workload::roles::{Duty, Role};
use crate::analysis::workload::RankId;
use crate::base::statistics::{lower_median, position_of_most, robust_spread};
use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::sheet::{Column, Grid};
use crate::diagnosis::thresholds::{DIFFUSE_GAIN, GAIN, MOST, NEARLY_ALL, NOISE};
use std::ops::Range;

/// The noise is estimated from about this many cells at most.
const NOISE_SAMPLE: usize = 4096;

/// Some bins that are judged together.
#[derive(Clone)]
pub struct Scope {
    pub bins: Range<usize>,
    pub least_share: f64,
}

/// What comes before the main loops, all from there on, and what comes after them. The end of the
/// last iteration may lie after its loop's last call.
pub fn scopes(evidence: &Evidence) -> Vec<Scope> {
    let phases = &evidence.workload.phases;
    let main = phases.main_part();
    let first = if phases.0[0].kind == PhaseKind::StartUp { DIFFUSE_GAIN } else { GAIN };
    let all = [
        (0..main.start, first),
        (main.start..phases.bins(), GAIN),
        (main.end..phases.bins(), GAIN),
    ];
    let scopes = all.into_iter().filter(|(bins, _)| !bins.is_empty());
    scopes.map(|(bins, least_share)| Scope { bins, least_share }).collect()
}

/// The scope that holds most of a function, or else the whole run.
pub fn scope_of(evidence: &Evidence, seconds: &Grid) -> Scope {
    let time = |bins: &Range<usize>| {
        evidence.workload.rank_ids().map(|rank| seconds.sum(rank, bins)).sum::<f64>()
    };
    let whole = 0..evidence.workload.phases.bins();
    let least = NEARLY_ALL * time(&whole);
    let holds_it = |scope: &Scope| time(&scope.bins) >= least;
    let mut scope = scopes(evidence)
        .into_iter()
        .find(holds_it)
        .unwrap_or(Scope { bins: 0..0, least_share: GAIN });
    scope.bins = whole;
    scope
}

/// How the busiest rank of each bin stands above the level of its role.
pub struct Peaks {
    /// The sum over the bins of the busiest rank's excess.
    pub total: f64,
    /// Whether one rank, or two of many, are the busiest nearly all the time.
    pub is_steady: bool,
    /// Whether most of the total lies beyond the noise, or the busiest rank drifts slowly.
    pub is_clear: bool,
}

impl Peaks {
    pub fn of(seconds: &Grid, ranks: &[RankId], bins: &Range<usize>) -> Self {
        let levels = seconds.lower_medians(ranks);
        let noise = NOISE * relative_noise(seconds, ranks, bins, &levels);
        let excess = |rank: RankId, bin: usize, noise: f64| {
            let excess = seconds.row(rank)[bin] - levels[bin];
            if excess > noise * levels[bin] {
                excess
            } else {
                0.0
            }
        };
        let peaks = |ranks: &[RankId], noise: f64| -> f64 {
            bins.clone()
                .map(|bin| ranks.iter().map(|&rank| excess(rank, bin, noise)).fold(0.0, f64::max))
                .sum()
        };
        let (total, clear) = (peaks(ranks, 0.0), peaks(ranks, noise));
        let is_clear = clear >= total / 2.0;
        let (noise, whole) = if is_clear { (noise, clear) } else { (0.0, total) };
        let mut blamed: Vec<(RankId, f64)> =
            ranks.iter().map(|&rank| (rank, peaks(&[rank], noise))).collect();
        blamed.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let is_steady = blamed[0].1 >= MOST * whole
            || (ranks.len() >= 4
                && peaks(&[blamed[0].0, blamed[1].0], noise) >= (1.0 + NEARLY_ALL) / 2.0 * whole);
        let is_clear = is_clear || (!is_steady && changes_seldom(seconds, ranks, bins));
        Self { total, is_steady, is_clear }
    }
}

/// Whether the busiest rank mostly stays the same from one bin to the next. Noise would change it.
fn changes_seldom(seconds: &Grid, ranks: &[RankId], bins: &Range<usize>) -> bool {
    let busiest = |bin| position_of_most(ranks.iter().map(|&rank| seconds.row(rank)[bin]));
    let order: Vec<_> = bins.clone().map(busiest).collect();
    let changes = order.windows(2).filter(|pair| pair[0] != pair[1]).count();
    changes > 0 && (changes as f64) < (1.0 - NEARLY_ALL) * order.len() as f64
}

/// The noise as a share of the level. It is taken from the ranks below the level, which no fault
/// touches, or for two ranks from the level's own changes.
fn relative_noise(seconds: &Grid, ranks: &[RankId], bins: &Range<usize>, levels: &[f64]) -> f64 {
    let step = (bins.len() * ranks.len()).div_ceil(NOISE_SAMPLE).max(1);
    let sampled = || bins.clone().step_by(step).filter(|&bin| levels[bin] > 0.0);
    if ranks.len() <= 2 {
        let changes = sampled()
            .filter(|&bin| bin > bins.start)
            .map(|bin| levels[bin - 1] / levels[bin] - 1.0);
        return robust_spread(changes).min(1.0 / NOISE);
    }
    let below = sampled()
        .flat_map(|bin| ranks.iter().map(move |&rank| seconds.row(rank)[bin] / levels[bin] - 1.0));
    robust_spread(below.filter(|&deviation| deviation < 0.0))
}

/// Factors for the columns of the sheet, which start at 1.
pub struct Factors<'e> {
    evidence: &'e Evidence<'e>,
    grids: Vec<Option<Grid>>,
    ranks: Vec<RankId>,
}

impl<'e> Factors<'e> {
    pub fn new(evidence: &'e Evidence) -> Self {
        Self { evidence, grids: vec![None; evidence.sheet.columns.len()], ranks: Vec::new() }
    }

    pub fn row(&mut self, column: usize, rank: RankId) -> &mut [f64] {
        if self.ranks.last() != Some(&rank) {
            self.ranks.push(rank);
        }
        self.grids[column]
            .get_or_insert_with(|| Grid::filled(&self.evidence.workload, 1.0))
            .row_mut(rank)
    }

    /// Takes `amounts[bin]` seconds off a rank. Each of `columns` gives in proportion to what it
    /// has above `baseline(column, bin)`, and no more than that.
    pub fn shave(
        &mut self,
        (rank, bins): (RankId, &Range<usize>),
        columns: &[usize],
        amount: impl Fn(usize) -> f64,
        baseline: impl Fn(usize, usize) -> f64,
    ) {
        let sheet = &self.evidence.sheet;
        let above = |column: usize, bin: usize| {
            (sheet.columns[column].seconds.row(rank)[bin] - baseline(column, bin)).max(0.0)
        };
        let share = |bin: usize| {
            (amount(bin) / columns.iter().map(|&column| above(column, bin)).sum::<f64>())
                .clamp(0.0, 1.0)
        };
        let shares: Vec<f64> = bins.clone().map(share).collect();
        for &column in columns {
            let (seconds, factors) =
                (sheet.columns[column].seconds.row(rank), self.row(column, rank));
            for (bin, &share) in
                bins.clone().zip(&shares).filter(|&(bin, &share)| share > 0.0 && seconds[bin] > 0.0)
            {
                factors[bin] = 1.0 - share * above(column, bin) / seconds[bin];
            }
        }
    }

    /// Gives the ranks equal totals in each bin. Those above the mean are shaved, and the others
    /// take that work over. `baseline` gets the rank, the column and the bin.
    pub fn even_totals(
        &mut self,
        ranks: &[RankId],
        bins: &Range<usize>,
        baseline: impl Fn(RankId, usize, usize) -> f64,
    ) {
        let sheet = &self.evidence.sheet;
        let (means, columns) = (sheet.total.means(ranks), Vec::from_iter(0..sheet.columns.len()));
        for &rank in ranks {
            let totals = sheet.total.row(rank);
            self.shave(
                (rank, bins),
                &columns,
                |bin| totals[bin] - means[bin],
                |column, bin| baseline(rank, column, bin),
            );
            for &column in &columns {
                let factors = self.row(column, rank);
                for bin in bins.clone().filter(|&bin| 0.0 < totals[bin] && totals[bin] < means[bin])
                {
                    factors[bin] = means[bin] / totals[bin];
                }
            }
        }
    }

    pub fn change(mut self) -> Change {
        self.ranks.sort();
        self.evidence.sheet.scaled(&self.evidence.workload, &self.ranks, &self.grids)
    }
}

/// The mean over some ranks of their seconds in some bins.
pub fn mean_sum(seconds: &Grid, ranks: &[RankId], bins: &Range<usize>) -> f64 {
    ranks.iter().map(|&rank| seconds.sum(rank, bins)).sum::<f64>() / ranks.len().max(1) as f64
}

/// The lower median over some ranks of their seconds in some bins.
pub fn usual_sum(seconds: &Grid, ranks: &[RankId], bins: &Range<usize>) -> f64 {
    lower_median(ranks.iter().map(|&rank| seconds.sum(rank, bins)))
}

/// `ranks` without those in `slow`, which is in ascending order.
pub fn others(ranks: &[RankId], slow: &[RankId]) -> Vec<RankId> {
    ranks.iter().copied().filter(|rank| slow.binary_search(rank).is_err()).collect()
}

/// The groups of ranks among which a function is compared. They are the roles, unless all working
/// ranks call it equally often: the stages of a pipeline may share some of their code.
pub fn peer_groups(evidence: &Evidence, column: Option<&Column>) -> Vec<Role> {
    let (workload, roles) = (&evidence.workload, &evidence.roles.list);
    let is_shared = |column: &Column| {
        let (bins, working) = (0..workload.phases.bins(), &evidence.working);
        column.function.is_some_and(|own| !workload.places.is_burst(workload.functions[own]))
            && column.calls.sum(working[0], &bins) > 1.0
            && column.is_in_step(working, &bins)
    };
    if roles.iter().all(|role| role.duty == Duty::Computes) && column.is_some_and(is_shared) {
        return vec![Role { ranks: evidence.working.clone(), duty: Duty::Computes }];
    }
    roles.iter().filter(|role| role.ranks.len() > 1).cloned().collect()
}
