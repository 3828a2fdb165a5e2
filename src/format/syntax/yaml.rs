//! Reads YAML into a [`Value`]. This is the only file that knows serde_yaml.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, VariantAccess};

use super::pairs::Pairs;
use super::value::{Fields, Value};

/// The deepest nesting of brackets that is parsed. The parser's time grows with the square of the depth.
const MAX_BRACKET_DEPTH: usize = 1000;

pub const ALIAS: &str = "YAML aliases (*name) are not supported; quote the value";

pub struct YamlError {
    /// The line of the error, counted from 1 within the text that was given.
    pub line: usize,
    pub message: String,
}

pub fn parse(text: &str) -> Result<Value, YamlError> {
    refuse_costly(text)?;
    let lost_spelling = Cell::new(false);
    let shape = Shape(&lost_spelling).deserialize(serde_yaml::Deserializer::from_str(text))?;
    if !lost_spelling.get() {
        return Ok(shape);
    }
    // serde_yaml tells a scalar's type or its spelling, never both, so read it again.
    Ok(Spelling(&shape).deserialize(serde_yaml::Deserializer::from_str(text))?)
}

fn refuse_costly(text: &str) -> Result<(), YamlError> {
    let mut depth = 0usize;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_BRACKET_DEPTH {
            let message = format!("brackets nest deeper than the limit of {MAX_BRACKET_DEPTH}");
            return Err(YamlError { line: 1, message });
        }
    }
    if text.contains('&') && text.contains('*') {
        // This finds aliases without expanding them: `@` is legal wherever `*` is, except where `*` would
        // begin an alias.
        let probe = serde_yaml::from_str::<IgnoredAny>(&text.replace('*', "@"));
        if let Some(at) = probe.err().and_then(|error| error.location())
            && text.as_bytes().get(at.index()) == Some(&b'*')
        {
            return Err(YamlError {
                line: at.line(),
                message: ALIAS.into(),
            });
        }
    }
    Ok(())
}

impl From<serde_yaml::Error> for YamlError {
    fn from(error: serde_yaml::Error) -> Self {
        let text = error.to_string();
        let cause = text.split(" at line ").next().unwrap_or_default();
        let message = match cause {
            "unknown anchor" => "a value that starts with * needs quotes",
            "mapping values are not allowed in this context" => "a value with \": \" needs quotes",
            "found unexpected end of stream" => "a quote is never closed",
            other => other,
        };
        Self {
            line: error.location().map_or(1, |at| at.line()),
            message: message.into(),
        }
    }
}

/// The first pass: structure and strings. It notes whether it met any other scalar.
#[derive(Clone, Copy)]
struct Shape<'a>(&'a Cell<bool>);

impl<'de> DeserializeSeed<'de> for Shape<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! bare_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, _: $type) -> Result<Value, E> {
            self.0.set(true);
            Ok(Value::Bare(String::new()))
        }
    )*};
}

impl<'de> de::Visitor<'de> for Shape<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a YAML value")
    }

    bare_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut pairs = Pairs::default();
        while let Some(key) = map.next_key::<String>()? {
            pairs.push((key, map.next_value_seed(self)?));
        }
        Ok(Value::Map(Fields(pairs)))
    }

    /// A `!tag` means nothing to us, so the value under it is read.
    fn visit_enum<A: de::EnumAccess<'de>>(self, tagged: A) -> Result<Value, A::Error> {
        tagged.variant::<IgnoredAny>()?.1.newtype_variant_seed(self)
    }
}

/// The second pass: follows a known shape and takes each bare scalar as it was typed.
struct Spelling<'a>(&'a Value);

impl<'de> DeserializeSeed<'de> for Spelling<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        match self.0 {
            Value::Bare(_) => de::Deserialize::deserialize(deserializer).map(Value::Bare),
            Value::List(_) => deserializer.deserialize_seq(self),
            Value::Map(_) => deserializer.deserialize_map(self),
            known => deserializer
                .deserialize_ignored_any(IgnoredAny)
                .map(|_| known.clone()),
        }
    }
}

impl<'de> de::Visitor<'de> for Spelling<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list or a map")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        for shape in self.0.items() {
            items.extend(seq.next_element_seed(Spelling(shape))?);
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut pairs = Pairs::default();
        for (key, shape) in self.0.as_map().into_iter().flat_map(Fields::iter) {
            map.next_key::<IgnoredAny>()?;
            pairs.push((key.to_owned(), map.next_value_seed(Spelling(shape))?));
        }
        Ok(Value::Map(Fields(pairs)))
    }
}
