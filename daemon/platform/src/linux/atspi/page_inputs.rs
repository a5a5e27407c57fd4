//! A page's own fields for a date, a time, a file and a colour. Browsers tell of them as groups and buttons.

use atspi::{Role as Native, State as NativeState};
use foreclick_core::{
    Result,
    gestures::MomentPart,
    moment::{Moment, Shape, Unit, half_in},
    scene::{Accepts, Handle, Role, State, walk::Node},
};
use futures_util::{
    FutureExt,
    future::{BoxFuture, try_join_all},
};

use super::{App, Toolkit, control::ACTION, roles::NativeStates};

const MAX_DEPTH: usize = 3;
/// Firefox tells the parts apart only by their names.
const PART_NAMES: [(Unit, [&str; 3]); 6] = [
    (Unit::Year, ["Year", "연도", "년"]),
    (Unit::Month, ["Month", "월", "달"]),
    (Unit::Day, ["Day", "일", "날"]),
    (Unit::Hour, ["Hours", "시간", "시"]),
    (Unit::Minute, ["Minutes", "Minute", "분"]),
    (Unit::Second, ["Seconds", "Second", "초"]),
];

/// The unit of a part in Chromium, by its highest number and by the units before it.
fn unit_by_range(most: f64, earlier: &[Unit], has_a_date: bool) -> Option<Unit> {
    let next = |units: [Unit; 2]| units.into_iter().find(|unit| !earlier.contains(unit));
    match most as u32 {
        1_000.. => Some(Unit::Year),
        2 => Some(Unit::Half),
        11 | 12 if has_a_date => next([Unit::Month, Unit::Hour]),
        11 | 12 | 23 | 24 => Some(Unit::Hour),
        28..=31 => Some(Unit::Day),
        59 => next([Unit::Minute, Unit::Second]),
        _ => None,
    }
}

/// Whether it is what Chromium says of a file field's content.
fn is_a_file_name(said: &str) -> bool {
    let is_an_ending =
        |it: &str| (1..=8).contains(&it.len()) && it.bytes().all(|it| it.is_ascii_alphanumeric());
    ["No file chosen", "선택된 파일 없음"].contains(&said)
        || said.rsplit_once('.').is_some_and(|(_, ending)| is_an_ending(ending))
}

/// Splits a name such as `Receipt Browse… No file selected.` by the button's text, which lacks one of those spaces.
fn split_firefoxs_name(name: &str, text: &str) -> Option<(String, String)> {
    let spaced = |at: usize| format!("{} {}", &text[..at], &text[at..]);
    let at = text.char_indices().map(|(at, _)| at).skip(1).find(|at| name.ends_with(&spaced(*at)))?;
    let label = name.strip_suffix(&spaced(at))?.trim();
    Some((if label.is_empty() { &text[..at] } else { label }.to_owned(), text[at..].to_owned()))
}

impl App {
    /// Makes the node the field that it is, if it is one of these.
    pub(super) async fn add_page_input(
        &self,
        own: &Handle,
        native_role: u32,
        states: NativeStates,
        node: &mut Node,
    ) -> Result<()> {
        let is_firefoxs_time = native_role == Native::Panel as u32 && states.has(NativeState::Editable);
        if native_role == Native::DateEditor as u32 || is_firefoxs_time {
            return Box::pin(self.add_moment(own, node)).await;
        }
        if node.role == Role::Button
            && self.attributes(own).await?.get("tag").is_some_and(|tag| tag == "input")
        {
            return Box::pin(self.add_chooser(own, node)).await;
        }
        Ok(())
    }

    async fn add_moment(&self, own: &Handle, node: &mut Node) -> Result<()> {
        let parts = self.moment_parts(own).await?;
        let has = |unit| parts.iter().any(|part| part.unit == unit);
        let Some(shape) = Shape::of(has(Unit::Day), has(Unit::Hour)) else {
            // Its parts can still be set one by one.
            node.role = Role::Group;
            node.states.set(State::Editable, false);
            return Ok(());
        };
        let numbers: Vec<_> = parts.iter().map(|part| (part.unit, part.number)).collect();
        node.role = Role::TextField;
        node.accepts = Accepts::Moment(shape);
        node.value = Some(Moment::of_parts(&numbers).map(|moment| moment.to_string()).unwrap_or_default());
        node.states.set(State::Editable, true);
        node.states.set(State::MultiLine, false);
        Ok(())
    }

