//! Files and folders that only this user can reach, by their access control lists.

#![allow(unsafe_code)]

use std::{
    ffi::{OsStr, c_void},
    fs::{self, File},
    io,
    os::windows::{
        ffi::OsStrExt,
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
    },
    path::Path,
    ptr::null_mut,
};

use windows_sys::Win32::{
    Foundation::{GENERIC_READ, GENERIC_WRITE, INVALID_HANDLE_VALUE, LocalFree},
    Security::{Authorization::*, *},
    Storage::FileSystem::*,
    System::Threading::{OpenProcess, OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION},
};

/// The system and the administrators, who can take any file anyway.
const ALL_POWERFUL: [&str; 2] = ["S-1-5-18", "S-1-5-32-544"];

const ACCESS_ALLOWED: u8 = 0;
const ACCESS_DENIED: u8 = 1;

pub fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn without_error(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code.cast_signed())) }
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// Memory that a call has handed over, to be freed with `LocalFree`.
struct Local(*mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is null or came from a call that leaves the freeing to us, and is freed once.
        unsafe { LocalFree(self.0) };
    }
}

/// # Safety
/// `sid` must point to a valid SID.
unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: on success `text` is a terminated string, which `Local` frees after it is copied.
    unsafe {
        succeeded(ConvertSidToStringSidW(sid, &mut text))?;
        let _owned = Local(text.cast());
        let length = (0..).take_while(|index| *text.add(*index) != 0).count();
        Ok(String::from_utf16_lossy(std::slice::from_raw_parts(text, length)))
    }
}

/// The SID of the user that a process runs as.
pub fn user_of(pid: u32) -> io::Result<String> {
    // Aligned for the pointer in it, and larger than any SID.
    let mut token = null_mut();
    let mut user = [0_usize; 32];
    let mut length = 0;
    // SAFETY: each handle is checked and then owned once. The SID points into `user`, which outlives its use.
    unsafe {
        let process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid);
        succeeded((!process.is_null()).into())?;
        let process = OwnedHandle::from_raw_handle(process);
        succeeded(OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        let buffer = user.as_mut_ptr().cast();
        let size = size_of_val(&user) as u32;
        succeeded(GetTokenInformation(token.as_raw_handle(), TokenUser, buffer, size, &mut length))?;
        sid_text((*buffer.cast::<TOKEN_USER>()).User.Sid)
    }
}

pub fn current_user() -> io::Result<String> {
    user_of(std::process::id())
}

/// A security descriptor that gives this user everything, and inherits nothing.
pub struct OwnerOnly(Local);

impl OwnerOnly {
    pub fn new(is_handed_down: bool) -> io::Result<Self> {
        let user = current_user()?;
        let inheritance = if is_handed_down { "OICI" } else { "" };
        let text = wide(format!("O:{user}D:P(A;{inheritance};FA;;;{user})"));
        let mut descriptor = null_mut();
        // SAFETY: the text is terminated, and the size is optional.
        succeeded(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &mut descriptor,
                null_mut(),
            )
        })?;
        Ok(Self(Local(descriptor)))
    }

    /// Valid for as long as `self` is.
    pub fn attributes(&self) -> SECURITY_ATTRIBUTES {
        SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: self.0.0,
            bInheritHandle: 0,
        }
    }
}

/// With its parents. One that exists is left as it is.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    make_private(folder)
}

pub fn make_private(path: &Path) -> io::Result<()> {
    let descriptor = OwnerOnly::new(path.is_dir())?;
    let name = wide(path);
    let parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
    // SAFETY: the name and the descriptor outlive the call. Unlike the newer calls, it mixes in nothing of the parent's.
    succeeded(unsafe { SetFileSecurityW(name.as_ptr(), parts, descriptor.0.0) })
}

/// Opens a file that only this user can read, creating it if need be.
pub fn open_private(path: &Path) -> io::Result<File> {
    let descriptor = OwnerOnly::new(false)?;
    let name = wide(path);
    // As `File::open` does, so that it can be renamed while it is open.
    let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    // SAFETY: the name and the descriptor outlive the call, and a valid handle is owned once.
    unsafe {
        let access = GENERIC_READ | GENERIC_WRITE;
        let attributes = descriptor.attributes();
        let file = CreateFileW(
            name.as_ptr(),
            access,
            sharing,
            &attributes,
            OPEN_ALWAYS,
            FILE_ATTRIBUTE_NORMAL,
            null_mut(),
        );
        succeeded((file != INVALID_HANDLE_VALUE).into())?;
        Ok(File::from_raw_handle(file))
    }
}

pub fn check_private(file: &File) -> io::Result<()> {
    let open_to_others = || io::Error::other("other users have access to it; `foreclick setup` mends that");
    let user = current_user()?;
    let mut list = null_mut();
    let mut descriptor = null_mut();
    // SAFETY: `list` and its entries point into `descriptor`, which is freed last. An entry is read as
    // an allowing one only after its header has said so.
    unsafe {
        let file = file.as_raw_handle();
        let none = null_mut();
        without_error(GetSecurityInfo(
            file,
            SE_FILE_OBJECT,
            DACL_SECURITY_INFORMATION,
            none,
            none,
            &mut list,
            null_mut(),
            &mut descriptor,
        ))?;
        let _owned = Local(descriptor);
        // A file without a list, as on FAT, is open to everyone.
        for index in 0..list.as_ref().ok_or_else(open_to_others)?.AceCount {
            let mut entry = null_mut();
            succeeded(GetAce(list, index.into(), &mut entry))?;
            let is_harmless = match (*entry.cast::<ACE_HEADER>()).AceType {
                ACCESS_ALLOWED => {
                    let who = sid_text((&raw mut (*entry.cast::<ACCESS_ALLOWED_ACE>()).SidStart).cast())?;
                    who == user || ALL_POWERFUL.contains(&who.as_str())
                }
                kind => kind == ACCESS_DENIED,
            };
            if !is_harmless {
                return Err(open_to_others());
            }
        }
    }
    Ok(())
}

/// Windows cannot flush a folder. NTFS keeps a rename in its journal.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}
