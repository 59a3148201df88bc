//! `google.protobuf.Duration` in JSON.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// It is written as seconds, such as `"1.5s"`.
pub(crate) struct Json(pub prost_types::Duration);

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let duration = String::deserialize(deserializer)?.parse();
        duration.map(Self).map_err(|_| de::Error::custom(r#"expected seconds, such as "1.5s""#))
    }
}
