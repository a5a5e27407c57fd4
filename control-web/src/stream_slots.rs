//! How many event streams may be open, for one token and for all.

use std::{
    collections::HashMap,
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
};

use foreclick_proto::{Reason, v1::Error};

use crate::{Result, call::Call};

const MAX_PER_TOKEN: usize = 384;

/// Fewer than there are connections, so that leaked streams cannot shut the console out.
const MAX_IN_ALL: usize = 512;

/// How many streams each token has open.
fn open_streams() -> MutexGuard<'static, HashMap<String, usize>> {
    static OPEN: LazyLock<Mutex<HashMap<String, usize>>> = LazyLock::new(Mutex::default);
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A client's right to one stream, with its token. The console needs none.
pub struct StreamSlot(Option<String>);

impl StreamSlot {
    pub fn take(call: &Call) -> Result<Self> {
        if call.is_console { Ok(Self(None)) } else { Self::take_for(&call.token) }
    }

    fn take_for(token: &str) -> Result<Self> {
        let full = |cause: String| Err(Error::new(Reason::LimitExceeded, cause, "Close some."));
        let mut open = open_streams();
        if open.get(token) == Some(&MAX_PER_TOKEN) {
            return full(format!("this token has {MAX_PER_TOKEN} event streams open, which is its limit"));
        }
        if open.values().sum::<usize>() == MAX_IN_ALL {
            return full(format!(
                "all clients together have {MAX_IN_ALL} event streams open, which is the limit"
            ));
        }
        *open.entry(token.to_owned()).or_default() += 1;
        Ok(Self(Some(token.to_owned())))
    }
}

impl Drop for StreamSlot {
    fn drop(&mut self) {
        let Some(token) = &self.0 else { return };
        let mut open = open_streams();
        open.entry(token.clone()).and_modify(|count| *count -= 1);
        open.retain(|_, count| *count > 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_token_leaves_streams_for_the_others() {
        let all_of = |token| {
            std::iter::repeat_with(|| StreamSlot::take_for(token)).map_while(Result::ok).collect::<Vec<_>>()
        };
        let (first, second) = (all_of("first"), all_of("second"));
        assert_eq!((first.len(), second.len(), all_of("third").len()), (384, 128, 0));
        drop(first);
        assert_eq!(all_of("third").len(), 384);
    }
}
