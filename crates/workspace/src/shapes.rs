//! Writes the body shapes fitted to a character's skin into its rig, where they can be edited.

use std::path::Path;

use rigcast_config::{Diagnostic, Diagnostics};
use rigcast_rig::{Character, RigSpec};
use toml_edit::{Array, ArrayOfTables, Item, Table, value};

use crate::text::{TomlFile, comment, number};
use crate::{Edits, Project};

pub fn write_shapes(project: &Project, rig: &str, asset: Option<&Path>, force: bool) -> Result<Edits, Diagnostics> {
    let (file, loaded) = (project.rig_file(rig)?, project.load_rig(rig, asset)?);
    let refusal = |message: &str| Diagnostics(vec![Diagnostic::error(message).in_file(&file.document.file)]);
    if !loaded.spec.shapes.is_empty() && !force {
        return Err(refusal("the rig has shapes already; `--force` fits them again and drops your edits"));
    }
    let (scene, bare) = (&loaded.asset.scene, RigSpec { shapes: Vec::new(), ..loaded.spec.clone() });
    let character = Character::bind(&bare, &scene.skeleton, &scene.meshes).value;
    let shapes = character.map(|character| character.fitted_shapes()).unwrap_or_default();
    if shapes.is_empty() {
        return Err(refusal(
            "shapes are for humanoids, and this rig lacks one of LeftArm, RightArm, LeftLeg, RightLeg",
        ));
    }

    let mut tables = ArrayOfTables::new();
    for shape in &shapes {
        let numbers = |numbers: [f32; 3]| value(Array::from_iter(numbers.map(number)));
        let keys = [("joint", value(&shape.joint)), ("center", numbers(shape.center)), ("radii", numbers(shape.radii))];
        tables.push(Table::from_iter(keys));
    }
    if let Some(first) = tables.get_mut(0) {
        let heading = comment("The ellipsoids that arms stay out of: metres to the left, up and forward of a joint.");
        first.decor_mut().set_prefix(format!("\n{heading}"));
    }
    let mut toml = TomlFile::parse(file.path.clone(), &file.document.file, &file.document.text)?;
    toml.document.insert("shapes", Item::ArrayOfTables(tables));
    let summary = vec![format!("{}: wrote {} shapes", file.document.file, shapes.len())];
    let mut edits = Edits { summary, diagnostics: loaded.diagnostics, ..Edits::default() };
    toml.save(&mut edits)?;
    Ok(edits)
}
