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

pub fn layer_norm(row: &mut [f32], weight: &[f32], bias: &[f32], epsilon: f32) {
    let mean = row.iter().sum::<f32>() / row.len() as f32;
    let variance = row.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / row.len() as f32;
    let scale = (variance + epsilon).sqrt().recip();
    for ((value, weight), bias) in row.iter_mut().zip(weight).zip(bias) {
        *value = (*value - mean) * scale * weight + bias;
    }
}

pub fn softmax(row: &mut [f32], scale: f32) {
    let most = row.iter().copied().fold(f32::MIN, f32::max);
    row.iter_mut()
        .for_each(|value| *value = ((*value - most) * scale).exp());
    let share = row.iter().sum::<f32>().recip();
    row.iter_mut().for_each(|value| *value *= share);
}

/// The error function is from Abramowitz and Stegun, 7.1.28. It needs no `exp`, so loops over it
/// vectorise.
pub fn gelu(value: f32) -> f32 {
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
            assert!((gelu(value) - value * probability).abs() < 1e-5, "{value}");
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
