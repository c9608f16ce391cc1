//! Footsteps, named events and the distance travelled.

use rigcast_retarget::analysis::ClipEdit;
use rigcast_retarget::bake::{Events, SolveOptions};

use crate::kit::*;

fn events(source: &Actor, cut: ClipEdit) -> Events {
    let named = "events = [{ name = 'wink', frame = 4 }, { name = 'swing', chain = 'LeftArm', seconds = 1 }]";
    let options = SolveOptions { events: true, ..Default::default() };
    Job::new(source, &TALL, "default").about(named).cut(cut).options(options).solved().events
}

#[track_caller]
fn happen(events: &Events, name: &str, chain: &str, frames: &[f32]) {
    let own = events.list.iter().filter(|event| event.name == name && event.chain == chain);
    let found: Vec<f32> = own.map(|event| event.seconds as f32 * 30.0).collect();
    let is_near = |(found, wanted): (&f32, &f32)| (found - wanted).abs() < 1.1;
    assert!(found.len() == frames.len() && found.iter().zip(frames).all(is_near), "{name} {chain}: {found:?}");
}

#[test]
fn each_step_of_a_loop_is_told_once() {
    for source in [WALK.clone(), walk_in_place()] {
        let events = events(&source, ClipEdit::default());
        assert_eq!(events.list.iter().filter(|event| event.name == "contact").count(), 4);
        happen(&events, "contact", "RightLeg", &[17.0, 51.0]);
        happen(&events, "release", "LeftLeg", &[21.0, 55.0]);
        happen(&events, "wink", "", &[4.0]);
        let curve = |name: &str| events.curves(30.0).find(|curve| curve.name == name).unwrap().track.values;
        about(curve("distance")[68], WALK.travel("hips").length() * TALL.size_over(&WALK), 0.03);
        assert_eq!([10, 28].map(|frame| curve("LeftLeg_contact")[frame]), [1.0, 0.0]);
    }
}

#[test]
fn events_are_true_to_a_trim_a_mirror_and_retiming() {
    let events =
        events(&WALK, ClipEdit { frames: Some([10, 46]), mirror: true, speed: Some(2.0), ..ClipEdit::default() });
    happen(&events, "contact", "RightLeg", &[12.0]);
    happen(&events, "contact", "LeftLeg", &[3.5]);
    happen(&events, "swing", "RightArm", &[10.0]);
    happen(&events, "wink", "", &[]);
}

#[test]
fn a_clap_is_told_and_standing_takes_no_steps() {
    let events = events(&acting(Motion::Clap), ClipEdit::default());
    assert!(events.list.iter().any(|event| event.name == "hands_meet"));
    assert!(events.list.iter().all(|event| !event.chain.ends_with("Leg")));
}
