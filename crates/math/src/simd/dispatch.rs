//! Picks the vector instructions when the program runs, so that one binary suits every processor.

use std::cell::Cell;

use fearless_simd::Level;

thread_local! {
    static CHOSEN: Cell<Level> = Cell::new(Level::new());
}

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    pub name: &'static str,
    level: Level,
}

impl InstructionSet {
    /// From the one that the program was compiled for to the best, which is the one in use.
    pub fn available() -> Vec<Self> {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            ("SSE2", Some(Level::baseline())),
            ("AVX2", Level::new().as_avx2().map(Level::Avx2)),
            ("AVX-512", Level::new().as_avx512().map(Level::Avx512)),
        ];
        // Every 64-bit Arm processor has NEON, so there is nothing to pick.
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [(if cfg!(target_arch = "aarch64") { "NEON" } else { "portable" }, Some(Level::baseline()))];
        levels.into_iter().filter_map(|(name, level)| Some(Self { name, level: level? })).collect()
    }

    /// Holds this thread to these instructions while it does `work`.
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        let before = CHOSEN.replace(self.level);
        let result = work();
        CHOSEN.set(before);
        result
    }
}

/// `vectorised!(N, work)` compiles `work` once for each instruction set, and runs the best. One lane runs as it is.
#[macro_export]
macro_rules! vectorised {
    ($lanes:expr, $work:expr) => {{
        #[inline(always)]
        fn run<const WIDTH: usize, R>(work: impl FnOnce() -> R) -> R {
            if const { WIDTH == 1 } { work() } else { dispatched(work) }
        }
        // Out of line, so that the caller does not hold a copy for every instruction set.
        #[inline(never)]
        fn dispatched<R>(work: impl FnOnce() -> R) -> R {
            $crate::simd::dispatch(work)
        }
        run::<{ $lanes }, _>(
            #[inline(always)]
            || $work,
        )
    }};
}

/// SSE4.2 adds nothing that lanes use, so it gets no copy of its own.
#[inline(always)]
pub fn dispatch<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        use fearless_simd::Simd;
        match CHOSEN.get() {
            Level::Avx512(simd) => return simd.vectorize(work),
            Level::Avx2(simd) => return simd.vectorize(work),
            _ => {}
        }
    }
    work()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_set_is_in_use_unless_another_is_asked_for() {
        let (sets, chosen) = (InstructionSet::available(), || std::mem::discriminant(&CHOSEN.get()));
        let levels: std::collections::HashSet<_> = sets.iter().map(|set| set.run(chosen)).collect();
        assert_eq!(levels.len(), sets.len());
        assert_eq!(chosen(), std::mem::discriminant(&Level::new()));
    }
}
