//! The waits, delays and critical path that Scalasca's trace analyser adds.

use super::call_paths::CallPathProfile;
use super::ranks::outside_span;
use super::values::Measurements;
use crate::base::Result;
use crate::model::mpi::Group;
use crate::model::schema::link;
use crate::model::{CostDelay, CostWait, Model, Trait, WaitKind};

/// None of these is a part of another.
fn wait_kind(metric: &str) -> Option<WaitKind> {
    Some(match metric {
        "mpi_latesender" => WaitKind::LateSender,
        "mpi_latereceiver" => WaitKind::LateReceiver,
        "mpi_barrier_wait" => WaitKind::Barrier,
        "mpi_wait_nxn" => WaitKind::AllToAll,
        "mpi_latebroadcast" => WaitKind::LateBroadcast,
        "mpi_earlyreduce" => WaitKind::EarlyReduce,
        "mpi_earlyscan" => WaitKind::EarlyScan,
        "mpi_rma_wait_at_fence" => WaitKind::Fence,
        "mpi_rma_wait_at_create" | "mpi_rma_wait_at_free" => WaitKind::Creation,
        "mpi_rma_late_post" | "mpi_rma_early_transfer" => WaitKind::LatePost,
        "mpi_rma_sync_late_post" | "mpi_rma_comm_late_post" => WaitKind::LatePost,
        "mpi_rma_early_wait" => WaitKind::EarlyWait,
        "mpi_rma_sync_lock_competition" | "mpi_rma_comm_lock_competition" => {
            WaitKind::LockContention
        }
        "omp_lock_contention_critical" | "omp_lock_contention_api" => WaitKind::LockContention,
        "pthread_lock_contention_mutex_lock" => WaitKind::LockContention,
        "pthread_lock_contention_conditional" => WaitKind::LockContention,
        "omp_ibarrier_wait" | "omp_ebarrier_wait" => WaitKind::ThreadBarrier,
        _ => return None,
    })
}

/// The cost of idle threads is left out: it is no wait, and would drown the causes of those.
fn is_short_term_delay(metric: &str) -> bool {
    const WAITS: [&str; 7] =
        ["latesender", "latereceiver", "barrier", "n2n", "12n", "n21", "ompbarrier"];
    metric.strip_prefix("delay_").is_some_and(|wait| WAITS.contains(&wait))
}

pub fn store(measured: &Measurements, profile: &CallPathProfile, model: &mut Model) -> Result<()> {
    store_waits(measured, profile, model)?;
    let is_long_term = |name: &str| name.strip_suffix("_longterm").is_some_and(is_short_term_delay);
    let short_terms = profile.column(measured.matching(is_short_term_delay))?;
    let long_terms = profile.column(measured.matching(is_long_term))?;
    let criticals = profile.column(measured.named("critical_path"))?;
    for (i, critical) in criticals.into_iter().enumerate() {
        let (short_term, long_term) = (short_terms[i], long_terms[i]);
        if short_term > 0.0 || long_term > 0.0 || critical > 0.0 {
            model.cost_delays.push(CostDelay { cost: link(i), short_term, long_term, critical });
        }
    }
    Ok(())
}

fn store_waits(
    measured: &Measurements,
    profile: &CallPathProfile,
    model: &mut Model,
) -> Result<()> {
    let (is_outside, groups) = (outside_span(measured.tree), &measured.tree.paths.group);
    for &kind in WaitKind::ALL {
        let times = profile.sums(measured.matching(|name| wait_kind(name) == Some(kind)))?;
        for (i, (time, entry)) in times.into_iter().flatten().zip(&profile.entries).enumerate() {
            // The oldest files have one name for the barriers of MPI and of OpenMP.
            let is_of_threads = kind == WaitKind::Barrier && groups[entry.path] != Group::Mpi;
            let kind = if is_of_threads { WaitKind::ThreadBarrier } else { kind };
            if time > 0.0 && !is_outside[entry.path] {
                model.cost_waits.push(CostWait { cost: link(i), kind, time });
            }
        }
    }
    let waits = measured.matching(|name| wait_kind(name).is_some());
    let has_waits = !waits.is_empty() && waits.iter().all(|values| values.lost.is_empty());
    model.traits.push(Trait { has_waits, ..Trait::default() });
    Ok(())
}
