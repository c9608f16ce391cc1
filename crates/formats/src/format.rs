//! The formats that can be written, and the extensions that can be read.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Glb,
    Gltf,
    Fbx,
    Bvh,
    Vrma,
    Usda,
    Usdz,
}

/// The extensions of the files that are read.
pub const READABLE: [&str; 11] = ["glb", "gltf", "vrm", "vrma", "fbx", "bvh", "usd", "usda", "usdc", "usdz", "npz"];

impl Format {
    pub const ALL: [Self; 7] = [Self::Glb, Self::Gltf, Self::Fbx, Self::Bvh, Self::Vrma, Self::Usda, Self::Usdz];

    pub fn extension(self) -> &'static str {
        ["glb", "gltf", "fbx", "bvh", "vrma", "usda", "usdz"][self as usize]
    }

    /// The format to write for a path. A `.vrm` is a GLB, and a `.usd` may hold text.
    pub fn from_path(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            "vrm" => Some(Self::Glb),
            "usd" => Some(Self::Usda),
            other => Self::ALL.into_iter().find(|format| format.extension() == other),
        }
    }

    pub fn holds_several_clips(self) -> bool {
        self != Self::Bvh
    }

    pub fn holds_meshes(self) -> bool {
        !matches!(self, Self::Bvh | Self::Vrma)
    }
}

/// Whether a path's extension is that of a format that [`read`](crate::read) takes.
pub fn is_readable(path: &Path) -> bool {
    READABLE.contains(&extension(path).as_str())
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
