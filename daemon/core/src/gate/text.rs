//! Reading a text whole, which for some takes scrolling.

use std::sync::Arc;

use super::Gate;
use crate::{
    call::{Call, Caller, Purpose},
    desktop::Window,
    disclosure::views::Reply,
    reader::{TextRequest, TextView},
};

impl Gate {
    pub async fn read_text(self: &Arc<Self>, caller: &Caller, request: TextRequest) -> Reply<TextView> {
        let call = self.calls.begin(caller, Purpose::Read);
        call.describe_window(&request.window);
        let gate = self.clone();
        let work = |call: Arc<Call>| async move {
            let (executor, call) = (&gate.executor, &*call);
            let scrolling =
                |window: Window, text| async move { executor.read_scrolling(call, &window, text).await };
            gate.reader.read_page(call, &request, scrolling).await
        };
        call.run_to_its_end(work).await
    }
}
