//! Writes a trace in the Trace Event format, which Perfetto reads, with one event on each line.

use super::tracks::Tracks;
use crate::base::table::NA_INT;
use crate::base::{Control, Result};
use crate::model::mpi::Group;
use crate::model::schema::{index, Rows};
use crate::model::{Events, Messages, Model, Timeline};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{json, Value};
use std::fmt;
use std::io::Write;

pub fn write(model: &Model, out: &mut dyn Write, control: &Control) -> Result<()> {
    let (states, messages, events) = (&Timeline::of(&model.states), &model.messages, &model.events);
    let instants = [states.start, states.end, &messages.sent, &messages.received, &events.time];
    let origin = instants.iter().flat_map(|column| column.iter().copied()).fold(0.0, f64::min);
    let ranks = states.lanes.iter().map(|lane| lane.rank);
    let others = [&messages.from, &messages.to, &events.rank];
    let ranks = ranks.chain(others.into_iter().flat_map(|column| column.iter().copied()));
    let first_tid = i64::from(ranks.fold(0, i32::max)) + 1;

    let about = json!({ "origin_seconds": origin });
    write!(out, r#"{{"displayTimeUnit":"ns","otherData":{about},"traceEvents":["#)?;
    let (tids, pids) = Default::default();
    let mut writer = Writer { out, origin, first_tid, tids, pids, empty: true };
    control.begin_stage((states.len() + messages.len()) as u64);
    let levels = writer.states(states, control)?;
    writer.messages(messages, states, &levels, control)?;
    writer.solo_events(events, control)?;
    Ok(writeln!(out, "\n]}}")?)
}

/// Whole nanoseconds, so that rounding cannot push a slice out of its parent.
#[derive(Clone, Copy)]
struct Nanoseconds(i64);

/// Writes microseconds, which are the format's unit.
impl fmt::Display for Nanoseconds {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Track {
    rank: i32,
    thread: i32,
    /// 0 for the thread's own track. Higher levels hold its states that overlap without nesting.
    level: usize,
}

impl Track {
    fn of(rank: i32, thread: i32) -> Self {
        Self { rank, thread: thread.max(0), level: 0 }
    }

    fn pid(self) -> i32 {
        if self.rank < 0 {
            i32::MAX
        } else {
            self.rank
        }
    }

    fn names(self) -> (String, String) {
        let process =
            if self.rank < 0 { "Unknown rank".into() } else { format!("Rank {}", self.rank) };
        let extra =
            if self.level > 0 { format!(" (overlap {})", self.level) } else { String::new() };
        (process, format!("Thread {}{extra}", self.thread))
    }
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    origin: f64,
    /// Viewers read thread IDs as an operating system's, where 0 and the process's ID mean the main
    /// thread. So every track gets an ID of its own, above all ranks.
    first_tid: i64,
    tids: FxHashMap<Track, i64>,
    pids: FxHashSet<i32>,
    empty: bool,
}

impl Writer<'_> {
    fn instant(&self, seconds: f64) -> Nanoseconds {
        Nanoseconds(((seconds - self.origin) * 1e9).round() as i64)
    }

    fn event(&mut self, track: Track, fields: fmt::Arguments) -> Result<()> {
        let unused = self.first_tid + self.tids.len() as i64;
        let tid = *self.tids.entry(track).or_insert(unused);
        if tid == unused {
            self.name(track)?;
        }
        let comma = if std::mem::take(&mut self.empty) { "" } else { "," };
        Ok(write!(self.out, "{comma}\n{{\"pid\":{},\"tid\":{tid},{fields}}}", track.pid())?)
    }

    fn name(&mut self, track: Track) -> Result<()> {
        let (process, thread) = track.names();
        let mut records = vec![("thread_name", json!({ "name": thread }))];
        if self.pids.insert(track.pid()) {
            records.push(("process_name", json!({ "name": process })));
            records.push(("process_sort_index", json!({ "sort_index": track.pid() })));
        }
        records.iter().try_for_each(|(name, args)| {
            self.event(track, format_args!(r#""ph":"M","name":"{name}","args":{args}"#))
        })
    }

    fn marker(&mut self, track: Track, time: f64, name: &str, args: &Value) -> Result<()> {
        let (name, ts) = (Value::from(name), self.instant(time));
        self.event(track, format_args!(r#""ph":"i","s":"t","name":{name},"ts":{ts},"args":{args}"#))
    }

    /// Returns the level of each state's track.
    fn states(&mut self, states: &Timeline, control: &Control) -> Result<Vec<u32>> {
        let names: Vec<_> = states.names.iter().map(|name| json!(name).to_string()).collect();
        let mut levels = vec![0; states.len()];
        for lane in &states.lanes {
            let mut tracks = Tracks::default();
            for row in lane.rows.clone() {
                control.advance(1)?;
                let (start, end) = (states.start[row], states.end[row]);
                let (routine, track) =
                    (states.routine[row] as usize, Track::of(lane.rank, lane.thread));
                if start.is_nan() || end < start {
                    if !end.is_nan() {
                        self.marker(track, end, &states.names[routine], &json!({ "start": null }))?;
                    }
                    continue;
                }
                let (ts, until) = (self.instant(start), (!end.is_nan()).then(|| self.instant(end)));
                let level = tracks.place(ts.0, until.map_or(i64::MAX, |until| until.0));
                levels[row] = level as u32;
                let group = Group::LABELS[states.group[row] as usize - 1];
                self.slice(Track { level, ..track }, &names[routine], group, ts, until)?;
            }
        }
        Ok(levels)
    }

    fn slice(
        &mut self,
        track: Track,
        quoted_name: &str,
        group: &str,
        ts: Nanoseconds,
        until: Option<Nanoseconds>,
    ) -> Result<()> {
        let mut emit = |kind: fmt::Arguments| {
            self.event(
                track,
                format_args!(r#""name":{quoted_name},"cat":"{group}","ts":{ts},{kind}"#),
            )
        };
        match until {
            Some(until) => emit(format_args!(r#""ph":"X","dur":{}"#, Nanoseconds(until.0 - ts.0))),
            None => emit(format_args!(r#""ph":"B""#)),
        }
    }

    fn messages(
        &mut self,
        messages: &Messages,
        states: &Timeline,
        levels: &[u32],
        control: &Control,
    ) -> Result<()> {
        for id in 0..messages.len() {
            control.advance(1)?;
            let known = |value: i32| (value != NA_INT).then_some(value);
            let args = json!({
                "from": known(messages.from[id]),
                "to": known(messages.to[id]),
                "tag": known(messages.tag[id]),
                "bytes": messages.bytes[id],
            });
            let track = |rank: i32, state: i32| {
                index(state).map_or(Track::of(rank, 0), |row| Track {
                    level: levels[row] as usize,
                    ..Track::of(rank, states.thread[row])
                })
            };
            let sender = track(messages.from[id], messages.sent_in[id]);
            let receiver = track(messages.to[id], messages.received_in[id]);
            let (sent, received) = (messages.sent[id], messages.received[id]);
            match (sent.is_nan(), received.is_nan()) {
                (false, false) => self.flow(id + 1, (sender, sent), (receiver, received), &args)?,
                (false, true) => self.marker(sender, sent, "unmatched send", &args)?,
                (true, false) => self.marker(receiver, received, "unmatched receive", &args)?,
                (true, true) => {}
            }
        }
        Ok(())
    }

    /// Writes a message as a flow. Perfetto points a flow away from the slice that starts first,
    /// which would often be the receiving call. So each end is attached to an instant event of its
    /// own.
    fn flow(
        &mut self,
        id: usize,
        (sender, sent): (Track, f64),
        (receiver, received): (Track, f64),
        args: &Value,
    ) -> Result<()> {
        self.marker(sender, sent, "send", args)?;
        self.flow_end(sender, r#""s""#, id, sent, args)?;
        self.marker(receiver, received, "receive", args)?;
        // A flow that ends before it starts would be dropped.
        if received < sent {
            self.marker(receiver, sent, "received before it was sent", args)?;
        }
        self.flow_end(receiver, r#""f","bp":"e""#, id, received.max(sent), args)
    }

    fn flow_end(
        &mut self,
        track: Track,
        phase: &str,
        id: usize,
        time: f64,
        args: &Value,
    ) -> Result<()> {
        let ts = self.instant(time);
        let label = r#""name":"message","cat":"message""#;
        self.event(track, format_args!(r#"{label},"ph":{phase},"id":{id},"ts":{ts},"args":{args}"#))
    }

    fn solo_events(&mut self, events: &Events, control: &Control) -> Result<()> {
        for row in (0..events.time.len()).filter(|&row| !events.time[row].is_nan()) {
            control.check()?;
            let numbered = || format!("event {}", events.number[row]);
            let name = &events.name.get(row).map_or_else(numbered, str::to_owned);
            let text = events.text.text(row);
            let track = Track::of(events.rank[row], events.thread[row]);
            let args =
                json!({ "value": events.value[row], "text": (!text.is_empty()).then_some(text) });
            self.marker(track, events.time[row], name, &args)?;
        }
        Ok(())
    }
}
