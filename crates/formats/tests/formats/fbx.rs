use glam::Vec3;
use rigcast_anim::Axis;
use rigcast_formats::{Asset, Format};

use crate::support::*;

const TICKS: f64 = 46_186_158_000.0;

/// An ASCII file of the bones `base` (1) and `tip` (2), ten along X from it.
#[derive(Default)]
pub struct Fbx {
    settings: String,
    properties: [String; 2],
    objects: String,
    links: String,
    ids: usize,
}

fn property(name: &str, values: &str) -> String {
    format!("P: \"{name}\", \"{}\", \"\", \"\",{values}\n", if values.contains(',') { "Vector3D" } else { "int" })
}

impl Fbx {
    fn with(base: &[(&str, &str)], tip: &[(&str, &str)]) -> Self {
        Self {
            properties: [base, tip].map(|list| list.iter().map(|(name, values)| property(name, values)).collect()),
            ..Self::default()
        }
    }

    fn object(&mut self, kind: &str, name: &str, body: &str, link: Option<(usize, &str)>) -> usize {
        self.ids += 1;
        let id = 100 + self.ids;
        self.objects += &format!("{kind}: {id}, {name} {{\n{body}\n}}\n");
        link.into_iter().for_each(|(parent, slot)| self.link(id, parent, slot));
        id
    }

    fn link(&mut self, child: usize, parent: usize, slot: &str) {
        self.links += &if slot.is_empty() {
            format!("C: \"OO\",{child},{parent}\n")
        } else {
            format!("C: \"OP\",{child},{parent}, \"{slot}\"\n")
        };
    }

    /// Returns the take's first layer.
    pub fn take(&mut self, name: &str, frames: [u32; 2]) -> usize {
        let time = |(name, frame): (&str, u32)| {
            format!("P: \"{name}\", \"KTime\", \"Time\", \"\",{}\n", f64::from(frame) * TICKS / 30.0)
        };
        let span: String = ["LocalStart", "LocalStop"].into_iter().zip(frames).map(time).collect();
        let stack = self.object(
            "AnimationStack",
            &format!("\"AnimStack::{name}\", \"\""),
            &format!("Properties70: {{\n{span}}}"),
            None,
        );
        self.object("AnimationLayer", "\"AnimLayer::Base\", \"\"", "", Some((stack, "")))
    }

    /// Adds a layer to the take whose first is `base`.
    fn layer_above(&mut self, base: usize, properties: &[(&str, &str)]) -> usize {
        let list: String = properties.iter().map(|(name, value)| property(name, value)).collect();
        let (stack, body) = (base - 1, format!("Properties70: {{\n{list}}}"));
        self.object("AnimationLayer", "\"AnimLayer::Tweak\", \"\"", &body, Some((stack, "")))
    }

    /// Linear keys, by frame at 30 fps, on axes of one of `base`'s properties.
    pub fn keys(&mut self, layer: usize, slot: &str, axes: &[(&str, &[(u32, f32)])]) {
        let defaults = "Properties70: {\nP: \"d|Z\", \"Number\", \"\", \"A\",7\n}";
        let node = self.object(
            "AnimationCurveNode",
            "\"AnimCurveNode::K\", \"\"",
            if axes.len() > 1 { defaults } else { "" },
            Some((layer, "")),
        );
        self.link(node, 1, slot);
        for (axis, keys) in axes {
            let array =
                |name: &str, items: Vec<String>| format!("{name}: *{} {{\na: {}\n}}\n", items.len(), items.join(","));
            let body = array("KeyTime", keys.iter().map(|key| (f64::from(key.0) * TICKS / 30.0).to_string()).collect())
                + &array("KeyValueFloat", keys.iter().map(|key| key.1.to_string()).collect())
                + &array("KeyAttrFlags", vec!["260".into()])
                + &array("KeyAttrDataFloat", vec!["0".into(); 4])
                + &array("KeyAttrRefCount", vec![keys.len().to_string()]);
            self.object("AnimationCurve", "\"AnimCurve::\", \"\"", &body, Some((node, &format!("d|{axis}"))));
        }
    }

