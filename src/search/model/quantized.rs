//! Multiplies by weights of 8 bits, on processors that have AVX-512 VNNI. One of its instructions does four
//! times the work of one on floats.

#[cfg(target_arch = "x86_64")]
pub use self::vnni::Quantized;

#[cfg(not(target_arch = "x86_64"))]
pub enum Quantized {}

#[cfg(not(target_arch = "x86_64"))]
impl Quantized {
    pub fn of(_: &[f32], _: usize) -> Option<Self> {
        None
    }

    pub fn add_product(&self, _: &mut [f32], _: &[f32]) {
        match *self {}
    }
}

#[cfg(target_arch = "x86_64")]
mod vnni {
    use std::arch::x86_64::*;

    use bytemuck::{cast, cast_slice, cast_slice_mut};

    use crate::search::model::math::{ROUNDER, fold, larger};

    /// The kernel works on this many tokens and outputs at a time, which fills the registers.
    const ROWS: usize = 6;
    const COLUMNS: usize = 64;

    pub struct Quantized {
        inputs: usize,
        /// For each group of `COLUMNS` outputs and each four inputs, the four weights of each output.
        weights: Vec<[i32; COLUMNS]>,
        /// For each output, what a step of its weights is worth, and how many steps they add up to.
        steps: Vec<f32>,
        sums: Vec<f32>,
    }

    impl Quantized {
        /// `weights` has a row for each output. None if the processor or the sizes do not fit.
        pub fn of(weights: &[f32], inputs: usize) -> Option<Self> {
            let is_able =
                is_x86_feature_detected!("avx512vnni") && is_x86_feature_detected!("avx512bw");
            let fits = inputs.is_multiple_of(4) && (weights.len() / inputs).is_multiple_of(COLUMNS);
            // SAFETY: the processor has the instructions.
            (is_able && fits).then(|| unsafe { Self::pack(weights, inputs) })
        }

        #[target_feature(enable = "avx512bw,avx512vnni")]
        fn pack(weights: &[f32], inputs: usize) -> Self {
            let packed = vec![[0; COLUMNS]; weights.len() / 4 / COLUMNS];
            let (mut new, mut words) = (
                Self {
                    inputs,
                    weights: packed,
                    steps: Vec::new(),
                    sums: Vec::new(),
                },
                vec![0i32; inputs / 4],
            );
            for (output, row) in weights.chunks(inputs).enumerate() {
                let step = fold(row, 1e-20, f32::abs, larger) / 127.0;
                round(cast_slice_mut(&mut words), row, 0.0, step);
                let group = &mut new.weights[output / COLUMNS * words.len()..];
                group
                    .iter_mut()
                    .zip(&words)
                    .for_each(|(place, word)| place[output % COLUMNS] = *word);
                new.steps.push(step);
                new.sums.push(
                    cast_slice::<_, i8>(&words)
                        .iter()
                        .map(|weight| i32::from(*weight))
                        .sum::<i32>() as f32,
                );
            }
            new
        }

        /// Adds the outputs for each row of `input` to that row of `sums`.
        pub fn add_product(&self, sums: &mut [f32], input: &[f32]) {
            // SAFETY: there is a value of this type only where the processor has the instructions.
            unsafe { self.multiply(sums, input) }
        }

        #[target_feature(enable = "avx512bw,avx512vnni")]
        fn multiply(&self, sums: &mut [f32], input: &[f32]) {
            let (words, outputs, tokens) =
                (self.inputs / 4, self.steps.len(), input.len() / self.inputs);
            // Each token's values become bytes, from its least value to its greatest.
            let (mut bytes, mut ranges) = (
                vec![0i32; tokens.next_multiple_of(ROWS) * words],
                Vec::with_capacity(tokens),
            );
            for (row, bytes) in input.chunks(self.inputs).zip(bytes.chunks_mut(words)) {
                let least = -fold(row, 0.0, |value| -value, larger);
                // Zero has to fall on a step, which leaves a step less for the range.
                let step = (fold(row, 1e-20, |value| value, larger) - least) / 254.0;
                let zero = (-least / step).ceil();
                round(cast_slice_mut(bytes), row, zero, step);
                ranges.push((zero, step));
            }
            for (group, weights) in self.weights.chunks(words).enumerate() {
                let columns = group * COLUMNS..(group + 1) * COLUMNS;
                let (steps, weight_sums) =
                    (&self.steps[columns.clone()], &self.sums[columns.clone()]);
                for (block, rows) in bytes.chunks(ROWS * words).enumerate() {
                    let products = kernel(rows, weights);
                    for (token, products) in (block * ROWS..tokens).zip(&products) {
                        let ((zero, step), sums) =
                            (ranges[token], &mut sums[token * outputs..][columns.clone()]);
                        let products: &[i32] = cast_slice(products);
                        for at in 0..COLUMNS {
                            sums[at] +=
                                (products[at] as f32 - zero * weight_sums[at]) * steps[at] * step;
                        }
                    }
                }
            }
        }
    }

    /// The lowest byte of each value's nearest number of steps, counted from `zero`.
    #[inline(always)]
    fn round(bytes: &mut [u8], values: &[f32], zero: f32, step: f32) {
        let (factor, offset) = (step.recip(), ROUNDER + zero);
        for (byte, value) in bytes.iter_mut().zip(values) {
            *byte = (value * factor + offset).to_bits() as u8;
        }
    }

    #[target_feature(enable = "avx512bw,avx512vnni")]
    fn kernel(rows: &[i32], weights: &[[i32; COLUMNS]]) -> [[i32; COLUMNS]; ROWS] {
        let rows: [&[i32]; ROWS] =
            std::array::from_fn(|row| &rows[row * weights.len()..][..weights.len()]);
        let mut sums = [[_mm512_setzero_si512(); 4]; ROWS];
        for (at, weights) in weights.iter().enumerate() {
            let weights: [__m512i; 4] = cast(*weights);
            for row in 0..ROWS {
                let four = _mm512_set1_epi32(rows[row][at]);
                for part in 0..4 {
                    sums[row][part] = _mm512_dpbusd_epi32(sums[row][part], four, weights[part]);
                }
            }
        }
        cast(sums)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::model::math::dot;

    #[test]
    fn a_product_is_within_the_rounding_of_the_exact_one() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random =
            |count: usize, shift: f32| (0..count).map(|_| rng.f32() - shift).collect::<Vec<_>>();
        let (weights, input) = (
            random(128 * 36, 0.4),
            [random(6 * 36, 0.2), random(36, -3.0), vec![0.0; 36]].concat(),
        );
        let Some(quantized) = Quantized::of(&weights, 36) else {
            return eprintln!("Skipped: this processor has no AVX-512 VNNI");
        };
        let mut sums = vec![1.0; 8 * 128];
        quantized.add_product(&mut sums, &input);
        for (row, sums) in input.chunks(36).zip(sums.chunks(128)) {
            for (weights, sum) in weights.chunks(36).zip(sums) {
                assert!(
                    (sum - 1.0 - dot(row, weights)).abs() <= 0.01 * dot(row, row).sqrt(),
                    "{sum}"
                );
            }
        }
    }
}
