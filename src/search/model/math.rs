//! The arithmetic of an encoder.

/// A view of floats as a table.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    values: &'a [f32],
    /// Rows, then columns.
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a> Matrix<'a> {
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self {
            values,
            shape: [values.len() / columns, columns],
            strides: [columns, 1],
        }
    }

    pub fn transposed(self) -> Self {
        Self {
            shape: [self.shape[1], self.shape[0]],
            strides: [self.strides[1], self.strides[0]],
            ..self
        }
    }

    pub fn columns(self, first: usize, count: usize) -> Self {
        Self {
            values: &self.values[first * self.strides[1]..],
            shape: [self.shape[0], count],
            ..self
        }
    }
}

fn fits(length: usize, shape: [usize; 2], strides: [usize; 2]) -> bool {
    !shape.contains(&0) && (shape[0] - 1) * strides[0] + (shape[1] - 1) * strides[1] < length
}

/// Adds `a` times `b` to `sum`, whose rows are `stride` apart.
pub fn add_product(sum: &mut [f32], stride: usize, a: Matrix, b: Matrix) {
    let ([rows, inner], columns) = (a.shape, b.shape[1]);
    assert!(
        inner == b.shape[0] && columns <= stride && fits(sum.len(), [rows, columns], [stride, 1])
    );
    assert!(
        [a, b]
            .iter()
            .all(|matrix| fits(matrix.values.len(), matrix.shape, matrix.strides))
    );
    let ([a_row, a_column], [b_row, b_column]) = (
        a.strides.map(|stride| stride as isize),
        b.strides.map(|stride| stride as isize),
    );
    // SAFETY: the assertions keep each index within its slice, and the rows of `sum` apart.
    unsafe {
        matrixmultiply::sgemm(
            rows,
            inner,
            columns,
            1.0,
            a.values.as_ptr(),
            a_row,
            a_column,
            b.values.as_ptr(),
            b_row,
            b_column,
            1.0,
            sum.as_mut_ptr(),
            stride as isize,
            1,
        );
    }
}

/// Defines a function that is compiled for wider vectors too, and picks a version when it runs.
macro_rules! vectorised {
    ($(#[$doc:meta])* $visibility:vis fn $name:ident($($arg:ident: $type:ty),* $(,)?) $body:block) => {
        $(#[$doc])*
        $visibility fn $name($($arg: $type),*) {
            #[inline(always)]
            fn plain($($arg: $type),*) $body
            #[cfg(target_arch = "x86_64")]
            {
                #[target_feature(enable = "avx512f")]
                fn widest($($arg: $type),*) {
                    plain($($arg),*)
                }
                #[target_feature(enable = "avx2")]
                fn wide($($arg: $type),*) {
                    plain($($arg),*)
                }
                // SAFETY: each version is called only if the processor has its instructions.
                if is_x86_feature_detected!("avx512f") {
                    return unsafe { widest($($arg),*) };
                } else if is_x86_feature_detected!("avx2") {
                    return unsafe { wide($($arg),*) };
                }
            }
            plain($($arg),*)
        }
    };
}
#[cfg(target_arch = "x86_64")]
pub(super) use vectorised;

/// Maps and folds floats in 16 separate lanes, so that the loop vectorises. The compiler is not allowed to
/// reorder float operations to do that itself.
#[inline(always)]
pub fn fold(
    values: &[f32],
    start: f32,
    map: impl Fn(f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    let ((chunks, rest), mut lanes) = (values.as_chunks::<16>(), [start; 16]);
    for chunk in chunks {
        for at in 0..16 {
            lanes[at] = join(lanes[at], map(chunk[at]));
        }
    }
    rest.iter()
        .map(|value| map(*value))
        .chain(lanes)
        .fold(start, &join)
}

/// The larger of two floats. Unlike `f32::max`, it compiles to one instruction.
#[inline(always)]
pub fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

vectorised! {
    /// Adds `residual`, and gives each row a mean of 0 and a variance of 1 before `weight` and `bias`.
    pub fn add_and_normalize(rows: &mut [f32], residual: &[f32], weight: &[f32], bias: &[f32], epsilon: f32) {
        for (value, more) in rows.iter_mut().zip(residual) {
            *value += more;
        }
        for row in rows.chunks_mut(weight.len()) {
            let mean = fold(row, 0.0, |value| value, |a, b| a + b) / row.len() as f32;
            let squares = fold(row, 0.0, |value| (value - mean) * (value - mean), |a, b| a + b);
            let scale = (squares / row.len() as f32 + epsilon).sqrt().recip();
            for ((value, weight), bias) in row.iter_mut().zip(weight).zip(bias) {
                *value = (*value - mean) * scale * weight + bias;
            }
        }
    }
}

vectorised! {
    pub fn softmax(rows: &mut [f32], width: usize, scale: f32) {
        for row in rows.chunks_mut(width) {
            let most = fold(row, f32::MIN, |value| value, larger);
            for value in row.iter_mut() {
                *value = exp((*value - most) * scale);
            }
            let share = fold(row, 0.0, |value| value, |a, b| a + b).recip();
            for value in row {
                *value *= share;
            }
        }
    }
}

vectorised! {
    pub fn gelu(values: &mut [f32]) {
        for value in values {
            *value = gelu_of(*value);
        }
    }
}

/// A constant for fast rounding: adding it to a small float leaves the nearest whole number in the sum's
/// lowest bits.
pub const ROUNDER: f32 = 12_582_912.0;

/// The exponential of a value of at most 0. It is computed as a power of 2 times a short Taylor series, so
/// that loops over it vectorise.
#[inline(always)]
fn exp(value: f32) -> f32 {
    let power = larger(value, -80.0) * std::f32::consts::LOG2_E;
    let rounded = power + ROUNDER;
    let x = (power - (rounded - ROUNDER)) * std::f32::consts::LN_2;
    let series =
        1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0)))));
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

