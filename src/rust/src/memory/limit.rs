//! Whether the system counts memory when it is asked for, as under `ulimit -v`.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_LIMITED: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn is_limited() -> bool {
    IS_LIMITED.load(Relaxed)
}

/// Whether memory that is never touched costs nothing.
pub fn is_address_space_free() -> bool {
    cfg!(target_os = "linux") && !is_limited()
}

/// A limit can be set while R runs.
pub fn look_again() {
    #[cfg(target_os = "linux")]
    IS_LIMITED.store(has_ulimit() || *IS_OVERCOMMIT_STRICT, Relaxed);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if is_limited() {
        // glibc would set 64 MB aside for each thread, or failing that, a page for each block.
        // SAFETY: this only changes where later blocks come from.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}

#[cfg(target_os = "linux")]
fn has_ulimit() -> bool {
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().any(|resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: `limit` is valid for writing.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur != libc::RLIM_INFINITY
    })
}

#[cfg(target_os = "linux")]
static IS_OVERCOMMIT_STRICT: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
    std::fs::read("/proc/sys/vm/overcommit_memory").is_ok_and(|policy| policy.starts_with(b"2"))
});
