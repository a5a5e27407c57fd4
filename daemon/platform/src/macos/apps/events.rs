//! One Apple event to one process. No script is compiled, so an argument is never code.

use std::{ffi::c_void, ptr};

use foreclick_core::{Dispatched, Error, Reason, Result, permit::Permit, text::quote};

use crate::macos::{meaning::dictionary::code, permissions};

const DIRECT: u32 = code(b"----");
const ANY: u32 = code(b"****");
/// `kAEWaitReply` and `kAECanInteract`.
const SEND_MODE: i32 = 0x3 | 0x20;
/// In sixtieths of a second.
const PATIENCE: isize = 3 * 60;
const TIMED_OUT: i32 = -1_712;
const NOT_PERMITTED: i32 = -1_743;
const CONSENT_NEEDED: i32 = -1_744;
const MAX_REPLY_BYTES: usize = 16 << 10;

/// An `AEDesc`.
#[repr(C, packed(2))]
struct Descriptor(u32, *mut c_void);

#[link(name = "CoreServices", kind = "framework")]
unsafe extern "C" {
    fn AECreateDesc(kind: u32, bytes: *const u8, size: isize, made: *mut Descriptor) -> i16;
    fn AECreateAppleEvent(
        class: u32,
        id: u32,
        to: *const Descriptor,
        return_id: i16,
        transaction: i32,
        made: *mut Descriptor,
    ) -> i16;
    fn AEPutParamPtr(event: *mut Descriptor, key: u32, kind: u32, bytes: *const u8, size: isize) -> i16;
    fn AEGetParamPtr(
        event: *const Descriptor,
        key: u32,
        kind: u32,
        found: *mut u32,
        bytes: *mut u8,
        most: isize,
        size: *mut isize,
    ) -> i16;
    fn AESendMessage(event: *const Descriptor, reply: *mut Descriptor, mode: i32, ticks: isize) -> i32;
    fn AEDeterminePermissionToAutomateTarget(to: *const Descriptor, class: u32, id: u32, asks: u8) -> i32;
    fn AEDisposeDesc(descriptor: *mut Descriptor) -> i16;
}

fn checked(status: i16) -> Result<()> {
    (status == 0)
        .then_some(())
        .ok_or_else(|| Error::internal(format!("an Apple event could not be made ({status})")))
}

impl Descriptor {
    fn null() -> Self {
        Self(code(b"null"), ptr::null_mut())
    }

    fn of_process(pid: u32) -> Result<Self> {
        let mut made = Self::null();
        // SAFETY: the size is the number's own.
        checked(unsafe { AECreateDesc(code(b"kpid"), pid.to_ne_bytes().as_ptr(), 4, &mut made) })
            .map(|()| made)
    }

    fn permission(&self, asks: bool) -> i32 {
        // SAFETY: the descriptor is alive.
        unsafe { AEDeterminePermissionToAutomateTarget(self, ANY, ANY, asks.into()) }
    }

    /// `None` if there is no such parameter, or it cannot be turned into text.
    fn text(&self, key: u32) -> Option<String> {
        let (mut bytes, mut size) = (vec![0; MAX_REPLY_BYTES], 0);
        // SAFETY: it is told the buffer's size, and writes no more.
        let status = unsafe {
            AEGetParamPtr(
                self,
                key,
                code(b"utf8"),
                &mut 0,
                bytes.as_mut_ptr(),
                bytes.len().cast_signed(),
                &mut size,
            )
        };
        bytes.truncate(size.cast_unsigned());
        (status == 0).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: it is ours, and a null one may be disposed of.
        unsafe { AEDisposeDesc(self) };
    }
}

pub fn send(
    permit: &Permit,
    pid: u32,
    [class, id]: [u32; 2],
    argument: Option<(u32, Vec<u8>)>,
) -> Result<Option<String>> {
    let (target, mut event, mut reply) =
        (Descriptor::of_process(pid)?, Descriptor::null(), Descriptor::null());
    let permission = target.permission(false);
    if permission == CONSENT_NEEDED {
        // The system's question can stay open for long, and by then the approval is stale.
        std::thread::spawn(move || Descriptor::of_process(pid).map(|target| target.permission(true)).is_ok());
    }
    if matches!(permission, CONSENT_NEEDED | NOT_PERMITTED) {
        return Err(permissions::missing("Automation"));
    }
    // SAFETY: the descriptors are alive. -1 asks for any return id, and 0 for no transaction.
    checked(unsafe { AECreateAppleEvent(class, id, &target, -1, 0, &mut event) })?;
    if let Some((kind, bytes)) = argument {
        // SAFETY: the size is the buffer's own.
        checked(unsafe {
            AEPutParamPtr(&mut event, DIRECT, kind, bytes.as_ptr(), bytes.len().cast_signed())
        })?;
    }
    permit.checkpoint()?;
    // SAFETY: the descriptors are alive.
    let status = unsafe { AESendMessage(&event, &mut reply, SEND_MODE, PATIENCE) };
    let failure = reply.text(code(b"errn")).filter(|number| number != "0");
    // An app that opens a modal dialog answers only when that is closed.
    match failure.or((!matches!(status, 0 | TIMED_OUT)).then(|| status.to_string())) {
        None => Ok(reply.text(DIRECT)),
        Some(number) => {
            let why = quote(&reply.text(code(b"errs")).unwrap_or(number));
            let error = Reason::NoEffect.error(
                format!("the app answered with the error {why}"),
                "See its dictionary in Script Editor.",
            );
            Err(error.or_dispatched(Dispatched::Unknown))
        }
    }
}
