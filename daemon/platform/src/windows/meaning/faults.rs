//! What an error of UI Automation says about the element that was asked.

const ELEMENT_NOT_AVAILABLE: u32 = 0x8004_0201;
const UIA_TIMEOUT: u32 = 0x8013_1505;
const WIN32_TIMEOUT: u32 = 0x8007_05b4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The call worked, and its answer is that there is nothing.
    Nothing,
    /// The element is gone. A busy app can fail with the same number.
    MayBeGone,
    Timeout,
    /// Such as a call that a busy app has rejected. It says nothing about the element.
    Other,
}

pub fn of(code: i32) -> Fault {
    match code.cast_unsigned() {
        0 => Fault::Nothing,
        ELEMENT_NOT_AVAILABLE => Fault::MayBeGone,
        UIA_TIMEOUT | WIN32_TIMEOUT => Fault::Timeout,
        _ => Fault::Other,
    }
}

/// Asks until the answer is sure. `None` if there is nothing, and the last code if the app keeps failing.
pub fn insist<T>(mut ask: impl FnMut() -> Result<T, i32>, pause: impl Fn()) -> Result<Option<T>, i32> {
    const TRIES: usize = 4;
    let mut tries = 0;
    loop {
        let code = match ask() {
            Ok(answer) => return Ok(Some(answer)),
            Err(code) => code,
        };
        tries += 1;
        match of(code) {
            Fault::Nothing => return Ok(None),
            Fault::MayBeGone if tries > 1 => return Ok(None),
            // A whole page may have gone, and a pause for each of its elements would add up.
            Fault::MayBeGone => {}
            Fault::Timeout => return Err(code),
            _ if tries == TRIES => return Err(code),
            _ => pause(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REJECTED: i32 = 0x8001_0001_u32.cast_signed();
    const GONE: i32 = ELEMENT_NOT_AVAILABLE.cast_signed();

    #[test]
    fn a_busy_app_is_asked_again_and_never_taken_to_have_nothing() {
        let after = |failures: &[i32]| {
            let mut failures = failures.iter();
            insist(|| failures.next().map_or(Ok("children"), |code| Err(*code)), || {})
        };
        assert_eq!(after(&[REJECTED, REJECTED]), Ok(Some("children")));
        assert_eq!(after(&[GONE]), Ok(Some("children")));
        assert_eq!(after(&[REJECTED; 4]), Err(REJECTED));
        assert_eq!([after(&[0]), after(&[GONE, GONE])], [Ok(None), Ok(None)]);
        assert!(after(&[UIA_TIMEOUT.cast_signed()]).is_err());
    }
}
