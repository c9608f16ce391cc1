//! The rules that every write and removal keeps.

use std::fs;
use std::path::{Path, PathBuf};

use rigcast_files::{Error, Inputs, Writer, remove_leftovers};
use tempfile::TempDir;

fn folder_with(name: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    Writer::without_inputs().write(&path, b"old").unwrap();
    (folder, path)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

#[test]
fn an_input_stays_under_every_spelling() {
    let (folder, input) = folder_with("clips/walk.glb");
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut names = vec![input.clone(), folder.path().join("clips/../clips/./walk.glb"), folder.path().join("hard")];
    fs::hard_link(&input, &names[2]).unwrap();
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("clips", folder.path().join("linked")).unwrap();
        std::os::unix::fs::symlink(&input, folder.path().join("link.glb")).unwrap();
        names.extend(["linked/walk.glb", "link.glb"].map(|name| folder.path().join(name)));
    }
    for (read_as, written_as) in names.iter().flat_map(|one| names.iter().map(move |other| (one, other))) {
        let inputs = Inputs::new([read_as]);
        for writer in [Writer::protecting(&inputs), Writer::protecting(&inputs).named_by_user()] {
            assert!(matches!(writer.write(written_as, b"new"), Err(Error::Input)), "{read_as:?} {written_as:?}");
            assert!(matches!(writer.remove(written_as), Err(Error::Input)));
        }
    }
    assert_eq!(read(&input), "old");
}

#[test]
fn a_copy_of_an_input_is_no_input() {
    let (folder, input) = folder_with("walk.glb");
    let copy = folder.path().join("copy.glb");
    fs::copy(&input, &copy).unwrap();
    let modified = input.metadata().unwrap().modified().unwrap();
    fs::File::options().write(true).open(&copy).unwrap().set_modified(modified).unwrap();
    Writer::protecting(&Inputs::new([&input])).write(&copy, b"new").unwrap();
    assert_eq!([read(&input), read(&copy)], ["old", "new"]);
}

#[test]
fn a_read_only_file_is_left_alone() {
    let (_folder, path) = folder_with("rig.toml");
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    let writer = Writer::without_inputs();
    for refused in [writer.write(&path, b"new"), writer.append(&path, b"new"), writer.remove(&path)] {
        assert!(refused.unwrap_err().help().unwrap().contains("check it out"));
    }
    writer.write(&path, b"old").unwrap();
    assert!(read(&path) == "old" && path.metadata().unwrap().permissions().readonly());
}

#[test]
fn a_file_that_has_changed_since_it_was_read_is_left_alone() {
    let (folder, path) = folder_with("rig.toml");
    let write = |expected| Writer::without_inputs().if_unchanged(expected).write(&path, b"new");
    assert!(matches!([write(Some(b"older")), write(None)], [Err(Error::Changed), Err(Error::Changed)]));
    write(Some(b"old")).unwrap();
    assert_eq!((read(&path).as_str(), fs::read_dir(folder.path()).unwrap().count()), ("new", 1));
}

#[test]
fn only_the_leftovers_of_the_named_files_are_removed() {
    let (folder, path) = folder_with("walk.glb");
    let leftover = |name: &str| {
        folder.path().join(format!(".rigcast-tmp-{}x1Y2z3", &blake3::hash(name.as_bytes()).to_hex()[..32]))
    };
    ["walk.glb", "run.glb"].iter().for_each(|name| fs::write(leftover(name), "half").unwrap());
    remove_leftovers([path.clone()]);
    assert_eq!([leftover("walk.glb"), leftover("run.glb"), path].map(|path| path.exists()), [false, true, true]);
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use rigcast_files::StateFolder;

    use super::*;

    #[test]
    fn a_link_is_followed_only_where_the_user_named_it() {
        let (folder, target) = folder_with("elsewhere/report.md");
        let [planted, named, dangling] = ["planted", "named", "dangling"].map(|name| folder.path().join(name));
        [&planted, &named].iter().for_each(|link| symlink(&target, link).unwrap());
        symlink("elsewhere/new.md", &dangling).unwrap();
        let writer = Writer::without_inputs();
        assert!(writer.append(&planted, b"more").is_err());
        writer.write(&planted, b"new").unwrap();
        assert!(read(&target) == "old" && !planted.is_symlink());
        for link in [named, dangling] {
            writer.named_by_user().write(&link, b"new").unwrap();
            assert!(read(&link) == "new" && link.is_symlink());
        }
        writer.named_by_user().write(Path::new("/dev/null"), b"new").unwrap();
    }

    #[test]
    fn permissions_are_kept_unless_the_file_is_private() {
        let (_folder, path) = folder_with("rig.toml");
        let mode_after = |writer: Writer| {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o664)).unwrap();
            writer.write(&path, b"new").unwrap();
            path.metadata().unwrap().permissions().mode() & 0o777
        };
        assert_eq!([Writer::without_inputs(), Writer::without_inputs().private()].map(mode_after), [0o664, 0o600]);
    }

    #[test]
    fn no_link_in_the_state_folder_is_followed() {
        for link in [".rigcast", ".rigcast/cache", ".rigcast/cache/entry"] {
            let (outside, precious) = folder_with(".rigcast/cache/entry");
            let root = tempfile::tempdir().unwrap();
            let (state, planted) = (StateFolder::of_workspace(root.path()), root.path().join(link));
            let uses: [&dyn Fn(); 5] = [
                &|| assert!(state.read("cache/entry").is_err()),
                &|| state.remove("cache/entry").unwrap(),
                &|| state.write("cache/entry", b"new").unwrap(),
                &|| state.truncate("cache/entry").unwrap(),
                &|| std::io::Write::write_all(&mut state.open("cache/entry").unwrap(), b"new").unwrap(),
            ];
            for use_it in uses {
                _ = fs::remove_dir_all(root.path().join(".rigcast"));
                fs::create_dir_all(planted.parent().unwrap()).unwrap();
                symlink(outside.path().join(link), &planted).unwrap();
                use_it();
                assert_eq!(read(&precious), "old", "{link}");
            }
        }
    }
}
