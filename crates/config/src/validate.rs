//! Validates a document against its schema. Serde stops at the first mistake; this finds them all and removes them, so
//! that the rest can still be checked for its meaning.

use rigcast_anim::Axis;
use rigcast_rig::{Key, nearest_name};
use serde_json::{Map, Value};

pub(crate) struct Mistake {
    pub path: Vec<Key>,
    pub in_key: bool,
    pub message: String,
    pub suggestion: Option<String>,
}

/// Returns the mistakes, and whether anything usable is left of `value`.
pub(crate) fn validate(value: &mut Value, schema: &Value) -> (Vec<Mistake>, bool) {
    let mut walk = Validator { root: schema, path: Vec::new(), mistakes: Vec::new() };
    let usable = walk.value(value, schema);
    (walk.mistakes, usable)
}

struct Validator<'a> {
    root: &'a Value,
    path: Vec<Key>,
    mistakes: Vec<Mistake>,
}

impl<'a> Validator<'a> {
    fn value(&mut self, value: &mut Value, schema: &'a Value) -> bool {
        if value.is_null() {
            return self.refuse("this is no usable value: a number must be finite, and a date needs quotes", None);
        }
        match definition_name(schema) {
            // An op's keys depend on its type, and are checked with the stack.
            Some("OpSpec") if value.is_object() => return self.free_form(value),
            Some("OpSpec") => return self.refuse("expected a table: start each op with [[op]]", None),
            Some("Axis") if serde_json::from_value::<Axis>(value.clone()).is_ok() => return true,
            _ => {}
        }
        let forms = self.forms(schema);
        if forms.iter().all(|form| form.get("type").is_none() && choices(form).is_empty()) {
            return self.free_form(value);
        }
        if !forms.iter().any(|form| has_type(value, form)) {
            widen(value, &forms);
        }
        let names: Vec<&str> = forms.iter().flat_map(|form| choices(form)).collect();
        let fits = |form: &&&Value| {
            has_type(value, form) && (choices(form).is_empty() || value.as_str().is_some_and(|v| names.contains(&v)))
        };
        let Some(&form) = forms.iter().find(fits) else { return self.refuse_kind(value, &forms, &names) };
        match value {
            Value::Object(table) => self.table(table, form),
            Value::Array(items) => self.list(items, form),
            Value::Number(number) => self.number(number.as_f64().unwrap_or_default(), form),
            _ => true,
        }
    }

