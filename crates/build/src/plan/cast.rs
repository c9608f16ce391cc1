//! The performers of a scene, which are solved as one.

use std::sync::Arc;

use super::job::Solve;
use crate::{Input, Key, Keys};

pub(crate) struct Member {
    pub name: String,
    /// As it would be solved alone.
    pub solve: Solve,
    /// Whether it is written into the first member's file.
    pub is_together: bool,
}

pub(crate) struct Cast {
    /// The one whose clip it is comes first.
    pub members: Vec<Member>,
    pub key: Key,
}

impl Cast {
    /// Each member's solve as a part of the scene. A change to any member changes the key of all.
    pub fn solves(mut members: Vec<Member>) -> Vec<Arc<Solve>> {
        let (lead, partners) = members.split_first_mut().expect("a cast has its lead");
        for Member { solve, .. } in partners {
            // Files that state the same unit, or none, are in one, whatever each rig makes of it.
            let is_alike = solve.file.contents.unit == lead.solve.file.contents.unit;
            solve.unit = lead.solve.pairing.source.spec.as_ref().map(|spec| spec.unit).filter(|_| is_alike);
            solve.scene = Arc::new(solve.scene.beside(&lead.solve.scene, solve.source == lead.solve.source));
        }
        let described: Vec<_> = members
            .iter()
            .map(|own| {
                (&own.name, own.solve.key, own.solve.unit, own.is_together, own.solve.source == members[0].solve.source)
            })
            .collect();
        let keys = Keys::merged(&members.iter().map(|member| member.solve.keys).collect::<Vec<_>>());
        let order: Vec<_> =
            described.iter().map(|(name, _, unit, is_together, shares)| (name, unit, is_together, shares)).collect();
        let (key, order) = (Key::of(&described), Key::of(&order));
        let cast = Arc::new(Self { members, key });
        let in_scene = |(place, Member { solve, .. }): (usize, &Member)| {
            let keys = keys.with(Input::ClipSettings, Key::of(&(keys.get(Input::ClipSettings), order, place)));
            Arc::new(Solve { key: keys.key(), keys, cast: Some((cast.clone(), place)), ..solve.clone() })
        };
        cast.members.iter().enumerate().map(in_scene).collect()
    }
}
