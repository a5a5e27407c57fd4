//! What a control holds. A password is never asked for.

use foreclick_core::{
    Result,
    privacy::names_a_password,
    scene::{Accepts, Handle, Role, State, walk::Node},
};

use futures_util::future::try_join_all;

use super::{
    App, Toolkit,
    app::{TEXT, handle},
    roles::is_web_page,
};

pub(super) const MAX_VALUE_CHARS: i32 = 16_000;
const MAX_OPTIONS: usize = 1_000;

impl App {
    pub(super) async fn add_value(&self, own: &Handle, native_role: u32, node: &mut Node) -> Result<()> {
        let is_one_line = node.role == Role::TextField && !node.states.has(State::MultiLine);
        let holds_text = matches!(node.role, Role::TextField | Role::SpinButton | Role::ComboBox);
        if (holds_text && names_a_password(&node.name))
            || (self.toolkit == Toolkit::Gtk4 && is_one_line && self.shows_dots(own).await?)
        {
            node.states.set(State::Password, true);
        }
        if matches!(node.role, Role::Slider | Role::SpinButton) {
            node.accepts = Box::pin(self.numbers_taken(own, node.role)).await?;
        }
        node.value = match node.role {
            _ if node.states.has(State::Password) => None,

            Role::ComboBox if !node.states.has(State::Editable) => node.value.take(),
            Role::TextField | Role::SpinButton | Role::Terminal | Role::ComboBox => {
                if self.is_libreoffice && node.states.has(State::MultiLine) {
                    Box::pin(self.lay_out(own)).await?;
                }
                let has_a_caret = node.states.has(State::Focused) && node.role != Role::Terminal;
                let Some((field, is_cut)) = Box::pin(self.field_text(own, has_a_caret)).await? else {
                    node.value = None;
                    return Ok(());
                };
                node.states.set(State::Truncated, is_cut);
                node.selection = field.selection;
                Some(field.text)
            }
            Role::Slider | Role::ProgressBar => self
                .property::<f64>(own, "org.a11y.atspi.Value", "CurrentValue")
                .await?
                .map(|number| number.to_string()),
            Role::Document if is_web_page(native_role) => Some(self.address(own).await?),
            _ => None,
        };
        Ok(())
    }

    async fn numbers_taken(&self, own: &Handle, role: Role) -> Result<Accepts> {
        // LibreOffice counts in a unit of its own, whichever it shows.
        let is_typed = role == Role::SpinButton;
        if is_typed && self.is_libreoffice {
            return Ok(Accepts::AsUsual);
        }
        let Some(range) = self.range(own).await?.filter(|range| range.start() < range.end()) else {
            return Ok(Accepts::AsUsual);
        };
        let (least, most) = range.into_inner();
        // A browser says 0 for a limit that the page has not set.
        let may_be_open = is_typed && self.toolkit.is_browser() && (least == 0.0 || most == 0.0);
        Ok(if may_be_open { Accepts::AsUsual } else { Accepts::Numbers { least, most } })
    }

    pub async fn text_length(&self, node: &Handle) -> Result<Option<i32>> {
        self.property(node, TEXT, "CharacterCount").await
    }

    /// With whether there is more.
    pub(super) async fn text(&self, node: &Handle) -> Result<Option<(String, bool)>> {
        // Qt returns nothing at all for a range that goes past the end.
        Ok(match self.text_length(node).await? {
            None => None,
            Some(..=0) => Some(Default::default()),
            Some(length) => self
                .call(node, TEXT, "GetText", &(0, length.min(MAX_VALUE_CHARS)))
                .await?
                .map(|text| (text, length > MAX_VALUE_CHARS)),
        })
    }

    /// GTK 3 and Qt give a combo box its chosen item for a name.
    pub(super) async fn add_choice(&self, combo: &Handle, node: &mut Node) -> Result<()> {
        if node.states.has(State::Editable) {
            return Ok(());
        }
        node.value = self.choice(combo, &node.children).await?;
        if self.toolkit == Toolkit::Swing {
            node.accepts = Accepts::Highlight;
        }
        // GTK 4.18 names a drop-down and its button after the chosen item.
        if let (true, Some(button)) = (self.is_recent_gtk4 && node.value.is_none(), node.children.first()) {
            node.value = self.name(button).await?.filter(|name| *name == node.name && !name.is_empty());
        }
        if node.value.as_ref() == Some(&node.name) {
            node.name.clear();
        }
        if self.toolkit.is_browser() && !node.states.has(State::Expanded) {
            node.children.clear();
        }
        Ok(())
    }

    /// The chosen item of a combo box, which some toolkits keep in the list inside it.
    pub(super) async fn choice(&self, combo: &Handle, children: &[Handle]) -> Result<Option<String>> {
        if self.toolkit == Toolkit::Qt {
            return self.name(combo).await;
        }
        // Firefox crashes if it is asked for the selection of a list that has just closed.
        if self.toolkit == Toolkit::Gecko {
            let Some(list) = children.first() else { return Ok(None) };
            let mut items = self.children(list).await?;
            items.truncate(MAX_OPTIONS);
            let states = try_join_all(items.iter().map(|item| self.states(item))).await?;
            let chosen = items.iter().zip(states).find(|(_, states)| states.has(atspi::State::Selected));
            return match chosen {
                Some((item, _)) => self.name(item).await,
                None => Ok(None),
            };
        }
        for holder in std::iter::once(combo).chain(children.first()) {
            if let Some(item) =
                self.call(holder, "org.a11y.atspi.Selection", "GetSelectedChild", &0).await?.and_then(handle)
            {
                return self.name(&item).await;
            }
        }
        Ok(None)
    }

    /// GTK 4 gives a field with hidden text no role of its own, and hands that text out when asked.
    /// This call alone answers with what is drawn.
    pub(super) async fn shows_dots(&self, field: &Handle) -> Result<bool> {
        let first = (0, atspi::Granularity::Char as u32);
        let drawn: Option<(String, i32, i32)> = self.call(field, TEXT, "GetStringAtOffset", &first).await?;
        Ok(drawn.is_some_and(|(drawn, ..)| drawn.starts_with(['●', '•', '∗', '✱', '*'])))
    }

    async fn address(&self, page: &Handle) -> Result<String> {
        let attribute = if self.toolkit == Toolkit::Chromium { "URI" } else { "DocURL" };
        Ok(self
            .call(page, "org.a11y.atspi.Document", "GetAttributeValue", &attribute)
            .await?
            .unwrap_or_default())
    }
}
