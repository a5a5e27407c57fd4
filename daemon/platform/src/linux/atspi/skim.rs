//! All the words of a page, in a fraction of the calls that reading it takes.

use atspi::Role;
use foreclick_core::{
    Result,
    privacy::names_a_password,
    scene::{Handle, skim::Skimmed},
};
use futures_util::{StreamExt, stream::FuturesUnordered};

use super::{App, Toolkit, app::TEXT, lists::SHORT, paragraphs::CHILD};

const MAX_NODES: usize = 150_000;
const MAX_IN_FLIGHT: usize = 128;

/// Chromium names a table's cell after all that is in it, which spares most calls.
#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    Row,
    Cell,
    #[default]
    Other,
}

#[derive(Default)]
struct Read {
    words: String,
    is_a_heading: bool,
    children: Vec<Handle>,
    kind_of_children: Kind,
}

impl App {
    /// `None` for a page that is larger still.
    pub async fn skim(&self, page: &Handle) -> Result<Option<Vec<Skimmed>>> {
        let (mut all, mut kinds) = (vec![Skimmed::new(page.clone(), 0)], vec![Kind::Other]);
        let (mut reading, mut next) = (FuturesUnordered::new(), 0);
        while all.len() <= MAX_NODES {
            while next < all.len() && reading.len() < MAX_IN_FLIGHT {
                let (place, node, kind) = (next, all[next].handle.clone(), kinds[next]);
                reading.push(async move { (place, self.skim_node(&node, kind).await) });
                next += 1;
            }
            let Some((place, read)) = reading.next().await else { return Ok(Some(all)) };
            let Read { words, is_a_heading, children, kind_of_children } = read?;
            all[place].is_a_heading = is_a_heading;
            (all[place].words, all[place].children) = (words, all.len()..all.len() + children.len());
            all.extend(children.into_iter().map(|child| Skimmed::new(child, place)));
            kinds.resize(all.len(), kind_of_children);
        }
        Ok(None)
    }

    async fn skim_node(&self, node: &Handle, kind: Kind) -> Result<Read> {
        if kind == Kind::Row {
            return Ok(Read {
                children: self.children(node).await?,
                kind_of_children: Kind::Cell,
                ..Read::default()
            });
        }
        let name = self.name(node).await?.unwrap_or_default();
        if kind == Kind::Cell && !name.is_empty() {
            return Ok(Read { words: name, ..Read::default() });
        }
        let role = self.native_role(node).await?;
        let has_only_its_name = match role {
            Some(Role::PasswordText) => true,
            // One without a name may hold a password by the text beside it.
            Some(Role::Entry | Role::ComboBox | Role::SpinButton) => {
                name.is_empty() || names_a_password(&name)
            }
            Some(Role::Static) => self.toolkit == Toolkit::Chromium && !name.is_empty(),
            _ => false,
        };
        if has_only_its_name {
            return Ok(Read { words: name, ..Read::default() });
        }
        // It has a placeholder for each child that is more than text.
        let text: String = self.call(node, TEXT, "GetText", &(0, -1)).await?.unwrap_or_default();
        let children = match text.matches(CHILD).count() {
            0 if !text.is_empty() => Vec::new(),
            count => Box::pin(self.many_children(node, count)).await?,
        };
        let is_a_long_table =
            self.toolkit == Toolkit::Chromium && role == Some(Role::Table) && children.len() > SHORT;
        Ok(Read {
            words: format!("{name}\n{}", text.replace(CHILD, "\n").trim()),
            is_a_heading: role == Some(Role::Heading),
            children,
            kind_of_children: if is_a_long_table { Kind::Row } else { Kind::Other },
        })
    }
}
