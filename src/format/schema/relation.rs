//! What an edge says about the two memories that it joins.

use std::fmt;

use super::named::named_enum;

named_enum! {
    /// The relations that a user can give an edge.
    #[non_exhaustive]
    Relation {
        CausedBy = "caused_by", LedTo = "led_to", BlockedBy = "blocked_by",
        Unblocks = "unblocks", ConnectsTo = "connects_to", Contradicts = "contradicts",
        DependsOn = "depends_on", IsExampleOf = "is_example_of", GovernedBy = "governed_by",
        Resolved = "resolved", ResolvedBy = "resolved_by", Supersedes = "supersedes",
        About = "about", PartOf = "part_of", Corrects = "corrects",
    }
}

/// The relation of an edge as it was read.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum EdgeType {
    Known(Relation),
    /// The relation of a plain link in the text. It is never written to a file.
    LinksTo,
    /// A name of the user's own, which is kept.
    Other(String),
}

impl EdgeType {
    /// Reads a relation's name in any spelling: `Caused by` and `caused-by` both give `caused_by`.
    pub fn parse(text: &str) -> Self {
        if let Some(exact) = Relation::named(text) {
            return Self::Known(exact);
        }
        match text.trim().to_lowercase().replace(['-', ' '], "_") {
            name if name == "links_to" => Self::LinksTo,
            name => Relation::named(&name).map_or(Self::Other(name), Self::Known),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Known(relation) => relation.name(),
            Self::LinksTo => "links_to",
            Self::Other(name) => name,
        }
    }

    /// How the edge reads from the memory that it leads to: if X is `caused_by` this one, this one "caused"
    /// X.
    pub fn reversed(&self) -> String {
        use Relation::*;
        let Self::Known(relation) = self else {
            return if *self == Self::LinksTo {
                "linked from".into()
            } else {
                format!("← {}", self.name().replace('_', " "))
            };
        };
        match relation {
            CausedBy => "caused",
            LedTo => "came from",
            BlockedBy => "blocks",
            Unblocks => "unblocked by",
            ConnectsTo => "connected from",
            Contradicts => "contradicted by",
            DependsOn => "needed by",
            IsExampleOf => "has the example",
            GovernedBy => "governs",
            Resolved => "resolved by",
            ResolvedBy => "resolved",
            Supersedes => "superseded by",
            About => "subject of",
            PartOf => "includes",
            Corrects => "corrected by",
        }
        .into()
    }

    pub fn is_known(&self) -> bool {
        matches!(self, Self::Known(_))
    }

    pub fn is_any(&self, relations: &[Relation]) -> bool {
        relations.iter().any(|relation| self == relation)
    }
}

impl From<Relation> for EdgeType {
    fn from(relation: Relation) -> Self {
        Self::Known(relation)
    }
}

impl PartialEq<Relation> for EdgeType {
    fn eq(&self, other: &Relation) -> bool {
        *self == Self::Known(*other)
    }
}

impl fmt::Display for EdgeType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl serde::Serialize for EdgeType {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
