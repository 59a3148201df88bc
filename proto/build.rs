//! Compiles the schema with protox, so that nobody has to install `protoc`.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

/// Models that do not use these keep the JSON that the first release wrote, and can read.
const PRINTED_ONLY_IF_SET: [(&str, &str); 5] = [
    ("Variable", "values"),
    ("Variable", "each"),
    ("Rule", "each"),
    ("Rule", "penalty"),
    ("ModelSolution", "broken_rules"),
];

/// The messages around problems and answers. Their JSON leaves out the fields that are not set.
const ENVELOPES: [&str; 13] = [
    "SolveRequest",
    "SolveResponse",
    "PackedSolution",
    "Legend",
    "Progress",
    "SplitRequest",
    "ExplainRequest",
    "ValuesRequest",
    "SuiteRequest",
    "SuiteResponse",
    "ReconcileRequest",
    "TraceRequest",
    "TraceResponse",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=clew");
    let descriptors = protox::compile(["clew/v1/solver.proto"], ["."])?;
    let encoded = descriptors.encode_to_vec();
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out_dir.join("descriptors.bin"), &encoded)?;

    // Sorted maps keep the output the same from run to run.
    tonic_prost_build::configure()
        .btree_map(".")
        .compile_well_known_types(true)
        .extern_path(".google.protobuf", "::prost_types")
        .extern_path(".google.protobuf.Struct", "crate::Struct")
        .compile_fds(descriptors)?;

    let mut json = pbjson_build::Builder::new();
    json.register_descriptors(&encoded)?.btree_map(["."]);
    let serde = out_dir.join("clew.v1.serde.rs");
    let envelopes = ENVELOPES.map(|name| format!(".clew.v1.{name}"));
    json.build(&envelopes)?;
    let of_envelopes = with_durations(&fs::read_to_string(&serde)?);
    json.exclude(envelopes).emit_fields().build(&[".clew.v1"])?;
    let of_contents = sorting_integer_maps(&omitting_empty_fields(fs::read_to_string(&serde)?)?)?;
    fs::write(&serde, of_envelopes + &of_contents)?;
    Ok(())
}

/// prost's `Duration` has no JSON form, so these fields go through a wrapper. If the code is not as
/// expected, it does not compile.
fn with_durations(code: &str) -> String {
    let fields = [("time_limit", "timeLimit"), ("elapsed", "elapsed")];
    fields.iter().fold(code.into(), |code: String, (field, key)| {
        let read = "map_.next_value::<Option<crate::duration::Json>>()?.map(|json| json.0)";
        code.replace(&format!("{field}__ = map_.next_value()?"), &format!("{field}__ = {read}"))
            .replace(
                &format!("(\"{key}\", v)"),
                &format!("(\"{key}\", &crate::duration::Json(*v))"),
            )
    })
}

/// To write 64-bit integers as strings, pbjson copies their map into one that has no order.
fn sorting_integer_maps(code: &str) -> Result<String, &'static str> {
    let sorted = code.replace("HashMap<_, _> = self.", "BTreeMap<_, _> = self.");
    if sorted == code { Err("pbjson no longer copies a map as expected") } else { Ok(sorted) }
}

/// pbjson prints every field or none that is empty, and cannot be told field by field.
fn omitting_empty_fields(mut code: String) -> Result<String, String> {
    for (message, field) in PRINTED_ONLY_IF_SET {
        let guard = || {
            let start = code.find(&format!("impl serde::Serialize for {message} "))?;
            let written = start + code[start..].find(&format!("&self.{field})"))?;
            code[..written].rfind("if true")
        };
        let at = guard().ok_or(format!("pbjson no longer writes {message}.{field} as expected"))?;
        code.replace_range(at..at + "if true".len(), &format!("if !self.{field}.is_empty()"));
    }
    Ok(code)
}
