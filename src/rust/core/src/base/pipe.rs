//! Two stages of a job, side by side.

use super::{Control, Error, ErrorKind, Result};
use std::sync::mpsc::sync_channel;
use std::sync::{Mutex, PoisonError};

/// Takes an item to the second stage. It fails once that has failed.
pub type Pass<'p, T> = &'p (dyn Fn(T) -> Result<()> + Sync);

impl Control {
    /// `consume` gets what `produce` passes, in order, and on a thread of its own if there is one.
    /// At most one item waits between them.
    pub fn pipe<T: Send, R>(
        &self,
        produce: impl FnOnce(Pass<T>) -> Result<R>,
        consume: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<R> {
        let consume = Mutex::new(consume);
        let take = &|item| consume.lock().unwrap_or_else(PoisonError::into_inner)(item);
        std::thread::scope(|scope| {
            let (sender, receiver) = sync_channel(1);
            let drain = move || receiver.into_iter().try_for_each(take);
            let spawn = || std::thread::Builder::new().spawn_scoped(scope, drain).ok();
            let Some(consumer) = (self.threads() > 1).then(spawn).flatten() else {
                return produce(take);
            };
            let stopped = |_| Error::new(ErrorKind::Interrupted, "interrupted.");
            let produced = produce(&move |item| sender.send(item).map_err(stopped));
            consumer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            produced
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Limits;

    #[test]
    fn items_keep_their_order_and_the_second_stage_s_error_ends_the_first() {
        for threads in [1, 2] {
            let (control, mut seen) = (Control::new(threads, Limits::default()), Vec::new());
            let outcome = control.pipe(
                |pass| (0..).try_for_each(pass),
                |item: u64| {
                    seen.push(item);
                    (item < 99).then_some(()).ok_or(Error::new(ErrorKind::Io, "full."))
                },
            );
            assert_eq!(outcome.unwrap_err().kind, ErrorKind::Io);
            assert_eq!(seen, Vec::from_iter(0..100));
        }
    }
}
