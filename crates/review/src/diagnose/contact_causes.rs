//! Why a contact fails, from the ops that ran and from the solve's own report.

use rigcast_retarget::bake::{Miss, MissKind};
use rigcast_rig::{Document, Key, Part};

use super::{Cause, Failure, Setup};
use crate::measure::{LOOP, SEAT};
use crate::{Check, Layer};

fn at_op(setup: &Setup, kind: &str, description: &str, advice: &str) -> Cause {
    let path = setup.op(kind).unwrap_or_else(|| vec!["op".into()]);
    setup.in_stack(Layer::Contact, path, description.to_owned(), advice).or_waive()
}

/// An op that does not run, or whose goals nothing solves.
fn idle(setup: &Setup, kind: &str, outcome: &str) -> Option<Cause> {
    // A stack with no `solve` has one implied.
    let solve = || setup.lacking(Layer::Contact, "solve", outcome).filter(|cause| cause.fixes.is_empty());
    setup.lacking(Layer::Contact, kind, outcome).or_else(solve)
}

/// The lines that move the failing part by hand, over the frames around its worst.
fn adjustment(Failure { measure, measured, limit, .. }: &Failure) -> String {
    let worst = measure.worst_frame(measured.sampling);
    let mut stretches = measure.frames_over(*limit, measured.sampling).into_iter();
    let around = stretches.find(|[first, last]| (first..=last).contains(&&worst)).unwrap_or([worst; 2]);
    let [first, last] = around.map(|frame| measured.source_frame(frame));
    let part = match measure.chain.as_str() {
        "" => "joint = \"pelvis\"".to_owned(),
        chain => format!("chain = \"{chain}\""),
    };
    format!(
        "move it in the clip's file: adjust = [{{ {part}, frames = [{first}, {last}], offset = [LEFT, UP, FORWARD] }}]"
    )
}

/// The solve knew that it missed, and says why.
fn reported(Failure { measure, measured, .. }: &Failure, kind: MissKind, setup: &Setup, advice: &str) -> Option<Cause> {
    let is_about = |miss: &&Miss| {
        let is_limb = matches!(Part::from_chain_name(&miss.chain), Some(Part::Arm(_) | Part::Leg(_)));
        miss.kind == kind && (miss.chain == measure.chain || measure.chain.is_empty() && !is_limb)
    };
    let miss = measured.misses.iter().find(is_about)?;
    let description = match &miss.gave_way_to {
        Some((_, op)) if *op == miss.op => {
            format!("this body cannot do the pose: two contacts of `{op}` conflict")
        }
        Some((_, op)) => format!("this body cannot do the pose: `{}` conflicts with `{op}`, which wins", miss.op),
        None => format!("this body cannot do the pose: its joints cannot move as far as `{}` needs", miss.op),
    };
    let path = [&miss.path[..], &[Key::from("type")]].concat();
    Some(setup.in_stack(Layer::Contact, path, description, advice).or_waive())
}

/// The pose was right until the contacts were solved.
pub(super) fn made_way(setup: &Setup) -> Cause {
    let description = "this body has to move far to keep its contacts, and to stay out of the floor and itself";
    let advice =
        "see which op does it with `rigcast review --by-op`, and lower that op's `weight` in a profile for this clip";
    at_op(setup, "solve", description, advice)
}

