//! Whether the system counts memory when it is asked for, as under `ulimit -v`. Without such a
//! limit Linux grants any block that is smaller than the machine's memory.

/// A limit can be set while R runs, so this asks the system each time.
#[cfg(target_os = "linux")]
pub fn is_limited() -> bool {
    has_ulimit() || *IS_OVERCOMMIT_STRICT
}

#[cfg(not(target_os = "linux"))]
pub fn is_limited() -> bool {
    false
}

/// Whether memory that is never touched costs nothing.
pub fn is_address_space_free() -> bool {
    cfg!(target_os = "linux") && !is_limited()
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