    fn spin_buttons(&self, node: Handle, depth: usize) -> BoxFuture<'_, Result<Vec<Handle>>> {
        async move {
            match self.native_role(&node).await? {
                Some(Native::SpinButton | Native::Entry) => Ok(vec![node]),
                Some(Native::Static | Native::Button) | None => Ok(Vec::new()),
                _ if depth > MAX_DEPTH => Ok(Vec::new()),
                _ => {
                    let inner = self
                        .children(&node)
                        .await?
                        .into_iter()
                        .map(|child| self.spin_buttons(child, depth + 1));
                    Ok(try_join_all(inner).await?.concat())
                }
            }
        }
        .boxed()
    }

    /// Empty if any part is not known.
    pub async fn moment_parts(&self, field: &Handle) -> Result<Vec<MomentPart>> {
        let kind = self.attributes(field).await?.remove("text-input-type").unwrap_or_default();
        if !["date", "time", "datetime-local"].contains(&kind.as_str()) {
            return Ok(Vec::new());
        }
        let mut parts: Vec<MomentPart> = Vec::new();
        for node in self.spin_buttons(field.clone(), 0).await? {
            let part = if self.toolkit == Toolkit::Gecko {
                self.firefoxs_part(&node).await?
            } else {
                let earlier: Vec<Unit> = parts.iter().map(|part| part.unit).collect();
                self.chromiums_part(&node, &earlier, kind != "time").await?
            };
            let Some((unit, number)) = part else { return Ok(Vec::new()) };
            parts.push(MomentPart { node, unit, number });
        }
        Ok(parts)
    }

    async fn chromiums_part(
        &self,
        node: &Handle,
        earlier: &[Unit],
        has_a_date: bool,
    ) -> Result<Option<(Unit, Option<u32>)>> {
        let (range, number, mut attributes) =
            tokio::try_join!(self.range(node), self.number(node), self.attributes(node))?;
        let Some(unit) = range.and_then(|range| unit_by_range(*range.end(), earlier, has_a_date)) else {
            return Ok(None);
        };
        // A zero that has been entered is written with two digits.
        let text = attributes.remove("valuetext").filter(|text| !text.is_empty() && text != "0");
        let number = match unit {
            Unit::Half => number.filter(|_| text.is_some()).and_then(|number| (number as u32).checked_sub(1)),
            // Its number is kept within the field's limits, whatever the field holds.
            _ => text.and_then(|text| text.parse().ok()),
        };
        Ok(Some((unit, number)))
    }

    async fn firefoxs_part(&self, node: &Handle) -> Result<Option<(Unit, Option<u32>)>> {
        let (role, name, text) = tokio::try_join!(self.native_role(node), self.name(node), self.text(node))?;
        let (name, (text, _)) = (name.unwrap_or_default(), text.unwrap_or_default());
        if role == Some(Native::Entry) {
            return Ok(Some((Unit::Half, half_in(&text))));
        }
        let named = PART_NAMES.iter().find(|(_, names)| names.contains(&name.as_str()));
        Ok(named.map(|(unit, _)| (*unit, text.parse().ok())))
    }

    /// Any other `input` that is a button has its caption for a text.
    async fn add_chooser(&self, own: &Handle, node: &mut Node) -> Result<()> {
        let (text, _) = self.text(own).await?.unwrap_or_default();
        let (file, is_a_color) = if self.toolkit == Toolkit::Gecko {
            (split_firefoxs_name(&node.name, &text), text.is_empty() && self.label_node(own).await?.is_some())
        } else {
            let action: Option<String> = self.call(own, ACTION, "GetName", &0).await?;
            // A button that is a picture has no text either, and its name may have a colon.
            let is_a_picture = self.attributes(own).await?.contains_key("src");
            let named = node
                .name
                .rsplit_once(": ")
                .filter(|(_, file)| text.is_empty() && !is_a_picture && is_a_file_name(file));
            let file = named.map(|(label, file)| (label.to_owned(), file.to_owned()));
            (file, text.is_empty() && action.is_some_and(|action| action == "click"))
        };
        if let Some((label, file)) = file {
            (node.accepts, node.name, node.value) = (Accepts::File, label, Some(file));
        } else if is_a_color {
            node.accepts = Accepts::Color;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_field_is_told_from_a_button_by_the_space_in_its_name() {
        let split = split_firefoxs_name;
        assert_eq!(
            split("Receipt Browse… a b.txt", "Browse…a b.txt"),
            Some(("Receipt".into(), "a b.txt".into()))
        );
        assert_eq!(split("찾아보기… a.txt", "찾아보기…a.txt"), Some(("찾아보기…".into(), "a.txt".into())));
        assert_eq!(split("Delete all", "Delete all"), None);
    }
}
