//! CLOG, the event trace of MPE in MPICH 1.

mod records;
mod survey;

use crate::binary::{until_nul, Fields};
use crate::problems::{Problem, Problems};
use crate::source::Blob;
use crate::table::{NA, NA_INT};
use crate::text::{integer, number, words};
use crate::trace::{assemble, Builder, Envelope, Outline, Process, Setup, Spot};
use crate::{Control, Format, Place, Result, Run, Selection};
use records::{Layout, Record, CONSTANT, LOGGING_BEGAN, RAW_EVENT, RECEIVE, SEND};
use rustc_hash::FxHashMap;
use survey::{Meaning, Meanings, Survey};

pub use records::recognise;

pub fn read(blob: &Blob, selection: &Selection, control: &Control) -> Result<Run> {
    let layout = Layout::of(blob)?;
    let mut survey = Survey::of(blob, layout, control)?;
    let mut run = Run::new(Format::Clog, std::mem::take(&mut survey.problems));
    let processes = control.checked_processes(survey.ranks)?;
    run.processes = Some(processes);
    run.detail("byte_order", if layout.big_endian { "big" } else { "little" });

    let meanings = survey.meanings(&mut run.problems);
    let setup = Setup { kinds: &meanings.kinds, selection, control };
    let origin = survey.origin.unwrap_or(0.0);
    let built = Builder::run(setup, processes as usize, blob.size(), |builder| {
        let mut feeder = Feeder {
            meanings: &meanings,
            origin,
            processes,
            last_start_call: FxHashMap::default(),
        };
        blob.for_each_block(0..blob.size(), layout.block_size, control, |position, block| {
            builder.tidy()?;
            // The survey has reported what is wrong with the blocks.
            layout.walk(position, block, &mut Problems::default(), |record| {
                match builder.route(record.rank, 0) {
                    Some((process, lane)) => feeder.feed(record, process, lane),
                    None => Ok(()),
                }
            })
        })
    })?;

    let outline = Outline {
        communicators: Vec::new(),
        peers_are_local: true,
        unmatched_reason: "MPE logs no send for MPI_Irsend and MPI_Ibsend.",
        event_name: &|event| survey.event_names.get(&event).cloned(),
    };
    assemble(built, setup, &outline, &mut run)?;
    if survey.doubtful_sizes > 0 {
        let message = format!(
            "The text of {} sends fills its 15 characters, so their sizes may have lost their last digits.",
            survey.doubtful_sizes
        );
        run.problems.add(Problem::Doubtful, Place::Named("messages".into()), message);
    }
    survey.store(&meanings, &mut run);
    Ok(run)
}

struct Feeder<'a> {
    meanings: &'a Meanings,
    origin: f64,
    processes: i32,
    /// By rank. The sends of `MPI_Start` are logged after its end.
    last_start_call: FxHashMap<i32, Spot>,
}

impl Feeder<'_> {
    #[inline]
    fn feed(&mut self, record: Record, process: &mut Process, lane: usize) -> Result<()> {
        let time = record.time - self.origin;
        if record.kind == LOGGING_BEGAN && record.body.i32(4) == Some(-1) {
            process.mark_init_end(lane, time);
        }
        let (RAW_EVENT, Some(event), Some(data)) =
            (record.kind, record.body.i32(0), record.body.i32(4))
        else {
            return Ok(());
        };
        let text = || record.body.text(16, 16).filter(|text| !text.is_empty());
        let (at, is_call) = match (event, self.meanings.of(event)) {
            (CONSTANT, _) => return Ok(()),
            // Old releases log MPI_PROC_NULL as a peer.
            (SEND | RECEIVE, _) if data < 0 => return Ok(()),
            (SEND, _) => {
                let at = process.here_or_just_started(
                    lane,
                    time,
                    self.last_start_call.get(&record.rank).copied(),
                );
                process.send(at, self.envelope(data, record.body), None);
                return Ok(());
            }
            (RECEIVE, _) => {
                let at = process.here(lane, time);
                process.receive(at, self.envelope(data, record.body), None);
                return Ok(());
            }
            (_, Some(Meaning { kind, opens: true, is_call, .. })) => {
                (process.enter(lane, kind, time)?, is_call)
            }
            (_, Some(Meaning { kind, is_call, is_start_call, .. })) => {
                let at = process.leave(lane, kind, time)?;
                if is_start_call {
                    self.last_start_call.insert(record.rank, at);
                }
                (at, is_call)
            }
            (_, None) => {
                process.solo_event(lane, time, event, f64::from(data), text());
                return Ok(());
            }
        };
        // An MPI call's data is only a running counter.
        if let Some(text) = Some(&text).filter(|_| !is_call).and_then(|text| text()) {
            process.annotate(at, "info", f64::from(data), Some(text));
        }
        Ok(())
    }

    #[inline]
    fn envelope(&self, peer: i32, body: Fields) -> Envelope {
        let mut words = words(body.part(16, 16).map_or(&[], |text| until_nul(text.bytes)));
        let signed = |word: &[u8]| match word.strip_prefix(b"-") {
            Some(digits) => integer(digits).map(|value| -value),
            None => integer(word),
        };
        let tag = words.next().and_then(signed).unwrap_or(NA_INT);
        let bytes = words.next().and_then(number).filter(|&bytes| bytes >= 0.0).unwrap_or(NA);
        Envelope {
            peer: if peer < self.processes { peer } else { NA_INT },
            tag,
            bytes,
            ..Envelope::UNKNOWN
        }
    }
}
