//! Pictures of characters in motion, drawn with no GPU: contact sheets as PNG, clips as GIF.

mod model;
mod picture;
mod raster;
mod stage;

use rigcast_anim::Clip;

pub use model::Model;
pub use picture::Picture;
use stage::Stage;

/// Where the camera stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    Front,
    /// From the character's left.
    Side,
    Back,
    #[default]
    ThreeQuarter,
}

impl std::str::FromStr for View {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "front" => Ok(Self::Front),
            "side" => Ok(Self::Side),
            "back" => Ok(Self::Back),
            "three-quarter" => Ok(Self::ThreeQuarter),
            _ => Err(format!("no view \"{name}\"; choose from front, side, back, three-quarter")),
        }
    }
}

/// A figure playing a clip, or standing at rest.
pub struct AnimatedModel<'a> {
    pub model: &'a Model<'a>,
    pub clip: Option<&'a Clip>,
    pub label: String,
    /// A joint for the camera to stay close to.
    pub closeup: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Shot {
    pub view: View,
    /// Of one panel, in pixels.
    pub width: usize,
    pub height: usize,
}

impl Default for Shot {
    fn default() -> Self {
        Self { view: View::default(), width: 240, height: 300 }
    }
}

/// A moment of a clip, and the frame number that captions it.
#[derive(Clone, Copy, Debug)]
pub struct SheetFrame {
    pub frame: usize,
    pub seconds: f64,
}

/// A row for each actor and a column for each moment. With one moment, the actors stand in a row.
pub fn contact_sheet(actors: &[AnimatedModel], sheet_frames: &[SheetFrame], shot: Shot) -> Picture {
    let stages: Vec<Stage> = actors.iter().map(|actor| Stage::new(actor, sheet_frames, shot)).collect();
    if let [sheet_frame] = sheet_frames {
        return side_by_side(&stages, *sheet_frame, shot);
    }
    let mut sheet = Picture::new(shot.width * sheet_frames.len(), shot.height * actors.len());
    for (row, stage) in stages.iter().enumerate() {
        for (column, &sheet_frame) in sheet_frames.iter().enumerate() {
            sheet.paste(&stage.panel(sheet_frame), column * shot.width, row * shot.height);
        }
        sheet.write(&actors[row].label, 6, row * shot.height + 4);
    }
    sheet
}

/// A looping GIF of the actors side by side. The moments are evenly spaced.
pub fn film(actors: &[AnimatedModel], sheet_frames: &[SheetFrame], shot: Shot) -> Result<Vec<u8>, gif::EncodingError> {
    let stages: Vec<Stage> = actors.iter().map(|actor| Stage::new(actor, sheet_frames, shot)).collect();
    let frames: Vec<Picture> =
        sheet_frames.iter().map(|&sheet_frame| side_by_side(&stages, sheet_frame, shot)).collect();
    let step = sheet_frames.get(1).map_or(1.0, |second| second.seconds - sheet_frames[0].seconds);
    picture::gif(&frames, step)
}

fn side_by_side(stages: &[Stage], sheet_frame: SheetFrame, shot: Shot) -> Picture {
    let mut row = Picture::new(shot.width * stages.len(), shot.height);
    for (column, stage) in stages.iter().enumerate() {
        let mut panel = stage.panel(sheet_frame);
        panel.write(stage.label(), 6, 4);
        row.paste(&panel, column * shot.width, 0);
    }
    row
}
