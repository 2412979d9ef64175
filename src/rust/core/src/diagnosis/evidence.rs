//! All that the rules look at. It changes as findings are accepted.

use super::core_speeds::BinnedSpeeds;
use super::finding::Finding;
use super::hypothesis::{Hypothesis, Rule};
use super::sheet::Sheet;
use super::thresholds::{CHAIN, DIFFUSE_GAIN, HEALTHY, NOTABLE};
use crate::analysis::breakdown::{Account, Entry};
use crate::analysis::efficiency::{Efficiency, Unknown};
use crate::analysis::index::places::PlaceId;
use crate::analysis::index::trace::{ThreadRole, Trace};
use crate::analysis::profile::call_paths::CallPathProfile;
use crate::analysis::profile::stated::{self, RankDelay};
use crate::analysis::wait_states::replay::Edit;
use crate::analysis::workload::roles::Roles;
use crate::analysis::workload::{FunctionId, RankId, Track, Workload};
use crate::analysis::{Study, Wait};
use crate::base::{Control, Result};
use crate::model::schema::Rows;
use crate::model::{Bias, Category, Traffic, WaitKind};

/// The seconds of the working ranks that no finding has explained yet.
#[derive(Debug, Clone, Copy, Default)]
pub struct Losses {
    /// These four are of the main threads.
    pub waiting: f64,
    pub unsplit: f64,
    pub polling: f64,
    /// A rank had not started yet, or had finished, while another ran.
    pub absence: f64,
    /// What the teams do not compute while their main threads are outside MPI.
    pub threads: f64,
}

impl Losses {
    /// The time in which a rank may have been held up by another.
    pub fn idle(&self) -> f64 {
        self.waiting + self.unsplit + self.polling + self.absence
    }

    /// Known waits go first, as they are the likeliest to have been explained.
    fn take(&mut self, mut seconds: f64, absence: f64) {
        self.absence = (self.absence - absence).max(0.0);
        seconds -= absence;
        for pool in [&mut self.waiting, &mut self.unsplit, &mut self.polling, &mut self.absence] {
            let taken = pool.min(seconds.max(0.0));
            (*pool, seconds) = (*pool - taken, seconds - taken);
        }
    }
}

pub struct Evidence<'a> {
    pub workload: Workload<'a>,
    pub sheet: Sheet,
    pub speeds: Option<BinnedSpeeds<'a>>,
    pub roles: &'a Roles,
    /// The ranks that are meant to compute.
    pub working: Vec<RankId>,
    pub account: &'a Account,
    /// A profile's trace has no threads.
    pub trace: &'a Trace<'a>,
    pub profile: Option<CallPathProfile<'a>>,
    pub matrix: Option<&'a Traffic<'a>>,
    pub hosts: &'a [Option<String>],
    pub efficiency: Efficiency,
    /// The recorded time, and what the accepted findings leave of it.
    pub time: f64,
    pub time_left: f64,
    pub losses: Losses,
    pub can_replay: bool,
    /// The waiting that each place caused on each rank, once that is known.
    pub delays: Option<Vec<RankDelay>>,
    /// The rules and functions that findings have been made of.
    pub reported: Vec<Rule>,
    pub changed: Vec<FunctionId>,
    /// Whether the ranks' times are too doubtful by now to compare them once more.
    pub is_balance_spent: bool,
    /// How far apart the ranks' clocks may still be, in seconds.
    pub clock_uncertainty: f64,
    pub control: &'a Control,
}

impl<'a> Evidence<'a> {
    pub fn of(study: &'a Study) -> Result<Self> {
        let (workload, roles, account) = (study.workload()?, study.roles()?, study.account()?);
        let (model, sheet) = (study.trace.model, Sheet::of(&workload, roles, study.control)?);
        let efficiency = study.efficiency()?;
        let profile = (!model.is_trace()).then(|| study.profile()).transpose()?;
        let states_delays = !model.cost_delays.is_empty() || !model.shares.is_empty();
        let mut evidence = Self {
            sheet,
            speeds: BinnedSpeeds::of(&model.core_speeds, &workload),
            delays: profile
                .filter(|_| states_delays)
                .map(|own| stated::delays(own, workload.places)),
            workload,
            roles,
            working: roles.working_ranks(),
            account,
            trace: &study.trace,
            profile,
            matrix: study.matrix()?,
            hosts: &study.hosts,
            time: efficiency.time,
            time_left: efficiency.time,
            efficiency,
            losses: Losses::default(),
            can_replay: model.is_trace() && !Unknown::of(account).spoils_replays(),
            reported: Vec::new(),
            changed: Vec::new(),
            is_balance_spent: false,
            clock_uncertainty: if model.is_trace() { study.clock_uncertainty()? } else { 0.0 },
            control: study.control,
        };
        evidence.losses = evidence.recorded_losses(study)?;
        Ok(evidence)
    }

