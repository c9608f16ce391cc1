//! Writes the sample assets into the repository.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for (file, bytes) in rigcast_samples::files()? {
        let path = root.join(&file);
        path.parent().map(std::fs::create_dir_all).transpose()?;
        std::fs::write(path, &bytes)?;
        println!("{:>4} kB  {file}", bytes.len() / 1000);
    }
    Ok(())
}
