//! Nothing is lost, leaked or stale, whatever goes wrong around a build.

mod absence;
mod bounds;
mod freshness;
#[cfg(unix)]
mod links;
mod ownership;
mod writes;

use crate::harness::{Run, Sandbox};
use crate::project::{RULE, project_with};

/// A workspace in the folder `name` of `outer`, with `lines` in its manifest and each `from` of its rule replaced.
fn workspace_in(outer: &Sandbox, name: &str, lines: &str, replacements: &[(&str, &str)]) {
    let inner = project_with("");
    inner.append("rigcast.toml", lines);
    replacements.iter().for_each(|(from, to)| inner.edit(RULE, from, to));
    outer.copy_in(inner.root(), name);
}

impl Sandbox {
    fn set_read_only(&self, file: &str, is_read_only: bool) {
        let mut permissions = self.path(file).metadata().unwrap().permissions();
        permissions.set_readonly(is_read_only);
        std::fs::set_permissions(self.path(file), permissions).unwrap();
    }

    /// Gives the slim character a texture in a file of its own.
    fn add_texture(&self, name: &str) {
        let glb = self.bytes("assets/characters/slim.glb");
        let (json, rest) = glb[20..].split_at(u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize);
        let mut json: serde_json::Value = serde_json::from_slice(json).unwrap();
        (json["buffers"][0]["uri"], json["images"]) = ("slim.bin".into(), serde_json::json!([{ "uri": name }]));
        self.write("assets/characters/slim.gltf", json.to_string());
        self.write("assets/characters/slim.bin", &rest[8..]);
        self.write(&format!("assets/characters/{name}"), [&b"\x89PNG\r\n\x1a\n"[..], &[7; 2000], b"IEND"].concat());
        self.edit("rigs/slim.toml", "slim.glb", "slim.gltf");
    }
}

impl Run {
    fn orphans(&self) -> Vec<String> {
        serde_json::from_value(self.json()["orphans"].clone()).unwrap()
    }
}
