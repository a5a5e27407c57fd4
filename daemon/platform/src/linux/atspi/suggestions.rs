//! A page's field that has the keys while the browser calls one of its suggestions focused (`aria-activedescendant`).

use std::collections::HashMap;

use atspi::{RelationType, Role as Native, State as NativeState};
use foreclick_core::{Result, scene::Handle};

use super::{
    App,
    app::{Reference, handle},
};

const COLLECTION: &str = "org.a11y.atspi.Collection";
const MATCH_ALL: i32 = 1;
const IN_TREE_ORDER: u32 = 1;

impl App {
    /// Whether keys go to this element.
    pub async fn has_the_keys(&self, element: &Handle) -> Result<bool> {
        let node = self.node_of(element).await?;
        let states = self.states(&node).await?;
        if states.has(NativeState::Focused) {
            return Ok(true);
        }
        if !(self.toolkit.is_browser() && states.has(NativeState::Editable)) {
            return Ok(false);
        }
        let mut holders = self.related(&node, RelationType::ControllerFor).await?;
        holders.extend(self.editor_around(&node).await?);
        for holder in holders {
            if let Some(focused) = self.focused_within(&holder).await? {
                let role = self.native_role(&focused).await?;
                return Ok(matches!(role, Some(Native::ListItem | Native::MenuItem | Native::TreeItem)));
            }
        }
        // The list may have closed between the two questions.
        self.is_focused(&node).await
    }

    async fn focused_within(&self, holder: &Handle) -> Result<Option<Handle>> {
        let states = vec![NativeState::Focused as i32, 0];
        let (attributes, roles, interfaces) =
            (HashMap::<String, String>::new(), vec![0_i32; 4], Vec::<String>::new());
        let rule = (states, MATCH_ALL, attributes, MATCH_ALL, roles, MATCH_ALL, interfaces, MATCH_ALL, false);
        let found: Option<Vec<Reference>> =
            self.call(holder, COLLECTION, "GetMatches", &(rule, IN_TREE_ORDER, 1_i32, true)).await?;
        Ok(found.into_iter().flatten().find_map(handle))
    }
}
