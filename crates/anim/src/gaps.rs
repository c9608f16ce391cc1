//! Long stretches with no key. One stray key, as at a timecode of ten hours, makes a small file ask for a huge clip.

use std::collections::HashSet;

use crate::Clip;

/// Seconds. Far longer than any hold that an animator keys.
const MAX_GAP: f64 = 600.0;

/// Each stretch of `span` that is longer than the limit and has none of the `keys` in it.
pub fn long_gaps([start, end]: [f64; 2], keys: impl Iterator<Item = f64>) -> Vec<[f64; 2]> {
    if end - start <= MAX_GAP {
        return Vec::new();
    }
    // Only the first and last key of each stretch of that length can border a gap.
    let mut borders = std::collections::BTreeMap::<u64, [f64; 2]>::new();
    for time in keys.filter(|time| (start..=end).contains(time)).chain([start, end]) {
        let [first, last] = borders.entry(((time - start) / MAX_GAP) as u64).or_insert([time; 2]);
        (*first, *last) = (first.min(time), last.max(time));
    }
    let between = borders.values().zip(borders.values().skip(1)).map(|(before, after)| [before[1], after[0]]);
    between.filter(|[from, to]| to - from > MAX_GAP).collect()
}

impl Clip {
    /// Says what is wrong, if these seconds of the clip hold a long gap.
    pub fn check_gaps(&self, span: [f64; 2]) -> Result<(), String> {
        let joints = self.joints.iter().flat_map(|tracks| {
            let vectors = tracks.translation.iter().chain(&tracks.scale).map(|track| &track.times);
            vectors.chain(tracks.rotation.iter().map(|track| &track.times))
        });
        let mut seen = HashSet::new();
        let lists = joints.chain(self.curves.iter().map(|curve| &curve.track.times));
        let keys = lists.filter(|times| seen.insert(times.as_ptr())).flat_map(|times| times.iter().copied());
        let Some(&[from, to]) = long_gaps(span, keys).first() else { return Ok(()) };
        let timecode = |seconds: f64| {
            let whole = seconds.round() as u64;
            format!("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60)
        };
        Err(format!(
            "it has no key between {} (frame {:.0}) and {}, which is more than the limit of {} minutes; that is \
             most likely a stray key, so delete it, or trim the clip",
            timecode(from),
            from * self.fps,
            timecode(to),
            MAX_GAP / 60.0
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_stretch_past_the_limit_is_a_gap() {
        let gaps = |end: f64, keys: &[f64]| long_gaps([0.0, end], keys.iter().copied());
        assert_eq!(gaps(36_000.0, &[2.0, 0.0, 1.0, 36_000.0]), [[2.0, 36_000.0]]);
        assert_eq!(gaps(2000.0, &[599.0, 1201.0, 1300.0]), [[599.0, 1201.0], [1300.0, 2000.0]]);
        assert!(gaps(1800.0, &[590.0, 1190.0, 1700.0]).is_empty() && gaps(600.0, &[]).is_empty());
    }
}
