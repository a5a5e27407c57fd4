//! Lays a frame out and draws it, for whatever can show the result.

use foreclick_proto::overlay::v1::Frame;

use crate::{
    Result, caption, outlines,
    picture::{Area, Picture},
    text::Typesetter,
};

#[derive(Clone, Copy)]
pub enum Layer {
    Outlines,
    Caption,
}

/// What lies over the desktop, and takes neither the focus nor a click.
pub trait Glass {
    /// Pixels for each unit of a frame's coordinates.
    fn density(&mut self) -> Result<i32>;
    /// The whole desktop, and the monitor that shows most of `anchor`, with how large things are drawn there.
    fn screens(&self, anchor: Option<Area>) -> Result<(Area, Area, f32)>;
    fn show(&mut self, layer: Layer, picture: Picture) -> Result<()>;
    /// Returns once all of it is on top.
    fn settle(&mut self) -> Result<()>;
}

pub struct Screen<G> {
    pub glass: G,
    typesetter: Typesetter,
    showing: Frame,
}

impl<G: Glass> Screen<G> {
    pub fn new(glass: G) -> Result<Self> {
        Ok(Self { glass, typesetter: Typesetter::new()?, showing: Frame::default() })
    }

    pub fn show(&mut self, mut frame: Frame) -> Result<()> {
        let density = self.glass.density()?;
        for area in frame
            .outlines
            .iter_mut()
            .map(|outline| &mut outline.bounds)
            .chain([&mut frame.keep_clear])
            .flatten()
        {
            [area.x, area.y, area.width, area.height] =
                [area.x, area.y, area.width, area.height].map(|length| length.saturating_mul(density));
        }
        if frame != self.showing {
            self.typesetter.start_frame();
            let anchor = frame.outlines.iter().max_by_key(|outline| outline.tone).map(Area::of);
            let keep_clear = frame.keep_clear.map(Area::from);
            let (desktop, monitor, scale) = self.glass.screens(anchor.or(keep_clear))?;
            if frame.outlines != self.showing.outlines {
                self.glass.show(
                    Layer::Outlines,
                    outlines::draw(&frame.outlines, desktop, scale, &mut self.typesetter),
                )?;
            }
            let outlined = frame.outlines.iter().map(Area::of).collect();
            let surroundings = caption::Surroundings { anchor, outlined, keep_clear, monitor };
            let caption = frame
                .caption
                .as_ref()
                .map(|caption| caption::draw(caption, &surroundings, scale, &mut self.typesetter));
            self.glass.show(Layer::Caption, caption.unwrap_or_default())?;
        }
        self.showing = frame;
        self.glass.settle()
    }
}