/// The GELU activation of a value. The approximation of the error function is from Abramowitz and Stegun,
/// 7.1.28. It needs no `exp`, so loops over it vectorise.
#[inline(always)]
fn gelu_of(value: f32) -> f32 {
    const COEFFICIENTS: [f32; 7] = [
        4.30638e-5,
        2.765672e-4,
        1.520143e-4,
        9.270527e-3,
        4.228201e-2,
        7.052308e-2,
        1.0,
    ];
    let x = value.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let base = COEFFICIENTS
        .iter()
        .fold(0.0, |sum, coefficient| sum * x + coefficient);
    let erf = 1.0 - (0..4).fold(base, |power: f32, _| power * power).recip();
    0.5 * value * (1.0 + erf.copysign(value))
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gelu_is_the_value_times_the_normal_distribution() {
        for (value, probability) in [
            (-2.0, 0.022750),
            (0.5, 0.691462),
            (1.0, 0.841345),
            (30.0, 1.0),
        ] {
            assert!(
                (gelu_of(value) - value * probability).abs() < 1e-5,
                "{value}"
            );
        }
    }

    #[test]
    fn softmax_gives_each_row_its_shares_of_the_exponentials() {
        let row: Vec<_> = (0..37)
            .map(|at| (at * at % 23) as f32 - 200.0 * (at % 2) as f32)
            .collect();
        let (mut rows, sum) = (
            row.repeat(2),
            row.iter().map(|value| (value / 2.0).exp()).sum::<f32>(),
        );
        softmax(&mut rows, row.len(), 0.5);
        for (share, value) in rows.iter().zip(row.iter().cycle()) {
            assert!((share - (value / 2.0).exp() / sum).abs() < 1e-5, "{value}");
        }
    }

    #[test]
    fn a_product_follows_the_strides() {
        let (table, mut sum) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [1.0; 4]);
        let right = Matrix::new(&table, 3).columns(1, 2);
        add_product(&mut sum, 2, right, right.transposed());
        assert_eq!(sum, [14.0, 29.0, 29.0, 62.0]);
    }
}
