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

    // Problems and solutions are read and written as JSON; the calls around them are not.
    let calls = [
        "SolveRequest",
        "SolveResponse",
        "Progress",
        "ExplainRequest",
        "ValuesRequest",
        "SuiteRequest",
        "ReconcileRequest",
    ];
    pbjson_build::Builder::new()
        .register_descriptors(&encoded)?
        .exclude(calls.map(|name| format!(".clew.v1.{name}")))
        .btree_map(["."])
        .emit_fields()
        .build(&[".clew.v1"])?;
    let serde = out_dir.join("clew.v1.serde.rs");
    let code = omitting_empty_fields(fs::read_to_string(&serde)?)?;
    fs::write(&serde, sorting_integer_maps(&code)?)?;
    Ok(())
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
