//! A library for `LD_PRELOAD` that breaks one file operation of `testledger`. It is no module of the tests,
//! which compile it with `rustc`; standing in for the C library takes `unsafe`.
//!
//! `FAULT_AT` is the operation's number, from 1. `FAULT` is what happens there:
//!
//! - `kill`: the process is killed before a writing operation.
//! - `io`: one writing operation fails with `EIO`.
//! - `full`: an operation that needs space fails with `ENOSPC`, and so does each later one.
//! - `read`: one look at a file of the store fails with `EIO`.
//!
//! It says `FAULT` and the operation on standard error, unless the process ends before that number.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

const EIO: c_int = 5;
const ENOSPC: c_int = 28;
const SIGKILL: c_int = 9;
const O_CREAT: c_int = 0o100;
const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;

type Name = *const c_char;

unsafe extern "C" {
    static program_invocation_short_name: Name;
    fn __errno_location() -> *mut c_int;
    fn dlsym(handle: *mut c_void, symbol: Name) -> *mut c_void;
    fn raise(signal: c_int) -> c_int;
}

#[derive(PartialEq)]
enum Effect {
    None,
    Reads,
    Changes,
    TakesSpace,
}

fn text<'a>(name: Name) -> &'a str {
    if name.is_null() { "" } else { unsafe { CStr::from_ptr(name) }.to_str().unwrap_or_default() }
}

fn looks_at(path: Name) -> Effect {
    let is_stored = text(path).contains("/.testledger") || text(path).contains("/.git/testledger");
    if is_stored { Effect::Reads } else { Effect::None }
}

/// The error that this operation is to fail with.
fn fault(operation: &str, path: Name, effect: Effect) -> Option<c_int> {
    static PLAN: OnceLock<Option<(String, u64)>> = OnceLock::new();
    static SEEN: AtomicU64 = AtomicU64::new(0);

    let read_plan = || {
        let is_ours = text(unsafe { program_invocation_short_name }) == "testledger";
        let at = std::env::var("FAULT_AT").ok()?.parse().ok()?;
        is_ours.then_some((std::env::var("FAULT").ok()?, at))
    };
    let (kind, at) = PLAN.get_or_init(read_plan).as_ref()?;
    let counts = match kind.as_str() {
        "read" => effect == Effect::Reads,
        "full" => effect == Effect::TakesSpace,
        _ => matches!(effect, Effect::Changes | Effect::TakesSpace),
    };
    let number = counts.then(|| SEEN.fetch_add(1, Ordering::SeqCst) + 1)?;
    if number == *at {
        let line = format!("FAULT {operation} {}\n", text(path));
        unsafe { write(2, line.as_ptr().cast(), line.len()) };
        if kind == "kill" {
            unsafe { raise(SIGKILL) };
        }
    }
    if kind == "full" { (number >= *at).then_some(ENOSPC) } else { (number == *at).then_some(EIO) }
}

macro_rules! intercept {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $failure:expr, $path:expr, $effect:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            unsafe {
                if let Some(error) = fault(stringify!($name), $path, $effect) {
                    *__errno_location() = error;
                    return $failure;
                }
                let real = dlsym(RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast());
                std::mem::transmute::<*mut c_void, extern "C" fn($($type),*) -> $result>(real)($($argument),*)
            }
        }
    )*};
}

const UNNAMED: Name = std::ptr::null();

intercept! {
    open64(path: Name, flags: c_int, mode: c_uint) -> c_int
        = -1, path, if flags & O_CREAT == 0 { looks_at(path) } else { Effect::TakesSpace };
    opendir(path: Name) -> *mut c_void = std::ptr::null_mut(), path, looks_at(path);
    statx(at: c_int, path: Name, flags: c_int, mask: c_uint, out: *mut c_void) -> c_int
        = -1, path, looks_at(path);
    write(file: c_int, bytes: *const c_void, size: usize) -> isize
        = -1, UNNAMED, if file > 2 { Effect::TakesSpace } else { Effect::None };
    copy_file_range(from: c_int, start: *mut i64, to: c_int, at: *mut i64, size: usize, flags: c_uint) -> isize
        = -1, UNNAMED, Effect::TakesSpace;
    mkdir(path: Name, mode: c_uint) -> c_int = -1, path, Effect::TakesSpace;
    fsync(file: c_int) -> c_int = -1, UNNAMED, Effect::TakesSpace;
    fdatasync(file: c_int) -> c_int = -1, UNNAMED, Effect::TakesSpace;
    rename(from: Name, to: Name) -> c_int = -1, to, Effect::Changes;
    unlink(path: Name) -> c_int = -1, path, Effect::Changes;
    unlinkat(at: c_int, path: Name, flags: c_int) -> c_int = -1, path, Effect::Changes;
    rmdir(path: Name) -> c_int = -1, path, Effect::Changes;
    ftruncate64(file: c_int, size: i64) -> c_int = -1, UNNAMED, Effect::Changes;
    flock(file: c_int, operation: c_int) -> c_int = -1, UNNAMED, Effect::Changes;
}
