//! Pictures decode, and show what they should.

use glam::Vec3;
use rigcast_anim::Space;
use rigcast_review::draw::{AnimatedModel, Model, Picture, SheetFrame, Shot, View, contact_sheet, film};
use rigcast_samples::{Mannequin, Motion};

const SHOT: Shot = Shot { view: View::Front, width: 80, height: 100 };

fn sheet_frames(frames: &[usize]) -> Vec<SheetFrame> {
    frames.iter().map(|&frame| SheetFrame { frame, seconds: frame as f64 / 30.0 }).collect()
}

fn count(picture: &Picture, is: impl Fn(Vec3) -> bool) -> usize {
    picture.pixels.iter().filter(|pixel| is(pixel.map(f32::from).into())).count()
}

#[test]
fn skin_under_the_floor_shows_red() {
    let scene = Mannequin::SLIM.character();
    let red_with_floor_at = |floor: f32| {
        let figure = Model::new(&scene, Space::MODEL, floor, None);
        let sheet = contact_sheet(
            &[AnimatedModel { model: &figure, clip: None, label: "slim".into(), closeup: None }],
            &sheet_frames(&[0]),
            SHOT,
        );
        assert!(count(&sheet, |c| c.y > 2.0 * c.x && c.z > 2.0 * c.x) > 100, "the shirt is teal");
        count(&sheet, |c| c.x > 2.5 * c.y)
    };
    assert_eq!(red_with_floor_at(0.0), 0);
    assert!(red_with_floor_at(0.3) > 30);
}

#[test]
fn a_sheet_and_a_film_decode_and_move() {
    let scene = Mannequin::ACTOR.performing(Motion::Wave);
    let figure = Model::guessed(&scene, scene.clips.first());
    let actors = ["a", "b"].map(|label| AnimatedModel {
        model: &figure,
        clip: scene.clips.first(),
        label: label.into(),
        closeup: None,
    });
    let sheet =
        image::load_from_memory(&contact_sheet(&actors, &sheet_frames(&[0, 20, 40]), SHOT).png().unwrap()).unwrap();
    assert_eq!((sheet.width(), sheet.height()), (240, 200));

    let bytes = film(&actors, &sheet_frames(&[0, 15, 30]), SHOT).unwrap();
    let frames: Vec<_> = gif::Decoder::new(&bytes[..]).unwrap().into_iter().map(Result::unwrap).collect();
    assert_eq!(frames.iter().map(|frame| (frame.width, frame.delay)).collect::<Vec<_>>(), [(160, 50); 3]);
    assert_ne!(frames[0].buffer[160 * 20..160 * 70], frames[2].buffer[160 * 20..160 * 70]);
}
