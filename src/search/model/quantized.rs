//! Multiplies by weights of one byte, on x86 processors. With AVX-512 VNNI an instruction does four
//! times the work of one on floats, and with AVX2 twice.

#[cfg(target_arch = "x86_64")]
pub use self::x86::Quantized;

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
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::{cast, cast_slice, cast_slice_mut};

    use crate::search::model::math::{ROUNDER, fold, larger, vectorised};

    /// A kernel works on this many tokens and outputs at a time, which fills AVX-512's registers.
    const ROWS: usize = 6;
    const COLUMNS: usize = 64;

    type Products = [[i32; COLUMNS]; ROWS];

    /// The innermost loop of the multiplication. A `Kernel` is only constructed if the processor has its
    /// instructions.
    #[derive(Clone, Copy)]
    pub struct Kernel {
        multiply: unsafe fn(&[i32], &[[i32; COLUMNS]]) -> Products,
        /// The largest quantized weight that the kernel can take.
        most: f32,
    }

    impl Kernel {
        /// The kernels that this processor can run, fastest first.
        pub fn available() -> impl Iterator<Item = Self> {
            let has_vnni =
                is_x86_feature_detected!("avx512vnni") && is_x86_feature_detected!("avx512bw");
            let vnni = has_vnni.then_some(Self {
                multiply: with_vnni,
                most: 127.0,
            });
            // AVX2 adds two products in 16 bits, where 2 × 255 × 64 just fits.
            let avx2 = is_x86_feature_detected!("avx2").then_some(Self {
                multiply: with_avx2,
                most: 64.0,
            });
            vnni.into_iter().chain(avx2)
        }
    }

    pub struct Quantized {
        kernel: Kernel,
        inputs: usize,
        /// The quantized weights, packed four to an `i32`. For each group of `COLUMNS` outputs and each four
        /// inputs, an entry holds the four weights of each output.
        weights: Vec<[i32; COLUMNS]>,
        /// For each output, the size of one quantization step. `sums` holds the sum of its quantized weights.
        steps: Vec<f32>,
        sums: Vec<f32>,
    }

    impl Quantized {
        /// Quantizes `weights`, which has a row for each output. None if the processor has no kernel, or the
        /// sizes do not fit it.
        pub fn of(weights: &[f32], inputs: usize) -> Option<Self> {
            Self::for_kernel(Kernel::available().next()?, weights, inputs)
        }

        pub fn for_kernel(kernel: Kernel, weights: &[f32], inputs: usize) -> Option<Self> {
            if !inputs.is_multiple_of(4) || !(weights.len() / inputs).is_multiple_of(COLUMNS) {
                return None;
            }
            let mut new = Self {
                kernel,
                inputs,
                weights: vec![[0; COLUMNS]; weights.len() / 4 / COLUMNS],
                steps: Vec::new(),
                sums: Vec::new(),
            };
            pack(&mut new, weights);
            Some(new)
        }

        /// Adds the outputs for each row of `input` to that row of `sums`.
        pub fn add_product(&self, sums: &mut [f32], input: &[f32]) {
            multiply(self, sums, input);
        }
    }

    vectorised! {
        fn pack(new: &mut Quantized, weights: &[f32]) {
            let mut words = vec![0i32; new.inputs / 4];
            for (output, row) in weights.chunks(new.inputs).enumerate() {
                let step = fold(row, 1e-20, f32::abs, larger) / new.kernel.most;
                round(cast_slice_mut(&mut words), row, 0.0, step);
                let group = &mut new.weights[output / COLUMNS * words.len()..];
                for (place, word) in group.iter_mut().zip(&words) {
                    place[output % COLUMNS] = *word;
                }
                let rounded = cast_slice::<_, i8>(&words).iter().map(|weight| i32::from(*weight));
                new.steps.push(step);
                new.sums.push(rounded.sum::<i32>() as f32);
            }
        }
    }

    vectorised! {
        fn multiply(by: &Quantized, sums: &mut [f32], input: &[f32]) {
            let (words, outputs, tokens) = (by.inputs / 4, by.steps.len(), input.len() / by.inputs);
            // Each token's values are quantized to bytes that span the range from its least value to its
            // greatest.
            let mut bytes = vec![0i32; tokens.next_multiple_of(ROWS) * words];
            let mut ranges = Vec::with_capacity(tokens);
            for (row, bytes) in input.chunks(by.inputs).zip(bytes.chunks_mut(words)) {
                let least = -fold(row, 0.0, |value| -value, larger);
                // Zero has to fall exactly on a step, which leaves 254 steps for the range instead of 255.
                let step = (fold(row, 1e-20, |value| value, larger) - least) / 254.0;
                let zero = (-least / step).ceil();
                round(cast_slice_mut(bytes), row, zero, step);
                ranges.push((zero, step));
            }
            for (group, weights) in by.weights.chunks(words).enumerate() {
                let columns = group * COLUMNS..(group + 1) * COLUMNS;
                let (steps, weight_sums) = (&by.steps[columns.clone()], &by.sums[columns.clone()]);
                for (block, rows) in bytes.chunks(ROWS * words).enumerate() {
                    // SAFETY: the processor has the kernel's instructions.
                    let products = unsafe { (by.kernel.multiply)(rows, weights) };
                    for (token, products) in (block * ROWS..tokens).zip(&products) {
                        let (zero, step) = ranges[token];
                        let sums = &mut sums[token * outputs..][columns.clone()];
                        for at in 0..COLUMNS {
                            sums[at] += (products[at] as f32 - zero * weight_sums[at]) * steps[at] * step;
                        }
                    }
                }
            }
        }
    }

    /// Quantizes each value to one byte: the lowest byte of `value / step + zero`, rounded to the nearest
    /// whole number.
    #[inline(always)]
    fn round(bytes: &mut [u8], values: &[f32], zero: f32, step: f32) {
        let (factor, offset) = (step.recip(), ROUNDER + zero);
        for (byte, value) in bytes.iter_mut().zip(values) {
            *byte = (value * factor + offset).to_bits() as u8;
        }
    }

    #[target_feature(enable = "avx512bw,avx512vnni")]
    fn with_vnni(rows: &[i32], weights: &[[i32; COLUMNS]]) -> Products {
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

    /// The AVX2 kernel. AVX2 has fewer and narrower registers, so it works on two tokens and half the outputs
    /// at a time.
    #[target_feature(enable = "avx2")]
    fn with_avx2(rows: &[i32], weights: &[[i32; COLUMNS]]) -> Products {
        let (ones, zero) = (_mm256_set1_epi16(1), _mm256_setzero_si256());
        let mut all = [[[zero; 4]; 2]; ROWS];
        for half in 0..2 {
            for (rows, all) in rows.chunks(2 * weights.len()).zip(all.chunks_mut(2)) {
                let (first, second) = rows.split_at(weights.len());
                let mut sums = [[zero; 4]; 2];
                for ((first, second), weights) in first.iter().zip(second).zip(weights) {
                    let weights = cast_slice::<_, [i32; 32]>(weights)[half];
                    let weights: [__m256i; 4] = cast(weights);
                    for (sums, four) in sums.iter_mut().zip([first, second]) {
                        let four = _mm256_set1_epi32(*four);
                        for (sum, weights) in sums.iter_mut().zip(weights) {
                            let pairs = _mm256_maddubs_epi16(four, weights);
                            *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, ones));
                        }
                    }
                }
                [all[0][half], all[1][half]] = sums;
            }
        }
        cast(all)
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::x86::{Kernel, Quantized};
    use crate::search::model::math::dot;

    #[test]
    fn a_product_is_within_the_rounding_of_the_exact_one() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random =
            |count: usize, shift: f32| (0..count).map(|_| rng.f32() - shift).collect::<Vec<_>>();
        // Rows of equal values make every product as large as it can be.
        let weights = [random(126 * 36, 0.4), vec![0.5; 36], vec![-0.5; 36]].concat();
        let input = [
            random(6 * 36, 0.2),
            random(36, -3.0),
            vec![0.0; 36],
            vec![1.0; 36],
        ]
        .concat();
        for kernel in Kernel::available() {
            let mut sums = vec![1.0; 9 * 128];
            Quantized::for_kernel(kernel, &weights, 36)
                .unwrap()
                .add_product(&mut sums, &input);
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
}
