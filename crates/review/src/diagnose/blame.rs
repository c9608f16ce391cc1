//! The likeliest cause of each failed check, taken by itself.

use rigcast_rig::{Document, Part, Side};

use super::{Cause, Failure, Fix, Setup, contact_causes};
use crate::measure::Direction;
use crate::{Check, Layer};

/// Mistakes in a stack or a map that need no measurement.
pub(super) fn gaps(setup: &Setup) -> Vec<(&'static str, Cause)> {
    let pelvis = setup.lacking(Layer::Root, "pelvis", "nothing moves the character");
    let fk = setup.lacking(Layer::Chain, "fk", "nothing turns the limbs");
    let crossed =
        setup.map.chains.keys().filter(|chain| setup.source.chains.contains_key(*chain)).filter_map(|chain| {
            let source = setup.map.source_of(chain)?;
            let [own, other] = [chain.as_str(), source].map(|name| Part::from_chain_name(name).and_then(side_of));
            let description = format!("the map drives {chain} from the source's {source}");
            let cause = Cause::new(
                Layer::Chain,
                Document::Map,
                &["chains", chain],
                description,
                "take the line out; to mirror a clip, set mirror = true in its export rule",
            );
            (own? != other?).then(|| ("sides", cause.fixed_by([Fix::Unmap { chain: chain.clone() }])))
        });
    pelvis.into_iter().chain(fk).map(|cause| ("stack", cause)).chain(crossed).collect()
}

fn side_of(part: Part) -> Option<Side> {
    match part {
        Part::Spine | Part::Neck | Part::Head => None,
        Part::Clavicle(side)
        | Part::Arm(side)
        | Part::Leg(side)
        | Part::Toe(side)
        | Part::Finger(side, _)
        | Part::Metacarpal(side, _) => Some(side),
    }
}

pub(super) fn cause(failure: &Failure, setup: &Setup) -> Cause {
    let guilty = || setup.guilty_setting(failure).filter(|_| failure.measure.check != Check::Glitch);
    let misdriven = misdriven(&failure.measure.chain, setup).filter(|_| failure.measure.check == Check::Aim);
    misdriven.or_else(|| directed(failure)).or_else(guilty).unwrap_or_else(|| without_settings(failure, setup))
}

/// A check that the clip passes without its adjustments, seat and ground, and the character's style.
fn directed(Failure { measure, measured, limit, .. }: &Failure) -> Option<Cause> {
    let is_same = |(check, _, part): &&(Check, f32, String)| (*check, part) == (measure.check, &measure.part);
    measured.undirected.iter().find(is_same).filter(|(_, value, _)| value <= limit)?;
    let (document, key, without, advice) = match measured.direction? {
        Direction::Adjustment => (
            Document::Clip,
            "adjust",
            "adjustment or style",
            "make it smaller, give it more `ease`, or adjust the part that is in the way too",
        ),
        Direction::Seat => (
            Document::Clip,
            "seat",
            "seat",
            "check the seat's height and `frames`, or adjust the part that is in the way",
        ),
        Direction::Ground => (
            Document::Clip,
            "ground",
            "ground of its own",
            "make the ground gentler here, or use a clip that was performed on such ground",
        ),
        Direction::Style => (Document::Rig, "style", "style", "make the style milder"),
    };
    Some(Cause::new(Layer::Contact, document, &[key], format!("the clip passes with no {without}"), advice).or_waive())
}

