//! The syntax of a usda layer.

use std::fmt::{self, Display, Write};

use glam::{Affine3A, Mat4};

#[derive(Default)]
pub struct Text {
    pub out: String,
    depth: usize,
}

impl Text {
    pub fn line(&mut self, line: impl Display) {
        let _ = writeln!(self.out, "{:indent$}{line}", "", indent = 4 * self.depth);
    }

    pub fn enter(&mut self, line: impl Display) {
        self.line(line);
        self.depth += 1;
    }

    pub fn leave(&mut self, line: &str) {
        self.depth -= 1;
        self.line(line);
    }

    /// Starts a prim. `label` is the name that `name` was made legal from.
    pub fn prim(&mut self, kind: &str, name: &str, label: &str, schemas: &[&str]) {
        self.enter(format_args!("def {kind} \"{name}\" ("));
        if !schemas.is_empty() {
            self.line(format_args!("prepend apiSchemas = {}", list(schemas.iter().map(|name| quoted(name)))));
        }
        if label != name {
            self.line(format_args!("customData = {{ string {} = {} }}", super::NAME_KEY, quoted(label)));
        }
        self.leave(")");
        self.enter("{");
    }

    pub fn end(&mut self) {
        self.leave("}");
    }

    pub fn samples<T: Display>(&mut self, attribute: impl Display, samples: impl Iterator<Item = (f64, T)>) {
        self.enter(format_args!("{attribute}.timeSamples = {{"));
        samples.for_each(|(code, value)| self.line(format_args!("{code}: {value},")));
        self.end();
    }
}

/// Users' names stay text, whatever they hold.
pub fn quoted(text: &str) -> impl Display {
    // `openusd` does not undo escapes, so they are avoided where the other quote will do.
    let quote = if text.contains('"') && !text.contains('\'') { '\'' } else { '"' };
    fmt::from_fn(move |f| {
        f.write_char(quote)?;
        for c in text.chars() {
            match c {
                _ if c == quote || c == '\\' => write!(f, "\\{c}")?,
                _ if c.is_control() => f.write_char(' ')?,
                _ => f.write_char(c)?,
            }
        }
        f.write_char(quote)
    })
}

fn joined<T: Display>(ends: [char; 2], items: impl Iterator<Item = T> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char(ends[0])?;
        items.clone().enumerate().try_for_each(|(at, item)| write!(f, "{}{item}", if at == 0 { "" } else { ", " }))?;
        f.write_char(ends[1])
    })
}

pub fn list<T: Display>(items: impl Iterator<Item = T> + Clone) -> impl Display {
    joined(['[', ']'], items)
}

pub fn tuple<const N: usize>(parts: [f32; N]) -> impl Display + Clone {
    Tuple(parts)
}

#[derive(Clone)]
struct Tuple<const N: usize>([f32; N]);

impl<const N: usize> Display for Tuple<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Rounding noise would print as dozens of zeros.
        joined(['(', ')'], self.0.iter().map(|&part| if part.abs() < 1e-12 { 0.0 } else { part })).fmt(f)
    }
}

/// USD's rows are glam's columns, so the translation comes last.
pub fn matrix(matrix: Affine3A) -> impl Display {
    joined(['(', ')'], Mat4::from(matrix).to_cols_array_2d().into_iter().map(tuple))
}
