use serde_json::json;

use super::Patch::{Insert, Move, Remove, Rename, Set};
use super::*;

fn keys(dotted: &str) -> Vec<String> {
    dotted.split('.').map(str::to_owned).collect()
}

fn patched(text: &str, at: &str, change: Patch) -> Result<String, String> {
    let mut toml = TomlFile::parse(Default::default(), "", text).unwrap();
    apply(&mut toml.document, &keys(at), &change).map(|()| toml.text().unwrap())
}

/// With both kinds of line ending.
#[track_caller]
fn check(before: &str, at: &str, change: Patch, after: &str) {
    assert_eq!(patched(before, at, change.clone()).unwrap(), after);
    assert_eq!(patched(&before.replace('\n', "\r\n"), at, change).unwrap(), after.replace('\n', "\r\n"));
}

const STACK: &str = "\
# Mine.
format = 1

# Hips first.
[[op]]
type = 'pelvis'   # scaled
weight = 1.0

[[op]] # feet
type = \"plant\"
[op.extra]
a = 1

# -- far away --

[profiles.far]
op.plant.enabled = false
";

#[test]
fn a_value_changes_and_nothing_else() {
    let check = |at, json, from, to| check(STACK, at, Set(json), &STACK.replace(from, to));
    check("op.0.weight", json!(0.25), "1.0", "0.25");
    check("op.0.type", json!("fk"), "'pelvis'", "\"fk\"");
    check("op.0", json!({ "type": "pelvis", "weight": 1 }), "", "");
    check("op.1.weight", json!(0.5), "\"plant\"\n", "\"plant\"\nweight = 0.5\n");
    check("op.0.side.x", json!(1), "1.0\n", "1.0\nside = { x = 1 }\n");
    check("profiles.far.op.plant.weight", json!(0), "false\n", "false\nop.plant.weight = 0\n");
    check("profiles.near.op.fk.weight", json!(0), "false\n", "false\n\n[profiles.near.op.fk]\nweight = 0\n");
    check("profiles.near", json!({}), "false\n", "false\n\n[profiles.near]\n");
}

#[test]
fn inline_tables_stay_inline() {
    let rig = "[chains]\nArm = { from = \"a\", to = \"b\" } # left\n";
    check(rig, "chains.Arm.goal", Set(json!(true)), &rig.replace(" }", ", goal = true }"));
    check(rig, "chains.Arm.to", Remove, &rig.replace(", to = \"b\"", ""));
    check(rig, "chains.Arm", Rename("Left Arm".into()), &rig.replace("Arm", "\"Left Arm\""));
    check(rig, "chains.Leg", Set(json!({ "from": "c" })), &format!("{rig}Leg = {{ from = \"c\" }}\n"));
    check("format = 1\n", "chains.Cape", Set(json!(false)), "format = 1\n\n[chains]\nCape = false\n");
}

#[test]
fn a_table_takes_its_comments_along_and_leaves_loose_ones() {
    let (first, second) = ("\n# Hips first.\n[[op]]\ntype = 'pelvis'   # scaled\nweight = 1.0\n", "\n[[op]] # feet\n");
    let swapped = STACK.replace(first, "").replace("a = 1\n", &format!("a = 1\n{first}"));
    check(STACK, "op.0", Move(keys("op.1")), &swapped);
    check(STACK, "op.1", Move(keys("op.0")), &swapped);
    check(STACK, "op.0", Move(keys("op.0.op.0")), &swapped.replace("[[op]]\ntype = 'p", "[[op.op]]\ntype = 'p"));
    check(STACK, "op.0", Remove, &STACK.replace(first, ""));
    check(
        STACK,
        "op.1",
        Insert(json!({ "type": "fk" })),
        &STACK.replace(second, &format!("\n[[op]]\ntype = \"fk\"\n{second}")),
    );
    check(STACK, "profiles", Remove, &STACK.replace("\n[profiles.far]\nop.plant.enabled = false\n", ""));
    check("# Title.\n\n# Of a.\na = 1\nb = 2\n", "a", Remove, "# Title.\n\nb = 2\n");
}