    /// The alternatives that a schema allows.
    fn forms(&self, schema: &'a Value) -> Vec<&'a Value> {
        if let Some(name) = definition_name(schema) {
            return self.forms(&self.root["$defs"][name]);
        }
        match schema.get("anyOf").or(schema.get("oneOf")).and_then(Value::as_array) {
            Some(forms) if schema.get("properties").is_none() => forms.iter().flat_map(|f| self.forms(f)).collect(),
            _ => vec![schema],
        }
    }

    fn free_form(&mut self, value: &mut Value) -> bool {
        match value {
            Value::Object(table) => table.retain(|key, item| self.within(key, |walk| walk.value(item, &Value::Null))),
            Value::Array(items) => return self.list(items, &Value::Null),
            _ => {}
        }
        true
    }

    fn table(&mut self, table: &mut Map<String, Value>, form: &'a Value) -> bool {
        let known = form["properties"].as_object();
        let any_key = form.get("additionalProperties").filter(|schema| **schema != Value::Bool(false));
        let required = || form["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut given: Vec<String> = table.keys().cloned().collect();
        for (key, mut item) in std::mem::take(table) {
            if let Some(schema) = known.and_then(|known| known.get(&key)).or(any_key) {
                if self.within(&key, |walk| walk.value(&mut item, schema)) {
                    table.insert(key, item);
                }
                continue;
            }
            let names: Vec<&str> = known.into_iter().flat_map(Map::keys).map(String::as_str).collect();
            let meant = nearest_name(&key, names.iter().copied().filter(|name| !given.iter().any(|g| g == name)));
            let message = match meant {
                Some(_) => format!("unknown key \"{key}\""),
                None if !self.path.is_empty() && self.root["properties"].get(&key).is_some() => {
                    format!("\"{key}\" belongs at the top of the file, above the first [table]")
                }
                None => format!("unknown key \"{key}\"; the keys here are {}", names.join(", ")),
            };
            let path = self.path.iter().cloned().chain([Key::from(&key)]).collect();
            self.mistakes.push(Mistake { path, in_key: true, message, suggestion: meant.map(str::to_owned) });
            // Going on as if it were spelled right saves a second error for the key that is missing.
            if let Some(meant) = meant {
                given.push(meant.to_owned());
                let mut scratch = Validator { root: self.root, path: Vec::new(), mistakes: Vec::new() };
                if scratch.value(&mut item, &form["properties"][meant]) {
                    table.insert(meant.to_owned(), item);
                }
            }
        }
        for key in required().filter(|key| !given.iter().any(|given| given == key)) {
            let about = form["properties"][key]["description"].as_str().map(|about| about.replace('\n', " "));
            let about = about.map(|about| format!(". {about}")).unwrap_or_default();
            self.within(key, |walk| walk.refuse(format!("the key \"{key}\" is missing{about}"), None));
        }
        required().all(|key| table.contains_key(key))
    }

    fn list(&mut self, items: &mut [Value], form: &'a Value) -> bool {
        let bound = |name: &str| form[name].as_u64().map(|bound| bound as usize);
        let usable = match (bound("minItems"), bound("maxItems")) {
            (Some(least), Some(most)) if least == most && items.len() != least => {
                self.refuse(format!("expected {least} values, but found {}", items.len()), None)
            }
            (Some(1), _) if items.is_empty() => self.refuse("this list needs at least one entry", None),
            _ => true,
        };
        // The list goes whole if an item must: cutting one out would shift the paths of the others.
        items.iter_mut().enumerate().fold(usable, |usable, (index, item)| {
            let schema = form["prefixItems"].get(index).unwrap_or(&form["items"]);
            self.within(index, |walk| walk.value(item, schema)) && usable
        })
    }

    fn number(&mut self, number: f64, form: &Value) -> bool {
        let type_limit = (form["format"] == "uint32").then_some(f64::from(u32::MAX));
        match (form["minimum"].as_f64(), form["maximum"].as_f64().or(type_limit)) {
            (Some(least), _) if number < least => self.refuse(format!("this must be at least {least}"), None),
            (_, Some(most)) if number > most => self.refuse(format!("this must be at most {most}"), None),
            _ => true,
        }
    }

    fn refuse_kind(&mut self, value: &Value, forms: &[&Value], names: &[&str]) -> bool {
        if let (Some(text), false) = (value.as_str(), names.is_empty()) {
            let message = format!("\"{text}\" is not one of {}", names.join(", "));
            return self.refuse(message, nearest_name(text, names.iter().copied()));
        }
        let mut wanted: Vec<&str> = forms.iter().flat_map(|form| types(form)).filter_map(describe_type).collect();
        wanted.dedup();
        let found = describe_type(type_of(value)).unwrap_or_default();
        let quoted = value.as_str().and_then(|text| serde_json::from_str::<Value>(&text.to_lowercase()).ok());
        let hint = if quoted.is_some_and(|bare| forms.iter().any(|form| has_type(&bare, form))) {
            "; leave out the quotes"
        } else {
            ""
        };
        self.refuse(format!("expected {}, but found {found}{hint}", wanted.join(" or ")), None)
    }

    fn within(&mut self, key: impl Into<Key>, visit: impl FnOnce(&mut Self) -> bool) -> bool {
        self.path.push(key.into());
        let usable = visit(self);
        self.path.pop();
        usable
    }

    fn refuse(&mut self, message: impl Into<String>, suggestion: Option<&str>) -> bool {
        let suggestion = suggestion.map(str::to_owned);
        self.mistakes.push(Mistake { path: self.path.clone(), in_key: false, message: message.into(), suggestion });
        false
    }
}

/// Takes `30.0` for `30`, and `"walk"` for `["walk"]`.
fn widen(value: &mut Value, forms: &[&Value]) {
    let allows = |name: &str| forms.iter().find(|form| types(form).contains(&name));
    match value.as_f64() {
        Some(number) if number.fract() == 0.0 && allows("integer").is_some() => *value = Value::from(number as i64),
        None if value.is_string() && allows("array").is_some_and(|list| list["items"]["type"] == "string") => {
            *value = Value::Array(vec![value.take()]);
        }
        _ => {}
    }
}

fn definition_name(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix("#/$defs/")
}

fn strings(value: &Value) -> Vec<&str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str).collect()
}

fn choices(form: &Value) -> Vec<&str> {
    strings(form.get("enum").unwrap_or(&form["const"]))
}

fn types(form: &Value) -> Vec<&str> {
    strings(&form["type"])
}

fn has_type(value: &Value, form: &Value) -> bool {
    types(form).iter().any(|&name| name == type_of(value) || name == "number" && value.is_number())
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn describe_type(name: &str) -> Option<&'static str> {
    Some(match name {
        "boolean" => "true or false",
        "number" => "a number",
        "integer" => "a whole number",
        "string" => "text in quotes",
        "array" => "a list in [brackets]",
        "object" => "a table",
        _ => return None,
    })
}
