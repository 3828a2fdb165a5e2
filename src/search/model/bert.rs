//! A BERT encoder on the CPU. Its weights are memory-mapped, so start-up reads only what a text needs.

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use serde::Deserialize;

use super::math::{self, Matrix};
use super::quantized::Quantized;
use crate::error::{AtPath, Error, Result, bail};

#[derive(Deserialize)]
pub struct Config {
    pub hidden_size: usize,
    pub max_position_embeddings: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    intermediate_size: usize,
    layer_norm_eps: Option<f32>,
    model_type: Option<String>,
    hidden_act: Option<String>,
}

/// Where a weight and its bias lie in the file, counted in floats.
type Affine = [Range<usize>; 2];

struct Linear {
    place: Affine,
    /// The weights quantized to one byte, made on first use. None if the processor or the layer's sizes do
    /// not allow that, and in debug builds.
    quantized: OnceLock<Option<Quantized>>,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    attended_norm: Affine,
    up: Linear,
    down: Linear,
    output_norm: Affine,
}

pub struct Bert {
    pub config: Config,
    file: memmap2::Mmap,
    words: Range<usize>,
    positions: Range<usize>,
    segments: Range<usize>,
    input_norm: Affine,
    layers: Vec<Layer>,
    /// The pooler and the classifier, which are the last two layers of a model that scores a pair of texts.
    classifier: Option<(Linear, Linear)>,
}

