//! Front matter as data. Scalars keep the spelling that was typed, so `1.10` never becomes `1.1`.

use serde_json::Value as Json;

use super::pairs::Pairs;

#[derive(Debug, Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Text(String),
    /// An unquoted scalar that YAML would read as a number or a boolean.
    Bare(String),
    List(Vec<Value>),
    Map(Fields),
}

impl Value {
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Bare(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list. A lone value counts as a list of one.
    pub fn items(&self) -> &[Value] {
        match self {
            Self::Null => &[],
            Self::List(items) => items,
            single => std::slice::from_ref(single),
        }
    }

    pub fn as_map(&self) -> Option<&Fields> {
        match self {
            Self::Map(fields) => Some(fields),
            _ => None,
        }
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Text(text) | Self::Bare(text) => text.trim().is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Map(fields) => fields.0.is_empty(),
        }
    }

    /// Every scalar inside, depth first.
    pub fn scalars(&self) -> Vec<&str> {
        match self {
            Self::Null => Vec::new(),
            Self::Text(text) | Self::Bare(text) => vec![text],
            Self::List(items) => items.iter().flat_map(Self::scalars).collect(),
            Self::Map(fields) => fields
                .iter()
                .flat_map(|(_, value)| value.scalars())
                .collect(),
        }
    }

    /// A text to use as a hash key: it is the same for equal values, and differs for all others.
    pub fn canonical(&self) -> String {
        match self {
            Self::Null => "~".into(),
            Self::Text(text) | Self::Bare(text) => format!("{text:?}"),
            Self::List(items) => format!(
                "[{}]",
                items.iter().map(Self::canonical).collect::<String>()
            ),
            Self::Map(fields) => {
                let pair = |(key, value): (&str, &Self)| format!("{key:?}{}", value.canonical());
                format!(
                    "{{{}}}",
                    fields.sorted().into_iter().map(pair).collect::<String>()
                )
            }
        }
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Text(text) => text.as_str().into(),
            // A number that JSON would spell differently stays text.
            Self::Bare(text) => serde_json::from_str::<Json>(text)
                .ok()
                .filter(|json| serde_json::to_string(json).is_ok_and(|spelled| spelled == *text))
                .unwrap_or_else(|| text.as_str().into()),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(fields) => fields
                .iter()
                .map(|(key, value)| (key, value.to_json()))
                .collect(),
        }
    }

    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::List(items.iter().map(Self::from_json).collect()),
            Json::Object(fields) => {
                Self::Map(fields.iter().fold(Fields::default(), |map, (key, value)| {
                    map.with(key, Self::from_json(value))
                }))
            }
            bare => Self::Bare(bare.to_string()),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            (a, b) => a.as_text().is_some() && a.as_text() == b.as_text(),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bare(flag.to_string())
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// Keys and values in the order of the file. A key is found in any letter case.
#[derive(Debug, Clone, Default)]
pub struct Fields(pub Pairs<Value>);

impl Fields {
    pub fn holds(&self, key: &str) -> bool {
        self.0.position(key).is_some()
    }

    pub fn get(&self, key: impl AsRef<str>) -> &Value {
        let found = self.0.position(key.as_ref());
        found.map_or(&Value::Null, |at| &self.0[at].1)
    }

    /// The value of a key, matched in exactly this letter case.
    pub fn exact(&self, key: &str) -> Option<&Value> {
        let (name, value) = &self.0[self.0.position(key)?];
        (name == key).then_some(value)
    }

    /// A key's value as trimmed text. None unless it is a scalar that is not blank.
    pub fn text(&self, key: impl AsRef<str>) -> Option<&str> {
        self.get(key)
            .as_text()
            .map(str::trim)
            .filter(|text| !text.is_empty())
    }

    /// Sets a key, or removes it if the value is empty.
    pub fn set(&mut self, key: impl AsRef<str>, value: impl Into<Value>) {
        let (key, value) = (key.as_ref(), value.into());
        match (self.0.position(key), value.is_empty()) {
            (Some(at), true) if !self.0[at].1.is_empty() => self.0.remove(at),
            (Some(at), false) => self.0.replace(at, value),
            (None, false) => self.0.push((key.to_owned(), value)),
            (_, true) => {}
        }
    }

    pub fn with(mut self, key: impl AsRef<str>, value: impl Into<Value>) -> Self {
        self.set(key, value);
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> + Clone {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    fn sorted(&self) -> Vec<(&str, &Value)> {
        let mut pairs: Vec<_> = self.iter().collect();
        pairs.sort_by_key(|(key, _)| *key);
        pairs
    }
}

/// The order of the keys is ignored.
impl PartialEq for Fields {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.sorted() == other.sorted()
    }
}
