//! The header in the repository is the one that the source gives.

use std::path::Path;

#[test]
fn the_header_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs")).generate().unwrap();
    let mut header = Vec::new();
    bindings.write(&mut header);
    let path = folder.join("include/moonrig.h");
    if std::env::var_os("MOONRIG_WRITE_REFERENCE").is_some() {
        std::fs::write(&path, &header).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap().lines().eq(String::from_utf8(header).unwrap().lines());
    assert!(is_current, "run `MOONRIG_WRITE_REFERENCE=1 cargo test --test header`");
}