    pub fn text(&self) -> String {
        let Self { settings, properties: [base, tip], objects, links, .. } = self;
        let rate = if settings.contains("TimeMode") { String::new() } else { property("TimeMode", "6") };
        let along = property("Lcl Translation", "10,0,0");
        format!(
            "; FBX 7.5.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7500\n}}\n\
             GlobalSettings: {{\nProperties70: {{\n{rate}{settings}}}\n}}\nObjects: {{\n\
             Model: 1, \"Model::base\", \"LimbNode\" {{\nProperties70: {{\n{base}}}\n}}\n\
             Model: 2, \"Model::tip\", \"LimbNode\" {{\nProperties70: {{\n{along}{tip}}}\n}}\n\
             {objects}}}\nConnections: {{\nC: \"OO\",1,0\nC: \"OO\",2,1\n{links}}}\n"
        )
    }

    /// What is read is also what reads back from our own FBX.
    #[track_caller]
    fn tip_is(&self, time: f64, wanted: [f32; 3]) -> Asset {
        let asset = read("a.fbx", self.text());
        near(place(&asset, "tip", time), wanted);
        near(place(&through(Format::Fbx, &asset), "tip", time), wanted);
        assert_eq!(names(&asset)[..2], ["base", "tip"]);
        asset
    }
}

pub fn spinning() -> Fbx {
    let mut file = Fbx::default();
    let layer = file.take("spin", [0, 40]);
    file.keys(layer, "Lcl Rotation", &[("Z", &[(0, 0.0), (40, 720.0)])]);
    file
}

#[test]
fn pre_and_post_rotations_apply_once_and_only_when_active() {
    let turns = |active| {
        let turns = [("PreRotation", "0,0,90"), ("PostRotation", "0,0,90"), ("Lcl Rotation", "90,0,180")];
        Fbx::with(&[&turns[..], &[("RotationOrder", "4"), ("RotationActive", active)]].concat(), &[])
    };
    // X goes to -Y by the inverse post-rotation, to Y about Z, to Z about X, and stays there.
    let asset = turns("1").tip_is(0.0, [0.0, 0.0, 10.0]);
    turns("0").tip_is(0.0, [-10.0, 0.0, 0.0]);
    assert!(write(Format::Fbx, &asset, false).bytes.windows(11).any(|word| word == b"PreRotation"));
}

#[test]
fn pivots_are_baked_and_geometric_transforms_reach_no_child() {
    let pivoted = [
        ("RotationPivot", "4,0,0"),
        ("RotationOffset", "0,0,1"),
        ("Lcl Rotation", "0,0,90"),
        ("GeometricTranslation", "50,0,0"),
    ];
    assert_eq!(Fbx::with(&pivoted, &[]).tip_is(0.0, [4.0, 6.0, 1.0]).scene.skeleton.len(), 2);
}

#[test]
fn two_keys_two_turns_apart_turn_twice() {
    for (frame, wanted) in [(5, [0.0, 10.0, 0.0]), (30, [-10.0, 0.0, 0.0])] {
        spinning().tip_is(f64::from(frame) / 30.0, wanted);
    }
}

#[test]
fn a_baked_step_across_a_half_turn_is_no_spin_at_any_scene_rate() {
    let mut file = Fbx { settings: property("TimeMode", "3"), ..Fbx::default() };
    let layer = file.take("turn", [0, 5]);
    file.keys(
        layer,
        "Lcl Rotation",
        &[("Z", &[(0, 175.0), (1, 177.0), (2, 179.0), (3, -179.0), (4, -177.0), (5, -175.0)])],
    );
    file.tip_is(2.5 / 30.0, [-10.0, 0.0, 0.0]);
}

#[test]
fn each_axis_has_its_own_keys_or_its_default() {
    let mut file = Fbx::with(&[("Lcl Translation", "0,0,7")], &[]);
    let layer = file.take("slide", [0, 30]);
    file.keys(layer, "Lcl Translation", &[("X", &[(0, 0.0), (30, 30.0)]), ("Y", &[(10, 0.0), (20, 4.0)])]);
    file.tip_is(0.5, [25.0, 2.0, 7.0]);
}

#[test]
fn segment_scale_compensation_is_followed() {
    for (inherit, reach) in [("1", 22.0), ("2", 21.0)] {
        let asset = Fbx::with(&[("Lcl Scaling", "2,2,2")], &[("InheritType", inherit)]).tip_is(0.0, [20.0, 0.0, 0.0]);
        for asset in [&asset, &through(Format::Fbx, &asset)] {
            near(asset.scene.skeleton.rest_world()[1].transform_point3(Vec3::X), [reach, 0.0, 0.0]);
        }
    }
}