#[test]
fn lists_keep_their_layout() {
    check("a = [1, 2] # two\n", "a.0", Insert(json!(0)), "a = [0, 1, 2] # two\n");
    check("a = [1, 2]\n", "a.0", Remove, "a = [2]\n");
    check("a = [1.0, 2.0, 3.0]\n", "a", Set(json!([1, 5, 3])), "a = [1.0, 5, 3.0]\n");
    check("a = \"x\" # lone\n", "a.1", Insert(json!("y")), "a = [\"x\", \"y\"] # lone\n");
    let tall = "a = [\n  # first\n  1, # one\n  2, # two\n]\n";
    check(tall, "a.0", Move(keys("a.1")), "a = [\n  2, # two\n  # first\n  1, # one\n]\n");
    check(tall, "a", Set(json!([1, 2, 3])), &tall.replace(']', "  3,\n]"));
    check(tall, "a", Set(json!([2])), "a = [\n  2, # two\n]\n");
    check("a = [\n  1 # one\n]\n", "a.1", Insert(json!(2)), "a = [\n  1, # one\n  2\n]\n");
}

#[test]
fn what_cannot_be_done_is_refused() {
    let refused = [
        ("op.3", Insert(json!({}))),
        ("op.0", Insert(json!(1))),
        ("op.9.weight", Set(json!(1))),
        ("op.0.weight", Set(json!([null]))),
        ("op.0.weight", Rename("type".into())),
        ("op.x", Move(keys("op.0"))),
        ("op.0", Move(keys("profiles.far.0"))),
        ("op.0", Move(Vec::new())),
        ("op", Set(json!("none"))),
    ];
    for (at, change) in refused {
        assert!(patched(STACK, at, change.clone()).is_err(), "{at} {change:?}");
    }
    check(STACK, "op.7.nothing", Remove, STACK);
}

/// Whatever the layout, the document comes to say what the same edits make of its JSON.
#[test]
fn random_edits_of_nested_lists_say_what_they_should() {
    let starts = [
        "[profiles.a]\n\n[[op]]\nn = -1\n[op.x]\n[op.y]\n[op.x.z]\n\n# loose\n\n[profiles.b]\n\n[[op]]\nn = -2\n",
        "op = [ # all\n  { n = -1 }, { n = -2 }, # pair\n  # loose\n  { n = -3 } ]\n",
        "op = [{ n = -1 }, { n = -2 }]\n",
    ];
    fn lists(json: &Json, at: String, found: &mut Vec<(String, usize)>) {
        let items = json["op"].as_array().map_or(&[][..], Vec::as_slice);
        found.push((format!("{at}op"), items.len()));
        items.iter().enumerate().for_each(|(index, item)| lists(item, format!("{at}op.{index}."), found));
    }
    fn list<'a>(json: &'a mut Json, at: &str) -> &'a mut Vec<Json> {
        let item = at.split('.').fold(json, |json, key| match key.parse::<usize>() {
            Ok(index) => &mut json[index],
            Err(_) => &mut json[key],
        });
        if item.is_null() {
            *item = json!([]);
        }
        item.as_array_mut().unwrap()
    }
    fn without_empty_lists(json: &mut Json) {
        json.as_object_mut().unwrap().retain(|_, value| *value != json!([]));
        json.get_mut("op").and_then(Json::as_array_mut).into_iter().flatten().for_each(without_empty_lists);
    }
    let place = |json: &Json, random: &mut fastrand::Rng| {
        let mut found = Vec::new();
        lists(json, String::new(), &mut found);
        let (at, length) = random.choice(found).unwrap();
        (at, random.usize(..=length), length)
    };
    for (seed, start) in starts.iter().cycle().take(30).enumerate() {
        let (mut text, random) = (start.to_string(), &mut fastrand::Rng::with_seed(seed as u64));
        let mut expected: Json = toml::from_str(&text).unwrap();
        for step in 0..20 {
            let (at, index, length) = place(&expected, random);
            let change = if index == length || random.u8(..4) == 0 {
                list(&mut expected, &at).insert(index, json!({ "n": step }));
                Insert(json!({ "n": step }))
            } else {
                let item = list(&mut expected, &at).remove(index);
                let (to, index, _) = place(&expected, random);
                if random.u8(..4) == 0 {
                    Remove
                } else {
                    list(&mut expected, &to).insert(index, item);
                    Move(keys(&format!("{to}.{index}")))
                }
            };
            text = patched(&text, &format!("{at}.{index}"), change).unwrap();
            let mut document: Json = toml::from_str(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
            [&mut document, &mut expected].into_iter().for_each(without_empty_lists);
            assert_eq!(document, expected, "{text}");
        }
        assert!(!start.contains("# loose\n\n") || text.contains("# loose\n"), "{text}");
    }
}
