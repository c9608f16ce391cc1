//! Finds the clips that follow each other, as cuts of one take or by their poses, and measures their seams.

use std::collections::HashMap;

use rigcast_review::{ClipStarts, Measure};

use super::ClipReview;

/// What two clips share if they are parts of one motion on one character.
type Take = (String, usize, String, bool);

pub(super) struct ClipSequences<'a> {
    /// Clips by their take and their first frame in it.
    cuts: HashMap<(Take, usize), &'a ClipReview>,
    starts: HashMap<Library, ClipStarts<'a>>,
}

/// A source rig, a target and an export rule: what a game plays one after another.
type Library = [String; 3];

fn library(clip: &ClipReview) -> Option<Library> {
    let solve = clip.solve()?;
    Some([solve.source_rig().name.clone(), solve.target_rig().name.clone(), solve.rule().file.clone()])
}

fn place(clip: &ClipReview) -> Option<(Take, [usize; 2])> {
    let solve = clip.solve()?;
    let cut = solve.edit();
    let is_moved =
        cut.closes_loop() || cut.straighten || cut.start != Default::default() || cut.speed.or(cut.duration).is_some();
    let take = (solve.source.clone(), solve.take, solve.target_rig().name.clone(), cut.mirror);
    Some((take, cut.frames.filter(|[first, last]| first < last && !is_moved)?))
}

impl<'a> ClipSequences<'a> {
    pub fn among(clips: impl Iterator<Item = &'a ClipReview>) -> Self {
        let (mut cuts, mut libraries) = (HashMap::new(), HashMap::<Library, Vec<_>>::new());
        for clip in clips {
            cuts.extend(place(clip).map(|(take, [first, _])| ((take, first), clip)));
            library(clip)
                .into_iter()
                .for_each(|key| libraries.entry(key).or_default().push((&*clip.name, &*clip.measured)));
        }
        Self { cuts, starts: libraries.into_iter().map(|(key, clips)| (key, ClipStarts::new(clips))).collect() }
    }

    /// Into the cut that starts on this one's last frame or on the next, or else into any clip that starts in its last pose.
    pub fn seams_of(&self, clip: &ClipReview) -> Vec<Measure> {
        let next = place(clip).and_then(|(take, [_, last])| {
            [last, last + 1].into_iter().find_map(|first| self.cuts.get(&(take.clone(), first)))
        });
        match next {
            Some(next) => clip.measured.seam_into(&next.measured, &format!("the cut to {}", next.name)).into(),
            None => Vec::from_iter(library(clip).and_then(|key| self.starts.get(&key)?.worst_join(&clip.measured))),
        }
    }
}
