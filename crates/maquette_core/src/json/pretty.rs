//! The layout of the JSON files that Maquette writes.

use serde_json::Value;

const WIDTH: usize = 100;

/// JSON indented by two spaces. What fits on a line stays on one, unless it nests objects three deep.
pub fn pretty(value: &Value) -> String {
    let mut out = String::new();
    write(value, 0, &mut out);
    out + "\n"
}

fn parts(value: &Value) -> Vec<(Option<&String>, &Value)> {
    match value {
        Value::Array(items) => items.iter().map(|item| (None, item)).collect(),
        Value::Object(members) => members.iter().map(|(key, value)| (Some(key), value)).collect(),
        _ => Vec::new(),
    }
}

fn write(value: &Value, depth: usize, out: &mut String) {
    let start = out.len();
    let line_start = out.rfind('\n').map_or(0, |end| end + 1);
    if parts(value).is_empty() {
        return out.push_str(&value.to_string());
    }
    if depth > 0 && write_on_line(value, 2, line_start + WIDTH, out) {
        return;
    }
    out.truncate(start);
    out.push(if value.is_array() { '[' } else { '{' });
    for (index, (key, part)) in parts(value).into_iter().enumerate() {
        out.push_str(if index == 0 { "\n" } else { ",\n" });
        out.push_str(&"  ".repeat(depth + 1));
        write_key(key, out);
        write(part, depth + 1, out);
    }
    out.push('\n');
    out.push_str(&"  ".repeat(depth));
    out.push(if value.is_array() { ']' } else { '}' });
}

/// Gives up once `out` is longer than `end`, or objects are nested more than `objects` deep.
fn write_on_line(value: &Value, objects: usize, end: usize, out: &mut String) -> bool {
    let parts = parts(value);
    if parts.is_empty() {
        out.push_str(&value.to_string());
        return out.len() <= end;
    }
    let Some(objects) = objects.checked_sub(value.is_object().into()) else { return false };
    out.push_str(if value.is_array() { "[" } else { "{ " });
    for (index, (key, part)) in parts.into_iter().enumerate() {
        out.push_str(if index == 0 { "" } else { ", " });
        write_key(key, out);
        if !write_on_line(part, objects, end, out) {
            return false;
        }
    }
    out.push_str(if value.is_array() { "]" } else { " }" });
    out.len() <= end
}

fn write_key(key: Option<&String>, out: &mut String) {
    if let Some(key) = key {
        out.push_str(&Value::from(key.as_str()).to_string());
        out.push_str(": ");
    }
}