impl Bert {
    pub fn open(weights: &Path, config: Config) -> Result<Self> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        if config
            .model_type
            .as_deref()
            .is_some_and(|kind| kind != "bert")
            || config
                .hidden_act
                .as_deref()
                .is_some_and(|act| !act.starts_with("gelu"))
        {
            bail!("it is not a BERT model");
        } else if width.checked_rem(config.num_attention_heads) != Some(0)
            || width == 0
            || inner == 0
            || config.max_position_embeddings < 16
        {
            bail!("the sizes in config.json make no sense");
        }
        // SAFETY: the file is our own copy. An install replaces its folder and never writes into
        // it.
        let file = std::fs::File::open(weights)
            .and_then(|file| unsafe { memmap2::Mmap::map(&file) })
            .at(weights)?;
        let (header, tensors) = safetensors::SafeTensors::read_metadata(&file)
            .map_err(|error| Error::new(format!("model.safetensors is damaged: {error}")))?;
        let table = |name: &str, rows: Option<usize>, columns: usize| {
            let found = tensors.info(name).or(tensors.info(&format!("bert.{name}")));
            let Some(info) = found.filter(|info| {
                info.dtype == safetensors::Dtype::F32 && (8 + header + info.data_offsets.0) % 4 == 0
            }) else {
                bail!("model.safetensors has no {name} of aligned 32-bit floats");
            };
            let range =
                (8 + header + info.data_offsets.0) / 4..(8 + header + info.data_offsets.1) / 4;
            if range.is_empty()
                || info.shape.last() != Some(&columns)
                || rows.is_some_and(|rows| rows.checked_mul(columns) != Some(range.len()))
            {
                bail!("{name} does not have the size that config.json gives");
            }
            Ok(range)
        };
        let linear = |name: String, outputs, inputs| {
            let place = [
                table(&format!("{name}.weight"), Some(outputs), inputs)?,
                table(&format!("{name}.bias"), Some(1), outputs)?,
            ];
            Ok::<_, Error>(Linear {
                place,
                quantized: OnceLock::new(),
            })
        };
        let norm = |name: String| {
            Ok::<_, Error>([
                table(&format!("{name}.LayerNorm.weight"), Some(1), width)?,
                table(&format!("{name}.LayerNorm.bias"), Some(1), width)?,
            ])
        };
        let layers = (0..config.num_hidden_layers).map(|number| {
            let part = |name| format!("encoder.layer.{number}.{name}");
            Ok(Layer {
                query: linear(part("attention.self.query"), width, width)?,
                key: linear(part("attention.self.key"), width, width)?,
                value: linear(part("attention.self.value"), width, width)?,
                attended: linear(part("attention.output.dense"), width, width)?,
                attended_norm: norm(part("attention.output"))?,
                up: linear(part("intermediate.dense"), inner, width)?,
                down: linear(part("output.dense"), width, inner)?,
                output_norm: norm(part("output"))?,
            })
        });
        Ok(Self {
            words: table("embeddings.word_embeddings.weight", None, width)?,
            positions: table(
                "embeddings.position_embeddings.weight",
                Some(config.max_position_embeddings),
                width,
            )?,
            segments: table("embeddings.token_type_embeddings.weight", None, width)?,
            input_norm: norm("embeddings".into())?,
            layers: layers.collect::<Result<_>>()?,
            classifier: linear("pooler.dense".into(), width, width)
                .ok()
                .zip(linear("classifier".into(), 1, width).ok()),
            config,
            file,
        })
    }

    pub fn vocabulary_size(&self) -> usize {
        self.words.len() / self.config.hidden_size
    }

    fn floats(&self, range: &Range<usize>) -> &[f32] {
        bytemuck::cast_slice(&self.file[range.start * 4..range.end * 4])
    }

    fn linear(
        &self,
        input: &[f32],
        Linear {
            place: [weight, bias],
            quantized,
        }: &Linear,
    ) -> Vec<f32> {
        let (outputs, inputs) = (bias.len(), weight.len() / bias.len());
        let mut output = self.floats(bias).repeat(input.len() / inputs);
        // Debug builds do not quantize, since our kernel is far slower than the library's when it is not
        // optimised.
        let quantize = || {
            (!cfg!(debug_assertions))
                .then(|| Quantized::of(self.floats(weight), inputs))
                .flatten()
        };
        if let Some(quantized) = quantized.get_or_init(quantize) {
            quantized.add_product(&mut output, input);
            return output;
        }
        math::add_product(
            &mut output,
            outputs,
            Matrix::new(input, inputs),
            Matrix::new(self.floats(weight), inputs).transposed(),
        );
        output
    }

    /// Adds `residual`, and normalises each token's row.
    fn norm(&self, mut rows: Vec<f32>, residual: &[f32], [weight, bias]: &Affine) -> Vec<f32> {
        math::add_and_normalize(
            &mut rows,
            residual,
            self.floats(weight),
            self.floats(bias),
            self.config.layer_norm_eps.unwrap_or(1e-12),
        );
        rows
    }

    fn attend(&self, input: &[f32], layer: &Layer) -> Vec<f32> {
        let width = self.config.hidden_size;
        let (tokens, head) = (input.len() / width, width / self.config.num_attention_heads);
        let [query, key, value] =
            [&layer.query, &layer.key, &layer.value].map(|affine| self.linear(input, affine));
        let mut context = vec![0.0; input.len()];
        for start in (0..width).step_by(head) {
            let [query, key, value] =
                [&query, &key, &value].map(|all| Matrix::new(all, width).columns(start, head));
            let mut attention = vec![0.0; tokens * tokens];
            math::add_product(&mut attention, tokens, query, key.transposed());
            math::softmax(&mut attention, tokens, (head as f32).sqrt().recip());
            math::add_product(
                &mut context[start..],
                width,
                Matrix::new(&attention, tokens),
                value,
            );
        }
        context
    }

    /// A score for how well the second text, which starts at the token index `second`, answers the first.
    /// None for a model without a classifier.
    pub fn classify(&self, tokens: &[u32], second: usize) -> Option<f32> {
        let (pooler, classifier) = self.classifier.as_ref()?;
        let pooled = self.linear(
            &self.encode(tokens, second)[..self.config.hidden_size],
            pooler,
        );
        self.linear(
            &pooled.into_iter().map(f32::tanh).collect::<Vec<_>>(),
            classifier,
        )
        .pop()
    }

    /// Runs the encoder, and returns a row of `hidden_size` floats for each token. The tokens from the index
    /// `second` on belong to a second text.
    pub fn encode(&self, tokens: &[u32], second: usize) -> Vec<f32> {
        let width = self.config.hidden_size;
        let row = |table, number: usize| {
            self.floats(table)
                .chunks(width)
                .nth(number)
                .unwrap_or(&self.floats(table)[..width])
        };
        let input = tokens.iter().enumerate().flat_map(|(at, &token)| {
            let parts = row(&self.words, token as usize)
                .iter()
                .zip(row(&self.segments, usize::from(at >= second)));
            parts.map(|(word, segment)| word + segment)
        });
        let mut rows = self.norm(
            input.collect(),
            self.floats(&self.positions),
            &self.input_norm,
        );
        for layer in &self.layers {
            rows = self.norm(
                self.linear(&self.attend(&rows, layer), &layer.attended),
                &rows,
                &layer.attended_norm,
            );
            let mut wide = self.linear(&rows, &layer.up);
            math::gelu(&mut wide);
            rows = self.norm(self.linear(&wide, &layer.down), &rows, &layer.output_norm);
        }
        rows
    }
}
