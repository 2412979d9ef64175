//! Lets a failed allocation unwind instead of aborting the process. The standard library's hook
//! for that is not stable yet, so `tools/build-rust.sh` compiles this file on its own, and all
//! other code is stable Rust.

#![feature(alloc_error_hook)]

pub fn set(hook: fn(std::alloc::Layout)) {
    std::alloc::set_alloc_error_hook(hook);
}
