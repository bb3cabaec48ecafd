//! A value of another engine's, whose type is not known yet.

use serde_json::Value;

/// What a reference leads to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Target {
    /// The entity at this address.
    Entity(String),
    Asset(Link),
    /// Something with this name inside of an asset.
    Part(Link, String),
    /// What is not among the files, as the source spells it.
    Missing(String),
    /// The engine's word for no entity.
    Nothing,
}

/// An asset's reference in the project, and its usage as a types file spells it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Link {
    pub reference: String,
    pub usage: &'static str,
}

impl Link {
    pub fn lazy(reference: &str) -> Self {
        Self { reference: reference.into(), usage: "lazy" }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Datum {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(String),
    /// A value from a file that does not quote text. It is a number if all values in its place are, and else this text.
    Untyped(String),
    Variant(String, Box<Datum>),
    List(Vec<Datum>),
    Map(Vec<(String, Datum)>),
    /// A reference if all in its place are, and else the other value.
    Reference(Target, Box<Datum>),
}

impl Datum {
    /// Converts JSON. `special` may replace any value, and is given the name of the field that the value is in.
    pub fn of_json(value: &Value, field: &str, special: &dyn Fn(&str, &Value) -> Option<Self>) -> Self {
        special(field, value).unwrap_or_else(|| match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Number(number) => {
                number.as_i128().map_or_else(|| Self::Float(number.as_f64().unwrap_or_default()), Self::Integer)
            }
            Value::String(text) => Self::Text(text.clone()),
            Value::Array(items) => Self::List(items.iter().map(|item| Self::of_json(item, field, special)).collect()),
            Value::Object(members) => {
                Self::Map(members.iter().map(|(name, it)| (name.clone(), Self::of_json(it, name, special))).collect())
            }
        })
    }

    /// A reference that is this text where it cannot be one.
    pub fn reference(target: Target, text: &str) -> Self {
        Self::Reference(target, Box::new(Self::Text(text.into())))
    }

    /// The number that untyped text is, if nothing is lost by taking it for one, as would be of `007` or `1.10`.
    pub fn number(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        if matches!(unsigned, "Infinity" | "NaN") {
            return text.parse().ok().map(Self::Float);
        }
        let (digits, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "+0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "1"));
        let is_plain = [whole, fraction].iter().all(|part| part.bytes().all(|digit| digit.is_ascii_digit()))
            && (whole == "0" || !whole.starts_with('0'))
            && !fraction.is_empty()
            && !fraction.ends_with('0')
            && exponent.starts_with(['+', '-']);
        if !is_plain {
            return None;
        }
        if unsigned != whole {
            return text.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::Float);
        }
        text.parse::<i64>().map(i128::from).or(text.parse::<u64>().map(i128::from)).ok().map(Self::Integer)
    }

    /// The value as JSON, for a field of the type `any`.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Integer(whole) => serde_json::Number::from_i128(*whole).into(),
            Self::Float(float) if float.is_finite() => (*float).into(),
            Self::Float(float) => float.to_string().into(),
            Self::Text(text) => text.as_str().into(),
            Self::Untyped(text) => Self::number(text).map_or_else(|| text.as_str().into(), |number| number.to_json()),
            Self::Variant(name, content) => [(name, content.to_json())].into_iter().collect(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(members) => members.iter().map(|(name, member)| (name, member.to_json())).collect(),
            Self::Reference(_, otherwise) => otherwise.to_json(),
        }
    }
}
