//! The numbers of a problem file, rewritten in the forms that the schema's generated code reads.

use std::ops::RangeInclusive;

use anyhow::Result;
use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorSet};
use serde_json::Value;

/// Turns a number into its text where the schema wants a string, as it does for decimals, and into
/// plain digits where it wants an integer. It also drops nulls, which protobuf JSON takes as unset.
pub fn normalize(problem: &mut Value) -> Result<()> {
    let schema = FileDescriptorSet::decode(solver_proto::DESCRIPTORS)?;
    normalize_message(problem, ".clew.v1.Problem", &schema).map_err(|Fault { path, cause }| {
        Fault { path: path.trim_start_matches('.').into(), cause }.into()
    })
}

/// What is wrong with one field of a problem file.
#[derive(Debug, thiserror::Error)]
#[error("{path}: {cause}")]
pub struct Fault {
    pub path: String,
    pub cause: String,
}

impl Fault {
    fn within(self, step: String) -> Self {
        Self { path: step + &self.path, ..self }
    }
}

/// What has the wrong shape is passed over, and left for the generated code to refuse.
fn normalize_message(
    value: &mut Value,
    type_name: &str,
    schema: &FileDescriptorSet,
) -> Result<(), Fault> {
    let Some(fields) = value.as_object_mut() else { return Ok(()) };
    let Some(message) = find_message(type_name, schema) else { return Ok(()) };
    fields.retain(|_, value| !value.is_null());
    for (key, value) in fields {
        if let Some(field) = find_field(key, message) {
            normalize_field(value, field, schema)
                .map_err(|fault| fault.within(format!(".{key}")))?;
        }
    }
    Ok(())
}

fn normalize_field(
    value: &mut Value,
    field: &FieldDescriptorProto,
    schema: &FileDescriptorSet,
) -> Result<(), Fault> {
    match value {
        Value::Array(elements) if field.label() == Label::Repeated => {
            elements.iter_mut().enumerate().try_for_each(|(index, element)| {
                normalize_element(element, field, schema)
                    .map_err(|fault| fault.within(format!("[{index}]")))
            })
        }
        value => normalize_element(value, field, schema),
    }
}

fn normalize_element(
    value: &mut Value,
    field: &FieldDescriptorProto,
    schema: &FileDescriptorSet,
) -> Result<(), Fault> {
    match (field.r#type(), &value) {
        (Type::Message, _) => normalize_message(value, field.type_name(), schema)?,
        (Type::String, Value::Number(number)) => *value = spell_out(number.as_str()).into(),
        (kind, _) => {
            if let Some(range) = integer_range(kind) {
                *value = integer(value, range)?.to_string().into();
            }
        }
    }
    Ok(())
}

fn integer_range(kind: Type) -> Option<RangeInclusive<i128>> {
    match kind {
        Type::Uint32 | Type::Fixed32 => Some(0..=u32::MAX.into()),
        Type::Uint64 | Type::Fixed64 => Some(0..=u64::MAX.into()),
        Type::Int32 | Type::Sint32 | Type::Sfixed32 => Some(i32::MIN.into()..=i32::MAX.into()),
        Type::Int64 | Type::Sint64 | Type::Sfixed64 => Some(i64::MIN.into()..=i64::MAX.into()),
        _ => None,
    }
}

/// Protobuf JSON allows an integer to be quoted, and to be written as `8.0` or `8e0`.
fn integer(value: &Value, range: RangeInclusive<i128>) -> Result<i128, Fault> {
    const LONGEST_SHOWN: usize = 40;
    let text = value.as_str().or_else(|| Some(value.as_number()?.as_str()));
    text.and_then(whole_number).filter(|number| range.contains(number)).ok_or_else(|| {
        let mut shown = value.to_string();
        if let Some((end, _)) = shown.char_indices().nth(LONGEST_SHOWN) {
            shown.replace_range(end.., "...");
        }
        let cause =
            format!("{shown} is not a whole number from {} to {}", range.start(), range.end());
        Fault { path: String::new(), cause }
    })
}

/// The integer that a decimal text stands for, if it is one. This works on the digits, since
/// a float or a `Decimal` would round a long fraction away.
fn whole_number(text: &str) -> Option<i128> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exponent: i32 = exponent.parse().ok()?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    if digits.parse() == Ok(0) {
        return Some(0);
    }
    let significant = digits.trim_end_matches('0');
    let zeros = i64::from(exponent) + whole.len() as i64 - significant.len() as i64;
    significant.parse::<i128>().ok()?.checked_mul(10i128.checked_pow(zeros.try_into().ok()?)?)
}

/// A number's text without an exponent, which decimals do not have.
fn spell_out(number: &str) -> String {
    rust_decimal::Decimal::from_scientific(number)
        .map_or_else(|_| number.to_owned(), |it| it.to_string())
}

fn find_message<'a>(type_name: &str, schema: &'a FileDescriptorSet) -> Option<&'a DescriptorProto> {
    let mut names = type_name.strip_prefix(".clew.v1.")?.split('.');
    let outer = names.next()?;
    let mut messages = schema.file.iter().flat_map(|file| &file.message_type);
    let outer = messages.find(|message| message.name() == outer)?;
    names.try_fold(outer, |outer, name| outer.nested_type.iter().find(|inner| inner.name() == name))
}

/// In a map, every key leads to the field that describes the values.
fn find_field<'a>(key: &str, message: &'a DescriptorProto) -> Option<&'a FieldDescriptorProto> {
    if message.options.as_ref().is_some_and(|options| options.map_entry()) {
        return message.field.last();
    }
    message.field.iter().find(|field| key == field.name() || key == field.json_name())
}