    fn recorded_losses(&self, study: &Study) -> Result<Losses> {
        let seconds = |is_chosen: &dyn Fn(&Entry) -> bool| -> f64 {
            self.main_entries().filter(|entry| is_chosen(entry)).map(|entry| entry.time).sum()
        };
        // A collective file access also holds the ranks that come early.
        let mains = self.working.iter().map(|&rank| self.workload.main_track(rank));
        let segments = mains.flat_map(|track| track.categories.iter().zip(&*track.seconds));
        let sure_io: f64 = match self.profile {
            Some(_) => {
                segments.filter(|own| *own.0 == Category::Io).map(|own| f64::from(*own.1)).sum()
            }
            None => f64::INFINITY,
        };
        let held_in_io = (seconds(&|entry| entry.category == Category::Io) - sure_io).max(0.0);
        let sums = study.rank_sums()?.iter().filter(|(rank, _)| !self.is_helper(*rank));
        let present: f64 = sums.map(|(_, sums)| sums.recorded()).sum();
        let total = &self.efficiency.total;
        let capacity = total.useful * self.efficiency.cores / self.efficiency.ranks;
        Ok(Losses {
            waiting: seconds(&|entry| is_mpi_wait(entry)),
            unsplit: seconds(&|entry| entry.category == Category::Unsplit) + held_in_io,
            polling: seconds(&|entry| entry.category == Category::Polling),
            absence: (self.time * self.working_count() - present).max(0.0),
            threads: if self.has_teams() { (capacity - total.computing).max(0.0) } else { 0.0 },
        })
    }

    pub fn has_times(&self) -> bool {
        self.time > 0.0 && self.time.is_finite() && !self.working.is_empty()
    }

    pub fn has_functions(&self) -> bool {
        let workload = &self.workload;
        let mut functions = self.sheet.columns.iter().filter_map(|column| column.function);
        functions.any(|own| !workload.places.is_burst(workload.functions[own]))
    }

    pub fn has_teams(&self) -> bool {
        self.efficiency.cores > self.efficiency.ranks
    }

    pub fn is_helper(&self, rank: i32) -> bool {
        self.working.len() < self.workload.ranks.len()
            && self.workload.rank_id(rank).is_some_and(|rank| self.roles.role(rank).is_helper())
    }

    /// How many ranks one track stands for. In a file of means that is all of them.
    pub fn ranks_per_track(&self) -> f64 {
        (self.efficiency.ranks / self.workload.ranks.len() as f64).max(1.0)
    }

    pub fn working_count(&self) -> f64 {
        self.working.len() as f64 * self.ranks_per_track()
    }

    /// The account of the working ranks' main threads.
    pub fn main_entries(&self) -> impl Iterator<Item = &'a Entry> + '_ {
        let mains = self.account.entries.iter().filter(|entry| entry.role == ThreadRole::Main);
        mains.filter(|entry| !self.is_helper(entry.rank))
    }

    /// Whether the recorded run's efficiency is acceptable. Helpers with time to spare do not count.
    pub fn is_efficient(&self) -> bool {
        let useful: f64 =
            self.main_entries().filter(|entry| entry.is_useful()).map(|entry| entry.time).sum();
        let efficiency = useful / (self.working_count() * self.time);
        efficiency * self.efficiency.threads().min(1.0) >= HEALTHY
    }

    /// The seconds of computing that one sample stands for, if functions were sampled.
    pub fn sample_seconds(&self) -> Option<f64> {
        self.trace.model.traits.sample_seconds.first().copied().filter(|&seconds| seconds > 0.0)
    }

    /// Our recorder, which is the one that samples, reads the same clock on all ranks of a host.
    /// Other tracers may count from a start of each rank's own.
    pub fn has_one_clock(&self) -> bool {
        self.sample_seconds().is_some() && self.hosts.windows(2).all(|pair| pair[0] == pair[1])
    }

    /// Whether some rank often had no core to run on.
    pub fn shares_cores(&self) -> bool {
        self.trace.model.traits.queued_share.iter().any(|&share| share >= DIFFUSE_GAIN)
    }

    /// The seconds that the working ranks wait in each bin of a trace.
    pub fn waiting_by_bin(&self) -> Vec<f64> {
        let waiting = |track: &Track, bin: usize| -> f64 {
            let Some(timeline) = track.timeline else { return 0.0 };
            let calls = track
                .segments_in(bin..bin + 1)
                .filter(|&at| track.categories[at] == Category::Transfer);
            calls.map(|at| (timeline.length(at) - track.time(at)).max(0.0)).sum()
        };
        let of_bin = |bin| {
            self.working.iter().map(|&rank| waiting(self.workload.main_track(rank), bin)).sum()
        };
        (0..self.workload.phases.bins()).map(of_bin).collect()
    }

