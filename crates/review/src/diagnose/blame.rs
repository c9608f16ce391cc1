//! The likeliest cause of each failed check, taken by itself.

use rigcast_rig::{Document, Part, Side};

use super::{Cause, Fix, Setup};
use crate::{Check, Layer, Measure, Measured};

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

pub(super) fn cause(measure: &Measure, measured: &Measured, setup: &Setup) -> Cause {
    let chain = measure.part.as_str();
    let by_setting = |layer: Layer, kinds: &[&str]| {
        let (path, setting) = setup.setting(kinds)?;
        Some(setup.in_stack(
            layer,
            path,
            format!("{setting} departs from its default"),
            "try the op without its settings",
        ))
    };
    let by_ops = |kinds: &[&str], outcome: &str, description: &str, advice: &str| {
        setup.lacking(Layer::Contact, kinds[0], outcome).or_else(|| by_setting(Layer::Contact, kinds)).unwrap_or_else(
            || {
                let path = setup.op(kinds[0], "type").unwrap_or_default();
                setup.in_stack(Layer::Contact, path, description.to_owned(), advice)
            },
        )
    };
    let early = measured.before_ik.iter().find(|(check, _, part)| (*check, part) == (measure.check, &measure.part));
    let came_with_ik = early.is_some_and(|(_, value, _)| *value < 0.6 * measure.value());
    let pulled = || {
        by_setting(Layer::Contact, &[FEET, TOUCHES, CLEARANCE].concat()).unwrap_or_else(|| {
            let advice = "find the op with `rigcast review --by-op`, and lower its weight";
            setup.in_stack(Layer::Contact, vec!["op".into()], "an op after fk pulls the body hard".into(), advice)
        })
    };
    match measure.check {
        Check::Height | Check::WristTwist | Check::Shoulder if came_with_ik => pulled(),
        Check::Limb | Check::Pop => pulled(),
        Check::Glitch => Cause::new(
            Layer::Asset,
            Document::Clip,
            &[],
            "the capture has a glitch",
            "fix those frames in the source, or trim them off",
        ),
        Check::Stretch => setup.stretcher().or_else(|| by_setting(Layer::Chain, STRETCHERS)).unwrap_or_else(|| {
            let description =
                "a joint above the limb is scaled unevenly, or the limb's joints do not hang from each other";
            Cause::new(
                Layer::Asset,
                Document::Rig,
                &["asset"],
                description,
                "apply the scale in the asset, or list the loose joint under [follows]",
            )
        }),
        Check::Travel | Check::Height | Check::Heading => {
            let posed = || setup.picked_pose().filter(|_| measure.check != Check::Travel);
            by_setting(Layer::Root, MOVERS).or_else(posed).unwrap_or_else(|| {
                let advice = "check `pelvis` and `root` in both rigs, and the clip's `floor`";
                Cause::new(Layer::Root, Document::Rig, &["pelvis"], "the pelvis does not follow the source's", advice)
            })
        }
        Check::Aim => {
            let aim_error = measured.aim_errors.iter().find(|aim_error| aim_error.chain == chain);
            let is_constant = aim_error.is_some_and(|aim_error| aim_error.spread < 3.0 + 0.25 * measure.mean);
            let posed = || setup.picked_pose().filter(|_| is_constant);
            misdriven(chain, setup).or_else(posed).or_else(|| by_setting(Layer::Chain, &["fk"])).unwrap_or_else(|| {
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
        Check::Slide | Check::Float | Check::Sink => {
            let advice = "give the leg `goal = true` in its rig, and check the clip's `contacts` and `floor`";
            let no_goal =
                setup.target.chains.get(chain).is_some_and(|chain| !chain.goal) && setup.op(FEET[0], "type").is_some();
            if no_goal {
                return Cause::new(
                    Layer::Contact,
                    Document::Rig,
                    &["chains", chain],
                    format!("{chain} has no goal to be planted by"),
                    "add goal = true",
                );
            }
            by_ops(
                FEET,
                "nothing holds the feet to the floor",
                "a stance was missed, or is out of the leg's reach",
                advice,
            )
        }
        Check::Marker => by_ops(
            MARKERS,
            "no hand goes to its marker",
            "the marker is out of reach",
            "move the marker, or set solver = \"full_body\" on the arm",
        ),
        Check::SelfContact => by_ops(
            TOUCHES,
            "hands that touch drift apart",
            "the place touched is out of this character's reach",
            "waive it, or pin the hand with a marker",
        ),
        Check::Penetration => setup.tight_clearance().unwrap_or_else(|| {
            by_ops(
                CLEARANCE,
                "nothing keeps the arms out of the body",
                "the body's shapes are smaller than its skin",
                "write them into the rig with `rigcast rig shapes`, and enlarge them",
            )
        }),
        Check::SeamPose | Check::SeamSpeed => {
            let description = "contacts are solved differently on the two sides of the seam".into();
            setup.in_stack(
                Layer::Contact,
                vec!["op".into()],
                description,
                "cut where both feet stand, or for a loop set close_loop = true",
            )
        }
    }
}

/// The ops that are responsible for each kind of check. The first is the main one.
const FEET: &[&str] = &["plant", "solve"];
const MARKERS: &[&str] = &["reach", "solve"];
const TOUCHES: &[&str] = &["self_contact", "solve"];
const CLEARANCE: &[&str] = &["avoid", "solve"];
const MOVERS: &[&str] = &["pelvis", "scale_source", "stride"];
const STRETCHERS: &[&str] = &["solve", "fk"];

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
