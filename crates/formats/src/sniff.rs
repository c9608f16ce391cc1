//! Tells what a file is from its first bytes; the extension only settles what they leave open.

use std::path::Path;

use crate::error::Fallible;
use crate::format::extension;

/// How much of a file [`kind`] looks at.
pub const HEAD: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Gltf,
    Bvh,
    Fbx,
    Usd,
    Smpl,
}

const VIDEOS: [&str; 9] = ["mp4", "m4v", "mov", "avi", "mkv", "webm", "wmv", "mpg", "mpeg"];

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)
}

pub fn refuse_lfs_pointer(bytes: &[u8]) -> Fallible<()> {
    if without_bom(bytes).starts_with(b"version https://git-lfs") {
        return Err("this is a Git LFS pointer, not the file itself; fetch it with `git lfs pull`".into());
    }
    Ok(())
}

pub fn kind(path: &Path, head: &[u8]) -> Fallible<Kind> {
    refuse_lfs_pointer(head)?;
    let text = without_bom(head).trim_ascii_start();
    let starts = |word: &[u8]| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    let at = |offset: usize, word: &[u8]| head.get(offset..offset + word.len()) == Some(word);
    let extension = extension(path);
    match extension.as_str() {
        _ if at(0, b"glTF") => Ok(Kind::Gltf),
        _ if starts(b"HIERARCHY") => Ok(Kind::Bvh),
        _ if at(0, b"Kaydara FBX Binary") || starts(b"; FBX") => Ok(Kind::Fbx),
        _ if at(0, b"PXR-USDC") || starts(b"#usda") => Ok(Kind::Usd),
        _ if VIDEOS.contains(&extension.as_str()) || at(4, b"ftyp") || at(8, b"AVI ") || at(0, b"\x1a\x45\xdf\xa3") => {
            Err("this is a video, which has no rig to retarget; track it with a motion capture tool \
                 and export FBX, BVH or glTF"
                .into())
        }
        _ if head.is_empty() => Err("the file is empty; export or copy it again".into()),
        _ if at(0, b"\xff\xfe") || at(0, b"\xfe\xff") => Err("the file is UTF-16 text; save it as UTF-8".into()),
        "gltf" | "glb" | "vrm" | "vrma" if starts(b"{") => Ok(Kind::Gltf),
        "usdz" | "usd" if at(0, b"PK") => Ok(Kind::Usd),
        "npz" if at(0, b"PK") => Ok(Kind::Smpl),
        "pkl" | "pickle" | "npy" | "pt" => {
            Err("rigcast never opens a pickle, which can run code; save SMPL motion with \
             `numpy.savez`, as the arrays `poses`, `trans` and `mocap_framerate`"
                .into())
        }
        "gltf" => Ok(Kind::Gltf),
        "bvh" => Ok(Kind::Bvh),
        "fbx" => Ok(Kind::Fbx),
        _ if crate::is_readable(path) => {
            Err(format!("the file does not start as a .{extension} file does; it is damaged or of another format"))
        }
        _ => {
            Err("this is no format that rigcast reads; export it as glTF, GLB, VRM, VRMA, FBX, BVH, USD or SMPL (npz)"
                .into())
        }
    }
}

/// The media type of an image file.
pub fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        [0xab, b'K', b'T', b'X', ..] => Some("image/ktx2"),
        [_, _, _, _, b'f', b't', b'y', b'p', b'a', b'v', b'i', b'f', ..] => Some("image/avif"),
        [b'D', b'D', b'S', b' ', ..] => Some("image/vnd-ms.dds"),
        _ => None,
    }
}

/// TGA has no mark of its own, so it goes by its name and by a header that makes sense.
pub fn tga_type(name: &str, bytes: &[u8]) -> Option<&'static str> {
    let is_header =
        matches!(bytes, [_, 0 | 1, 1..=3 | 9..=11, _, _, _, _, _, _, _, _, _, _, _, _, _, 8 | 15 | 16 | 24 | 32, ..]);
    (is_header && extension(name.as_ref()) == "tga").then_some("image/x-tga")
}
