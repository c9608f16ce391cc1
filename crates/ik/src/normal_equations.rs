//! A small dense least-squares system, built a row at a time.

use rigcast_math::simd::{LANES, SimdFloat, vectorised};

type Block = SimdFloat<LANES>;

/// The upper triangle of JᵀJ, with -Jᵀr as one more column. What lies left of the diagonal is never read.
pub struct NormalEquations {
    unknowns: usize,
    /// Blocks in a row.
    width: usize,
    matrix: Vec<Block>,
    factorised: Vec<Block>,
    /// The row that is being written, and the unknowns that it involves.
    row: Vec<Block>,
    involved: Vec<usize>,
    solution: Vec<Block>,
}

#[inline(always)]
fn entry(blocks: &[Block], column: usize) -> f32 {
    blocks[column / LANES].0[column % LANES]
}

impl NormalEquations {
    pub fn with_capacity(unknowns: usize) -> Self {
        let (width, blocks) = (unknowns / LANES + 1, Vec::with_capacity);
        Self {
            unknowns: 0,
            width: 0,
            matrix: blocks(unknowns * width),
            factorised: blocks(unknowns * width),
            row: blocks(width),
            involved: Vec::with_capacity(unknowns),
            solution: blocks(width),
        }
    }

    pub fn reset(&mut self, unknowns: usize) {
        (self.unknowns, self.width) = (unknowns, unknowns / LANES + 1);
        for (blocks, count) in [(&mut self.matrix, unknowns), (&mut self.row, 1), (&mut self.solution, 1)] {
            blocks.clear();
            blocks.resize(count * self.width, Block::ZERO);
        }
    }

    /// Sets one derivative of the next row. Each unknown is set once at most.
    #[inline]
    pub fn set_derivative(&mut self, unknown: usize, derivative: f32) {
        self.row[unknown / LANES].0[unknown % LANES] = derivative;
        self.involved.push(unknown);
    }

    /// Adds the cost `stiffness * error² / 2` for the row that has been set.
    pub fn add_row(&mut self, error: f32, stiffness: f32) {
        let Self { unknowns, width, matrix, row, involved, .. } = self;
        row[*unknowns / LANES].0[*unknowns % LANES] = -error;
        vectorised!(LANES, {
            for &unknown in involved.iter() {
                let (factor, first) = (stiffness * entry(row, unknown), unknown / LANES);
                for (sum, &derivatives) in matrix[unknown * *width..][first..*width].iter_mut().zip(&row[first..]) {
                    *sum = *sum + derivatives * factor;
                }
            }
            for block in row.iter_mut() {
                *block = Block::ZERO;
            }
        });
        involved.clear();
    }

    /// As a row that involves one unknown, with a derivative of one.
    #[inline]
    pub fn add_spring(&mut self, unknown: usize, error: f32, stiffness: f32) {
        let row = &mut self.matrix[unknown * self.width..];
        row[unknown / LANES].0[unknown % LANES] += stiffness;
        row[self.unknowns / LANES].0[self.unknowns % LANES] -= stiffness * error;
    }

    /// An LDLᵀ factorisation, and back substitution. More rows can be added afterwards.
    pub fn solve(&mut self) {
        let Self { unknowns, width, matrix: sums, factorised: matrix, solution, .. } = self;
        matrix.clone_from(sums);
        solution.fill(Block::ZERO);
        let (unknowns, width) = (*unknowns, *width);
        vectorised!(LANES, {
            for pivot in 0..unknowns {
                let (pivot_row, below) = matrix[pivot * width..].split_at_mut(width);
                let scale = entry(pivot_row, pivot).max(1e-6).recip();
                for (row, unknown) in below.chunks_exact_mut(width).zip(pivot + 1..) {
                    let (factor, first) = (entry(pivot_row, unknown) * scale, unknown / LANES);
                    if factor != 0.0 {
                        for (sum, &above) in row[first..].iter_mut().zip(&pivot_row[first..]) {
                            *sum = *sum - above * factor;
                        }
                    }
                }
            }
            for (unknown, row) in matrix.chunks_exact(width).enumerate().rev() {
                let mut known = Block::ZERO;
                for (&factors, &values) in row.iter().zip(solution.iter()).skip(unknown / LANES) {
                    known = known + factors * values;
                }
                let value = (entry(row, unknowns) - known.sum_lanes()) / entry(row, unknown).max(1e-6);
                solution[unknown / LANES].0[unknown % LANES] = value;
            }
        });
    }

    #[inline]
    pub fn solution(&self, unknown: usize) -> f32 {
        entry(&self.solution, unknown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_that_agree_are_all_met() {
        let mut random = fastrand::Rng::with_seed(1);
        for unknowns in [1, 7, 8, 9, 30] {
            let wanted: Vec<f32> = (0..unknowns).map(|_| random.f32() - 0.5).collect();
            let mut equations = NormalEquations::with_capacity(30);
            equations.reset(unknowns);
            for _ in 0..3 * unknowns + 3 {
                let mut error = 0.0;
                for (unknown, value) in wanted.iter().enumerate() {
                    let derivative = random.f32() - 0.5;
                    equations.set_derivative(unknown, derivative);
                    error -= derivative * value;
                }
                equations.add_row(error, 1.0 + random.f32());
            }
            equations.solve();
            for (unknown, value) in wanted.iter().enumerate() {
                assert!((equations.solution(unknown) - value).abs() < 1e-4, "{unknown} of {unknowns}");
            }
        }
    }
}