#[test]
fn units_and_axes_stay_in_fbx_and_are_converted_once_for_gltf() {
    let axes =
        [("UpAxis", "2"), ("FrontAxis", "1"), ("FrontAxisSign", "-1"), ("CoordAxis", "0"), ("UnitScaleFactor", "2.54")];
    let file = Fbx { settings: axes.map(|(name, value)| property(name, value)).concat(), ..spinning() };
    let asset = file.tip_is(5.0 / 30.0, [0.0, 10.0, 0.0]);
    let hints = through(Format::Fbx, &asset).scene.hints;
    assert_eq!((hints.up, hints.forward, hints.unit), (Some(Axis::Z), Some(Axis::NegY), Some(0.0254)));
    near(place(&through(Format::Glb, &asset), "tip", 5.0 / 30.0), [0.0, 0.0, -0.254]);
}

#[test]
fn takes_are_cut_to_their_spans_and_an_empty_one_is_skipped() {
    let mut file = Fbx::default();
    for (name, span) in [("late", [40, 70]), ("early", [0, 30])] {
        let layer = file.take(name, span);
        file.keys(layer, "Lcl Translation", &[("Y", &[(0, 0.0), (70, 70.0)])]);
    }
    file.take("Take 001", [0, 100]);
    let asset = file.tip_is(0.0, [10.0, 40.0, 0.0]);
    assert_eq!(
        asset.scene.clips.iter().map(|clip| (&*clip.name, clip.duration)).collect::<Vec<_>>(),
        [("late", 1.0), ("early", 1.0)]
    );
    says(&asset.warnings[0], &["Take 001", "skipped"]);
}

/// The base layer takes `slot` along one axis to `under` in a second, and one above it holds `over`.
fn layered(properties: &[(&str, &str)], slot: &str, under: (&str, f32), over: (&str, f32)) -> Fbx {
    let mut file = Fbx::default();
    let base = file.take("layered", [0, 30]);
    file.keys(base, slot, &[(under.0, &[(0, 0.0), (30, under.1)])]);
    let above = file.layer_above(base, properties);
    file.keys(above, slot, &[(over.0, &[(0, over.1), (30, over.1)])]);
    file
}

#[test]
fn layers_add_override_or_blend_by_their_weight() {
    let (half, overrides, blends) = (("Weight", "50"), ("BlendMode", "1"), ("BlendMode", "2"));
    for (properties, height) in [(&[][..], 28.0), (&[half], 24.0), (&[overrides], 8.0), (&[blends, half], 14.0)] {
        layered(properties, "Lcl Translation", ("Y", 20.0), ("Y", 8.0)).tip_is(1.0, [10.0, height, 0.0]);
    }
}

#[test]
fn layered_rotations_compose_unless_the_layer_adds_them_by_channel() {
    let turned = |mode| layered(&[("RotationAccumulationMode", mode)], "Lcl Rotation", ("X", 90.0), ("Z", 90.0));
    // By layer, X goes to Y about Z and on to Z about X. By channel, the turn about X comes first and moves nothing.
    turned("0").tip_is(1.0, [0.0, 0.0, 10.0]);
    turned("1").tip_is(1.0, [0.0, 10.0, 0.0]);
}

#[test]
fn a_muted_layer_is_left_out_and_a_soloed_one_plays_alone() {
    let lifted = |flag| layered(&[(flag, "1")], "Lcl Translation", ("Y", 20.0), ("Y", 8.0));
    says(&lifted("Mute").tip_is(1.0, [10.0, 20.0, 0.0]).warnings[0], &["layered", "Tweak", "muted"]);
    says(&lifted("Solo").tip_is(1.0, [10.0, 8.0, 0.0]).warnings[0], &["Base", "soloed"]);
}

#[test]
fn the_newer_tick_rate_is_read() {
    let header = "FBXHeaderVersion: 1004\nFBXVersion: 7700\nOtherFlags: {\nTCDefinition: 0\n}";
    let text =
        spinning().text().replace("FBXVersion: 7500", header).replace(&(40.0 * TICKS / 30.0).to_string(), "141120000");
    assert_eq!(read("a.fbx", text).scene.clips[0].duration, 1.0);
}

#[test]
fn every_rate_is_stated() {
    for fps in [12.0, 30.0 / 1.001, 30.0, 60.0, 120.0] {
        let mut arm = arm();
        arm.scene.clips[0].fps = fps;
        assert!((through(Format::Fbx, &arm).scene.clips[0].fps - fps).abs() < 1e-9, "{fps}");
    }
}
