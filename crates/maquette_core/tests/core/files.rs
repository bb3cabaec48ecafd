//! Files as people save them, and as Maquette writes them.

use std::fs;

use maquette_core::files::{self, Existing};

use crate::{codes, library, load, memory};

const TEXT: &str =
    "// a level\r\n{ \"maquette\": 1, /* é */ \"name\": \"Zürich // ♥\", \"entities\": { \"a\": {}, }, } // end";

#[test]
fn every_encoding_with_a_mark_reads_alike() {
    let marked = format!("\u{feff}{TEXT}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    for bytes in [TEXT.into(), marked.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        let scene = library(memory(&[]).with("main.scene.json", bytes)).load("main.scene.json").unwrap().scene;
        assert_eq!((scene.name(0), scene.entity_count()), ("Zürich // ♥", 2));
    }
}

#[test]
fn other_encodings_are_named_as_the_cause() {
    let unmarked: Vec<u8> = "{ \"maquette\": 1 }".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [b"{ \"maquette\": 1, \"name\": \"Z\xfcrich\" }".to_vec(), unmarked] {
        let report = load(memory(&[]).with("main.scene.json", bytes));
        assert_eq!(
            (codes(&report), report.diagnostics()[0].hint.as_deref()),
            (vec!["syntax"], Some("save it as UTF-8"))
        );
    }
}

#[test]
fn several_files_are_written_all_or_none() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    files::write(path("deep/old"), "old").unwrap();
    let refused = files::write_all([(path("new"), "new"), (path("deep/old"), "changed")], Existing::Refuse);
    assert_eq!(codes(&refused.unwrap_err()), ["exists"]);
    let failed =
        files::write_all([(path("deep/old"), "changed"), (path("deep/old/below a file"), "")], Existing::Replace);
    assert_eq!(codes(&failed.unwrap_err()), ["io"]);
    assert_eq!(fs::read_to_string(path("deep/old")).unwrap(), "old");
    assert_eq!((fs::read_dir(folder.path()).unwrap().count(), fs::read_dir(path("deep")).unwrap().count()), (1, 1));
}

#[test]
fn a_comment_that_readers_would_end_in_different_places_is_refused() {
    let read = |text: &str| maquette_core::document::Document::read(text.as_bytes(), "a").map(|it| it.bytes());
    for unclear in ["/*/{}", r#"{ /*/ "name": "a", /*/ }"#, "{ \"name\": \"é\t\" /*/ }"] {
        assert_eq!(codes(&read(unclear).unwrap_err()), ["syntax"], "{unclear}");
    }
    let clear = r#"{ "name": "a/*/b" /* /*/ } // /*/"#;
    assert_eq!(read(clear).unwrap(), clear.as_bytes());
}