/// The cause of a failure that no value in the stack accounts for.
fn without_settings(failure @ Failure { measure, measured, .. }: &Failure, setup: &Setup) -> Cause {
    let chain = measure.chain.as_str();
    let early = measured.before_ik.iter().find(|(check, _, part)| (*check, part) == (measure.check, &measure.part));
    let came_with_ik = early.is_some_and(|(_, value, _)| *value < 0.6 * measure.value());
    match measure.check {
        Check::Height
        | Check::Heading
        | Check::Travel
        | Check::WristTwist
        | Check::Shoulder
        | Check::Head
        | Check::Hand
            if came_with_ik =>
        {
            contact_causes::made_way(setup)
        }
        Check::Limb | Check::Pop | Check::Jitter | Check::Step => contact_causes::made_way(setup),
        Check::Dropped => {
            let description = "no op carries this joint's motion over";
            let advice = "give it a chain of the same name in both rigs, and see that `fk` covers that chain";
            Cause::new(Layer::Chain, Document::Rig, &["chains"], description, advice).or_waive()
        }
        Check::Fingers | Check::Head | Check::Hand => setup.picked_pose().unwrap_or_else(|| {
            let advice =
                "check the chain's `from` and `to` in both rigs, or give the rig a pose that matches the source's";
            Cause::new(
                Layer::Pose,
                Document::Rig,
                &["chains", chain],
                "the chain is rotated differently from the source's",
                advice,
            )
        }),
        Check::Glitch => Cause::new(
            Layer::Asset,
            Document::Clip,
            &[],
            "the source has a glitch",
            "fix those frames in the source, or trim them off",
        ),
        Check::Stretch => setup.stretcher().unwrap_or_else(|| {
            let description =
                "a joint above the limb is scaled unevenly, or the limb's joints are not parented to each other";
            Cause::new(
                Layer::Asset,
                Document::Rig,
                &["asset"],
                description,
                "apply the scale in the asset, or list the loose joint under [follows]",
            )
        }),
        Check::Travel | Check::Height | Check::Heading => {
            setup.picked_pose().filter(|_| measure.check != Check::Travel).unwrap_or_else(|| {
                let advice = "check `pelvis` and `root` in both rigs, and the clip's `floor`";
                Cause::new(Layer::Root, Document::Rig, &["pelvis"], "the pelvis does not follow the source's", advice)
            })
        }
        Check::Aim => {
            let aim_error = measured.aim_errors.iter().find(|aim_error| aim_error.chain == chain);
            let is_constant = aim_error.is_some_and(|aim_error| aim_error.spread < 3.0 + 0.25 * measure.mean);
            setup.picked_pose().filter(|_| is_constant).unwrap_or_else(|| {
                if is_constant {
                    let advice = "give the rig a pose that matches the source's, and name it in a map";
                    return Cause::new(
                        Layer::Pose,
                        Document::Rig,
                        &["chains", chain],
                        "the automatic pose does not line this chain up",
                        advice,
                    );
                }
                let advice = "check the chain's `from`, `to` and twist joints, in both rigs";
                Cause::new(
                    Layer::Chain,
                    Document::Rig,
                    &["chains", chain],
                    "the chain does not follow the source's",
                    advice,
                )
            })
        }
        Check::WristTwist | Check::Shoulder => setup.picked_pose().unwrap_or_else(|| {
            let advice = "give the rig a pose with the palm down and the elbow to the back, and name it in a map";
            Cause::new(Layer::Pose, Document::Rig, &["chains", chain], "the arm is rolled against the source's", advice)
        }),
        Check::Slide | Check::Float | Check::Sink | Check::Hover => contact_causes::on_ground(failure, setup),
        Check::Marker => contact_causes::off_marker(chain, setup),
        Check::SelfContact | Check::Penetration => contact_causes::on_body(failure, setup),
        Check::Contact | Check::Overlap => contact_causes::in_scene(failure, setup),
        Check::SeamPose | Check::SeamSpeed => contact_causes::at_seam(failure, setup),
    }
}

/// A chain that the map holds still, or drives from another.
fn misdriven(chain: &str, setup: &Setup) -> Option<Cause> {
    let description = match setup.map.source_of(chain) {
        None => format!("the map holds {chain} still"),
        Some(source) if source != chain => format!("the map drives {chain} from the source's {source}"),
        Some(_) => return None,
    };
    let cause = Cause::new(
        Layer::Chain,
        Document::Map,
        &["chains", chain],
        description,
        "take the line out, so that the chain pairs by name",
    );
    Some(cause.fixed_by([Fix::Unmap { chain: chain.to_owned() }]))
}
