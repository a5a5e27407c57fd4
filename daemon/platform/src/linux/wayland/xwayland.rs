//! The X server of a Wayland desktop, which knows whose its windows really are.

use std::sync::{Arc, Mutex};

use foreclick_core::lock;

use crate::linux::{display::PersistentState, x11::Server};

pub struct XWayland {
    persistent: Arc<PersistentState>,
    server: Mutex<Option<Arc<Server>>>,
}

impl XWayland {
    pub fn new(persistent: &Arc<PersistentState>) -> Self {
        Self { persistent: persistent.clone(), server: Mutex::default() }
    }

    /// Connected only when needed, since that starts it.
    pub fn server(&self, is_needed: bool) -> Option<Arc<Server>> {
        let mut server = lock(&self.server);
        server.take_if(|server| !server.answers());
        if server.is_none() && is_needed {
            *server = Server::open(self.persistent.clone()).ok().map(Arc::new);
        }
        server.clone()
    }
}
