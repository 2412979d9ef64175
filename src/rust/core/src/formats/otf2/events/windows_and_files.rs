//! The records of one-sided communication, and of collective calls on files.

use super::messages::Action;
use super::Reader;
use crate::base::table::NA_INT;
use crate::formats::otf2::chunks::{Cursor, UNDEFINED};
use crate::ingest::{Collective, RmaStep};

const EXCLUSIVE_LOCK: u8 = 0;
const NONBLOCKING_IO: u32 = 1;
const COLLECTIVE_IO: u32 = 2;
/// The largest group whose epochs are followed. Each member costs memory, and a few bytes of a file
/// can name a group of any size.
const MOST_PEERS: usize = 4096;

impl Reader<'_, '_> {
    #[inline(never)]
    pub(super) fn note_one_sided(&mut self, kind: u8, mut body: Cursor) -> Option<()> {
        match kind {
            38 => _ = (body.u8()?, body.c32()?),
            39 => _ = body.c32()?,
            _ => {}
        }
        // The copies to and from a GPU have windows too, which are not MPI's.
        let window = self.local.windows.global(body.c32()?);
        let Some((id, communicator)) = self.archive.communicators.window(window) else {
            return Some(());
        };
        let at = self.here()?;
        let mut target = || match body.c32()? {
            UNDEFINED => Some(NA_INT),
            rank => Some(self.world_rank(communicator, rank)),
        };
        let step = match kind {
            38 => {
                self.act(at, Action::Collective(Collective::on(id)));
                return Some(());
            }
            39 => {
                let group =
                    self.archive.definitions.groups.get(&self.local.groups.global(body.c32()?));
                let members = group.map_or(&[][..], |group| &group.members);
                if members.len() <= MOST_PEERS {
                    self.process.synchronise_group(at, id, members.iter().map(|&rank| rank as i32));
                }
                return Some(());
            }
            40 | 41 => {
                let (target, _lock) = (target()?, body.c64()?);
                RmaStep::Lock { target, is_exclusive: body.u8()? == EXCLUSIVE_LOCK }
            }
            43 => RmaStep::Unlock { target: target()? },
            44 | 46..=48 => RmaStep::Access { target: target()? },
            49 | 50 => RmaStep::Access { target: NA_INT },
            _ => return Some(()),
        };
        self.process.epoch_step(at, id, step);
        Some(())
    }

    /// Opening and closing a file of MPI is collective, and so are some operations on it.
    #[inline(never)]
    pub(super) fn note_file(&mut self, kind: u8, mut body: Cursor) -> Option<()> {
        let file = self.archive.communicators.file(self.local.files.global(body.c32()?));
        let is_collective = kind != 75 || {
            let (_mode, flags) = (body.u8()?, body.c32()?);
            flags & (COLLECTIVE_IO | NONBLOCKING_IO) == COLLECTIVE_IO
        };
        if let Some(id) = file.filter(|_| is_collective) {
            let at = self.here()?;
            self.act(at, Action::Collective(Collective::on(id)));
        }
        Some(())
    }
}
