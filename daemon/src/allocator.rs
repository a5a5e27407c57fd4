//! Keeps glibc from holding on to memory that the daemon has freed.

#![allow(unsafe_code)]

/// A scene or a picture is larger, and goes back to the system as soon as it is freed.
const OWN_MAPPING_BYTES: libc::c_int = 128 << 10;

/// Must be called before any other thread starts. By default each thread has a heap of its own, which keeps the
/// most that it ever held, and large blocks go into those heaps too once one of them has been freed.
pub fn tune() {
    // SAFETY: mallopt takes only numbers, and no other thread is allocating yet.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
    }
}
