//! Tests of glTF files as people save them, and of the paths and extensions that they name.

use super::*;
use crate::assets::{AssetSource, Files, Reader};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[test]
fn any_encoding_under_any_name_reads_the_same() {
    let mut file = Gltf::triangle();
    file.json["nodes"][0]["name"] = "Tête".into();
    let text = file.text();
    let marked = format!("\u{feff}{text}");
    let forms: [Vec<u8>; 8] = [
        text.replace(": 0,", ": 0.0,").replace("5126", "5.126e3").into(),
        file.glb(),
        [file.glb(), vec![0; 5]].concat(),
        format!("\r\n{}\0\0", text.replace('\n', "\r\n")).into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        text.chars().map(|letter| letter as u8).collect(),
    ];
    for bytes in forms {
        let model = load_files(&[("model.fbx", &bytes)]).unwrap();
        assert_eq!((model.joint("Tête"), model.bounds.max), (Ok(0), Vec3::new(1.0, 1.0, 0.0)));
    }
}

fn with_buffer_at(uri: &str) -> (String, Vec<u8>) {
    let mut file = Gltf::triangle();
    file.json["buffers"][0]["uri"] = uri.into();
    (file.json.to_string(), file.binary)
}

#[test]
fn uris_are_relative_to_the_model_however_they_are_spelled() {
    let cases = [
        ("my%20t%C3%AAte.bin", "art/my tête.bin"),
        ("my tête.bin", "art/my tête.bin"),
        ("50%25.bin", "art/50%.bin"),
        ("a%20b.bin", "art/a%20b.bin"),
        (r"data\a.bin", "art/data/a.bin"),
        (r"C:\Users\ann\a.bin", "art/a.bin"),
        ("file:///C:/Users/ann/a.bin", "art/a.bin"),
    ];
    for (uri, path) in cases {
        let (json, binary) = with_buffer_at(uri);
        let model = load_files(&[("art/model.gltf", json.as_bytes()), (path, &binary)]);
        assert_eq!(model.map(|model| model.bounds.max.x), Ok(1.0), "{uri}");
    }
}

/// Gives one text for every path, and counts every look at it.
struct CountsReads(String, AtomicUsize);

impl AssetSource for CountsReads {
    fn read(&self, _: &Path) -> std::io::Result<Vec<u8>> {
        self.1.fetch_add(1, Relaxed);
        Ok(self.0.clone().into())
    }

    fn list(&self, _: &Path) -> std::io::Result<Vec<std::ffi::OsString>> {
        self.1.fetch_add(1, Relaxed);
        Ok(Vec::new())
    }
}

#[test]
fn a_network_address_never_reaches_the_reader() {
    for uri in ["http://host.invalid/a.bin", r"\\host.invalid\a.bin", "%2F/host.invalid/a", "file://host.invalid/a"] {
        let source = Arc::new(CountsReads(with_buffer_at(uri).0, AtomicUsize::new(0)));
        let model = crate::import::load_model("model.gltf".as_ref(), &mut Reader::new(&Files::new(source.clone())));
        assert!(model.unwrap_err().message().contains("never fetched") && source.1.load(Relaxed) == 1, "{uri}");
    }
}

#[test]
fn what_is_not_a_whole_gltf_file_is_named_with_the_cure() {
    let glb = column().glb();
    let cases: [(&[u8], &str); 11] = [
        (b"", "m: the file is empty"),
        (b"Kaydara FBX Binary  \0\x1a\0\xff", "m: the FBX file is"),
        (b"HIERARCHY\nROOT Hips", "m:2: the file is cut short"),
        (b"version https://git-lfs", "m: this is a Git LFS pointer"),
        (b"v 0 0 0", "m: this is not a glTF, VRM, FBX or BVH file"),
        (b"{}", "m: this is JSON but not glTF"),
        (br#"{"nodes": {}, "asset": {"version": "1.0"}}"#, "m: glTF version 1.0 is not supported"),
        (b"{\"asset\": {},\n\"nodes\": [\n{\"mesh\": \"a\"}]}", "m:3: invalid type: string \"a\""),
        (b"{\n\"asset\": {", "m:2: the file is cut short"),
        (&glb[..100], "m: the file is cut short: it has 100 of its"),
        (&with_buffer_at("a.bin").0.into_bytes(), "m: buffer 0: can't read 'a.bin': no such file"),
    ];
    for (bytes, start) in cases {
        let message = load_files(&[("m", bytes)]).unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn extensions_that_are_not_read_are_named() {
    let mut file = Gltf::triangle();
    file.json["extensionsUsed"] =
        json!(["KHR_materials_unlit", "KHR_xmp_json_ld", "KHR_materials_sheen", "ACME_cloth"]);
    file.json["extensionsRequired"] = json!(["KHR_materials_sheen", "VRMC_node_constraint"]);
    let warnings = file.load().unwrap().warnings;
    assert!(matches!(&warnings[..], [only] if only.ends_with(": ACME_cloth, KHR_materials_sheen")), "{warnings:?}");
}