    pub fn host(&self, rank: RankId) -> Option<&'a str> {
        self.hosts.get(self.workload.ranks[rank].number as usize)?.as_deref()
    }

    /// Whether a place says nothing of where in the program the time went.
    pub fn is_unnamed(&self, place: PlaceId) -> bool {
        let places = self.workload.places;
        place == places.unexplained()
            || places.path(place).is_some_and(|path| places.tree.is_wrapper(path))
    }

    /// The time that the run would take if each step lasted only as long as its busiest rank.
    pub fn busiest_path(&self) -> f64 {
        let mut most = vec![0.0; self.workload.phases.bins()];
        for rank in self.workload.rank_ids() {
            let track = self.workload.main_track(rank);
            let (categories, seconds) = (&*track.categories, &*track.seconds);
            let length = |segment: usize| match (categories[segment], track.timeline) {
                (Category::ThreadOverhead, Some(timeline)) => timeline.length(segment),
                (Category::Unrecorded, _) => 0.0,
                _ => f64::from(seconds[segment]),
            };
            for (most, segments) in most.iter_mut().zip(track.bins()) {
                *most = segments.map(length).sum::<f64>().max(*most);
            }
        }
        most.iter().sum()
    }

    /// Whether the ranks mostly work one after the other, passing messages on.
    pub fn is_chain(&self) -> bool {
        if !self.can_replay {
            return false;
        }
        let is_for_peer = |entry: &&Entry| {
            matches!(
                entry.kind,
                Some(WaitKind::LateSender | WaitKind::LateReceiver | WaitKind::EarlyScan)
            )
        };
        let all: f64 =
            self.main_entries().filter(|entry| is_mpi_wait(entry)).map(|entry| entry.time).sum();
        let for_peers: f64 = self.main_entries().filter(is_for_peer).map(|entry| entry.time).sum();
        let least_waiting = (1.0 - 1.0 / CHAIN) * self.time_left * self.working_count();
        for_peers >= NOTABLE * all
            && all >= NOTABLE * least_waiting
            && self.time_left >= CHAIN * self.busiest_path()
    }

    /// Works out a trace's delay costs, which takes about as long as all the rest of the diagnosis.
    pub fn find_delays(&mut self, study: &Study) -> Result<()> {
        if self.delays.is_some() || self.profile.is_some() {
            return Ok(());
        }
        let threads = &self.trace.threads;
        let charge = |wait: &Wait| {
            let thread = &threads[self.trace.thread_of(wait.state)];
            let counts = !wait.kind.is_of_threads() && !self.is_helper(thread.rank);
            f64::from(counts) * wait.time_in_span(thread)
        };
        let costs = study.causes()?.costs(study.waits()?, charge);
        self.delays = Some(costs.into_iter().map(|cost| cost.of_rank(self.trace)).collect());
        Ok(())
    }

    /// Makes the evidence that of the run with this fix.
    pub fn accept(&mut self, hypothesis: &Hypothesis, finding: &Finding) -> Result<()> {
        self.reported.push(hypothesis.rule);
        if hypothesis.rule == Rule::SlowInit {
            return Ok(());
        }
        self.time_left -= finding.saving;
        // Sharing work with ranks that had little magnifies their noise. A bias has no share
        // either.
        let is_magnified = hypothesis.rule == Rule::SlowRole
            && finding.observation.usual < NOTABLE * finding.observation.value;
        let is_biased = self.trace.model.notes.bias.contains(&Bias::TooHigh);
        self.is_balance_spent |= is_magnified || (is_biased && hypothesis.rule.is_of_imbalance());
        let named = finding.places.iter().map(|named| self.workload.function_of[named.place]);
        self.changed.extend(named);
        let threads_per_rank = self.efficiency.cores / self.efficiency.ranks;
        if hypothesis.rule.is_of_threads() {
            self.losses.threads = (self.losses.threads - finding.time).max(0.0);
            let spared = (self.working_count() - finding.ranks.len() as f64).max(0.0);
            self.losses.take(finding.saving * spared, finding.absence);
        } else {
            let others = (finding.time - finding.own_time).max(0.0);
            self.losses.take(others / threads_per_rank, finding.absence);
        }
        if hypothesis.spoils_replays {
            (self.can_replay, self.time) = (false, self.time_left);
        }
        if let Some(speeds) = self.speeds.as_mut().filter(|_| finding.rule == Rule::SlowCores) {
            speeds.accept(&self.workload, &hypothesis.change);
        }
        self.workload.apply(&hypothesis.change);
        let is_work = |(track, edit): (usize, Edit)| {
            self.workload.tracks[track].categories[edit.segment as usize] == Category::Computing
        };
        if hypothesis.change.each_edit().any(is_work) {
            self.sheet = Sheet::of(&self.workload, self.roles, self.control)?;
        }
        Ok(())
    }
}

/// Whether a thread waited for another rank.
pub fn is_mpi_wait(entry: &Entry) -> bool {
    entry.category == Category::OtherWaiting || entry.kind.is_some_and(|kind| !kind.is_of_threads())
}
