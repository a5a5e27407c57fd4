//! Where a control without a name of its own may have one.

use foreclick_core::{
    Result,
    scene::{Handle, Role},
};

use super::{
    App, Toolkit,
    ahead::Question,
    app::{ACCESSIBLE, Reference, handle},
    roles::tidy_name,
};

impl App {
    /// The label tied to it, else its description, else its placeholder.
    pub(super) async fn borrowed_name(
        &self,
        control: &Handle,
        role: Role,
        description: Option<&str>,
    ) -> Result<String> {
        let label = async {
            if role.is_pressable() && !matches!(role, Role::CheckBox | Role::MenuItem) {
                Ok(None)
            } else {
                self.label_of(control).await
            }
        };
        let description = async {
            match description {
                Some(known) => Ok(Some(known.to_owned())),
                None => self.ask_property(control, Question::Description).await,
            }
        };
        let placeholder =
            async { if role == Role::TextField { self.placeholder(control).await } else { Ok(None) } };
        let names: [Option<String>; 3] = tokio::try_join!(label, description, placeholder)?.into();
        // GTK 3 describes a slider by its value.
        let is_a_name = |name: &String| {
            !name.trim().is_empty() && (role != Role::Slider || name.contains(char::is_alphabetic))
        };
        let name = names.into_iter().flatten().find(is_a_name).unwrap_or_default();
        Ok(if self.toolkit == Toolkit::Qt { tidy_name(name, role, self.toolkit) } else { name })
    }

    /// GTK 4.18 names the main part of a split button after its arrow, and the group of both rightly.
    pub(super) async fn name_of_split_button(&self, button: &Handle) -> Result<Option<String>> {
        match tokio::try_join!(self.label_node(button), self.parent(button))? {
            (Some(label), Some(group)) if label == group => {
                Ok(self.name(&group).await?.filter(|name| !name.is_empty()))
            }
            _ => Ok(None),
        }
    }

    pub(super) async fn related(&self, node: &Handle, how: atspi::RelationType) -> Result<Vec<Handle>> {
        let relations: Option<Vec<(u32, Vec<Reference>)>> =
            self.call(node, ACCESSIBLE, "GetRelationSet", &()).await?;
        let of_that_kind = relations.into_iter().flatten().filter(|(kind, _)| *kind == how as u32);
        Ok(of_that_kind.flat_map(|(_, others)| others).filter_map(handle).collect())
    }

    pub(super) async fn label_node(&self, control: &Handle) -> Result<Option<Handle>> {
        Ok(self.related(control, atspi::RelationType::LabelledBy).await?.into_iter().next())
    }

    async fn label_of(&self, control: &Handle) -> Result<Option<String>> {
        let Some(label) = self.label_node(control).await? else { return Ok(None) };
        match self.name(&label).await? {
            // GTK 4.18 gives the label of a menu's item no name.
            Some(name) if name.is_empty() && self.is_recent_gtk4 => {
                Ok(self.text(&label).await?.map(|(text, _)| text))
            }
            name => Ok(name),
        }
    }

    async fn placeholder(&self, field: &Handle) -> Result<Option<String>> {
        let mut all = self.attributes(field).await?;
        Ok(all.remove("placeholder-text").or_else(|| all.remove("placeholder")))
    }
}
