//! What a finding tells the user to edit must be the cause.

use rigcast_review::Diagnosis;
use rigcast_rig::Key;
use rigcast_samples::{Mannequin, Motion, Proportions};
use serde_json::json;

use crate::setup::Case;

fn first(case: &Case, check: &str) -> Diagnosis {
    let found = case.diagnoses().unwrap();
    found.iter().find(|diagnosis| diagnosis.check == check).cloned().unwrap_or_else(|| panic!("no {check}: {found:?}"))
}

fn path(diagnosis: &Diagnosis) -> String {
    diagnosis.cause.path.iter().map(Key::to_string).collect::<Vec<_>>().join(".")
}

fn walking(stack: &str) -> Case {
    let (stack, profiles) = (toml::from_str(stack).unwrap(), vec!["odd".to_owned()]);
    Case { stack, profiles, ..Case::sample(Motion::Walk, Mannequin::STOUT) }
}

#[test]
fn the_line_that_does_it_is_named_and_not_one_that_is_harmless_or_off() {
    let case = walking(
        "op = [{ type = 'pelvis', scale_horizontal = 1.01 }, { type = 'fk' },
            { type = 'stride', sideways = 0.2, enabled = false }, { type = 'plant', ease = 0.3 }]
        profiles.odd.op.pelvis.offset = [0, -0.2, 0]",
    );
    let found = first(&case, "height");
    assert_eq!(path(&found), "profiles.odd.op.pelvis.offset");
    assert!(found.cause.description.contains("in the profile \"odd\""), "{found:?}");
}

#[test]
fn an_op_is_off_by_the_line_that_switches_it_off() {
    let ops = "op = [{ type = 'pelvis' }, { type = 'fk' }, { type = 'stack', op = [{ type = 'plant' }] }]\n";
    for (line, place) in [("plant.enabled = false", "plant.enabled"), ("stack.weight = 0", "stack.weight")] {
        let found = first(&walking(&format!("{ops}profiles.odd.op.{line}")), "sink");
        assert_eq!(path(&found), format!("profiles.odd.op.{place}"));
    }
}

#[test]
fn a_limit_is_blamed_only_while_it_is_the_cause() {
    // Its arms cannot meet in front of it.
    let proportions = Proportions { upper_arm: 0.13, forearm: 0.11, ..Mannequin::STOUT.proportions };
    let mut stubby = Case::sample(Motion::Clap, Mannequin { proportions, ..Mannequin::STOUT });
    stubby.set("avoid", "limit", json!(180));
    let cause = first(&stubby, "self_contact").cause;
    assert!(cause.description.starts_with("this body cannot do the pose") && cause.suggests_waiver, "{cause:?}");

    let mut held = Case::sample(Motion::Clap, Mannequin::STOUT);
    held.set("self_contact", "enabled", json!(false));
    held.set("avoid", "limit", json!(0));
    assert_eq!(path(&first(&held, "penetration")), "op.5.limit");
}