pub(super) fn on_ground(failure @ Failure { measure, measured, .. }: &Failure, setup: &Setup) -> Cause {
    let (chain, is_foot) = (&measure.chain, measured.feet.iter().any(|foot| foot.chain == measure.part));
    if let Some(cause) = idle(setup, "plant", "nothing holds the body to the floor") {
        return cause;
    }
    if is_foot && setup.target.chains.get(chain).is_some_and(|chain| !chain.goal) {
        let description = format!("{chain} has no IK goal, so it cannot be planted");
        return Cause::new(Layer::Contact, Document::Rig, &["chains", chain], description, "add goal = true");
    }
    let (frame, source_chain) = (measure.worst_frame(measured.sampling), setup.map.source_of(chain).unwrap_or(chain));
    let is_held = measured.contacts.iter().any(|contact| {
        let is_own = contact.chain == source_chain || measure.check == Check::Hover;
        contact.is_planted() && is_own && (contact.frames[0]..=contact.frames[1]).contains(&frame)
    });
    let in_clip = |key: &str, description: &str, advice: &str| {
        Cause::new(Layer::Contact, Document::Clip, &[key], description, advice).or_waive()
    };
    let advice = "list the foot plants with `rigcast contacts`, and correct them under [contacts] in the clip's file";
    let kind = if measure.check == Check::Sink { MissKind::InFloor } else { MissKind::OffFloor };
    match measure.check {
        Check::Hover if !is_held => in_clip("contacts", "no foot of the source was found on its floor here", advice),
        Check::Slide | Check::Float if is_foot && !is_held => {
            in_clip("contacts", "the source stands here, but no foot plant was detected", advice)
        }
        _ => reported(failure, kind, setup, &adjustment(failure)).unwrap_or_else(|| {
            if is_foot {
                at_op(
                    setup,
                    "plant",
                    "this foot cannot keep to the floor without a snap, or its leg cannot reach",
                    advice,
                )
            } else {
                let advice = "look at it with `rigcast review --pictures DIR`";
                at_op(
                    setup,
                    "plant",
                    "the points that the solver tests are on the floor, but the skin between them is not",
                    advice,
                )
            }
        }),
    }
}

pub(super) fn off_marker(chain: &str, setup: &Setup) -> Cause {
    let is_helped = setup.target.chains.get(chain).is_some_and(|chain| chain.solver == rigcast_rig::Solver::FullBody);
    let advice =
        if is_helped { "move the marker" } else { "move the marker, or set solver = \"full_body\" on the arm" };
    idle(setup, "reach", "no hand goes to its marker")
        .unwrap_or_else(|| at_op(setup, "reach", "the marker is out of reach", advice))
}

pub(super) fn on_body(failure: &Failure, setup: &Setup) -> Cause {
    let (op, kind, outcome) = match failure.measure.check {
        Check::Penetration => ("avoid", MissKind::InBody, "nothing keeps the limbs out of the body"),
        _ => ("self_contact", MissKind::OffBody, "hands that touch drift apart"),
    };
    let placed = &adjustment(failure);
    let unreported = || match kind {
        _ if !setup.target.shapes.is_empty() => {
            let (description, advice) =
                ("the rig's shapes do not follow its skin", "refit them, or delete them so that the skin is used");
            Cause::new(Layer::Contact, Document::Rig, &["shapes"], description, advice)
        }
        MissKind::InBody => {
            let description =
                "the skin bulges past what the solve allowed for, or a limb passes through to avoid a jump";
            at_op(setup, op, description, "raise the avoid op's `margin` in a profile for this clip")
        }
        _ => at_op(
            setup,
            op,
            "the skin deforms away from the hand in this pose, or the touch was too light to be kept",
            placed,
        ),
    };
    idle(setup, op, outcome).or_else(|| reported(failure, kind, setup, placed)).unwrap_or_else(unreported)
}

/// A contact or an overlap with a partner, a prop or a seat.
pub(super) fn in_scene(failure @ Failure { measure, .. }: &Failure, setup: &Setup) -> Cause {
    let (key, description) = match measure.check {
        _ if measure.part == SEAT => ("seat", "the body shifts on its seat by more than one height can follow"),
        Check::Contact => ("", "these bodies cannot keep this contact: an arm is too short, or has to make way"),
        _ => ("", "these bodies have no room for the pose"),
    };
    let path = Vec::from_iter((!key.is_empty()).then_some(key));
    let own = || Cause::new(Layer::Contact, Document::Clip, &path, description, adjustment(failure)).or_waive();
    setup
        .lacking(Layer::Contact, "solve", "nothing keeps the bodies of a scene in touch and apart")
        .filter(|cause| cause.fixes.is_empty())
        .unwrap_or_else(own)
}

pub(super) fn at_seam(Failure { measure, .. }: &Failure, setup: &Setup) -> Cause {
    let description = "the source's two poses differ a little, and this body's contacts magnify that";
    let advice = if measure.part == LOOP {
        "make the source's last frame the same as its first, or set close_loop = true"
    } else {
        "make the two poses the same in the source, or cut where both feet stand"
    };
    at_op(setup, "solve", description, advice)
}
