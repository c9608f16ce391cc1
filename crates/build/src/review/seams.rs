//! Finds the clips that were cut from one take and follow each other, and measures their seams.

use std::collections::HashMap;

use rigcast_review::Measure;

use super::ClipReview;

/// What two clips share if they are parts of one motion on one character.
type Take = (String, usize, String, bool);

/// Clips by their take and their first frame in it.
pub(super) struct ClipSequences<'a>(HashMap<(Take, usize), &'a ClipReview>);

fn place(clip: &ClipReview) -> Option<(Take, [usize; 2])> {
    let solve = clip.solve()?;
    let cut = solve.edit();
    let take = (solve.source.clone(), solve.take, solve.target_rig().name.clone(), cut.mirror);
    Some((take, cut.frames.filter(|[first, last]| first < last && !cut.close_loop)?))
}

impl<'a> ClipSequences<'a> {
    pub fn among(clips: impl Iterator<Item = &'a ClipReview>) -> Self {
        Self(clips.filter_map(|clip| place(clip).map(|(take, [first, _])| ((take, first), clip))).collect())
    }

    /// Into the clip that starts on this one's last frame, or on the next.
    pub fn seams_of(&self, clip: &ClipReview) -> Vec<Measure> {
        let next = place(clip).and_then(|(take, [_, last])| {
            [last, last + 1].into_iter().find_map(|first| self.0.get(&(take.clone(), first)))
        });
        next.into_iter()
            .flat_map(|next| clip.measured.seam_into(&next.measured, &format!("the cut to {}", next.name)))
            .collect()
    }
}
