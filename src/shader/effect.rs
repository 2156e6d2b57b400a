//! A vertex effect's WGSL file, tied to the uniforms that its script gives.

use super::{CONTRACT, DEFORM, FRAME, Source, Unit, on_compiler_stack};
use moonrig_core::error::{Error, Result, SourceLocation};
use moonrig_core::modifier::{Program, Uniform};

/// The internal WGSL that comes before an effect's glue and text.
pub const INTERNALS: [&str; 4] = [CONTRACT, FRAME, DEFORM, include_str!("../../shaders/internal/effect.wgsl")];
const SIGNATURES: [&str; 2] =
    ["fn before_skinning(vertex: Vertex) -> vec3f", "fn after_skinning(vertex: Vertex) -> vec3f"];
/// The functions that a file may define, each with the one of ours that calls it.
const HOOKS: [(&str, &str); 2] = [("before_skinning", "mr_before"), ("after_skinning", "mr_after")];

/// The WGSL that goes before an effect's text. It defines `mr_load_uniforms`, `mr_before` and `mr_after`.
pub fn glue(Program { file, text, uniforms }: &Program) -> String {
    let Source { text, .. } = Source::new(file, text);
    let mut fields = String::new();
    let mut loads = String::new();
    let mut size = 0;
    for Uniform { name, is_vector } in uniforms {
        let (kind, load, width) = if *is_vector {
            ("vec3f", format!("mr_vector(first + {size}u)"), 3)
        } else {
            ("f32", format!("mr_weights[first + {size}u]"), 1)
        };
        fields += &format!("{name}: {kind}, ");
        loads += &format!("uniforms.{name} = {load}; ");
        size += width;
    }
    let mut glue = format!(
        "struct MrUniforms {{ {fields}mr_never_empty: f32 }}\nvar<private> uniforms: MrUniforms;\n\
         fn mr_load_uniforms(end: u32) {{ let first = end - {size}u; {loads}}}\n"
    );
    for (hook, caller) in HOOKS {
        let moved = if defines(&text, hook) { format!("{hook}(vertex)") } else { "vertex.position".into() };
        glue += &format!("fn {caller}(vertex: Vertex) -> vec3f {{ let moved: vec3f = {moved}; return moved; }}\n");
    }
    glue
}

/// Compiles an effect, and locates any fault in its file.
pub fn check(program: &Program) -> Result<()> {
    let source = Source::new(&program.file, &program.text);
    let Source { file, text } = &source;
    let glue = &glue(program);
    let internals = [&INTERNALS[..], &[glue]].concat();
    check_uniforms(file, text, glue)?;
    on_compiler_stack(|| Unit::new(&internals, &SIGNATURES, &source).check()).map_err(|error| error.in_file(file))?;
    if !is_effect(text) {
        let cause = format!("an effect must define `{}`", SIGNATURES.join("` or `"));
        return Err(Error::new(cause).at(&SourceLocation { file: file.clone(), line: Some(1) }));
    }
    Ok(())
}

/// Refuses a uniform that the script does not give. The compiler would only say that a struct of ours has no such
/// field.
fn check_uniforms(file: &str, text: &str, glue: &str) -> Result<()> {
    let known: Vec<&str> = uniforms_in(glue).collect();
    let code = without_comments(text);
    for (line, words) in (1..).zip(code.lines()) {
        if let Some(name) = uniforms_in(words).find(|name| !known.contains(name)) {
            let cause = format!("the script gives no uniform '{name}'; add it to the effect's uniforms = {{ … }}");
            return Err(Error::new(cause).at(&SourceLocation { file: file.into(), line: Some(line) }));
        }
    }
    Ok(())
}

fn uniforms_in(code: &str) -> impl Iterator<Item = &str> {
    let paths = code.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    paths.filter_map(|path| path.strip_prefix("uniforms.")?.split('.').next()).filter(|name| !name.is_empty())
}

pub fn is_effect(text: &str) -> bool {
    HOOKS.iter().any(|(hook, _)| defines(text, hook))
}

/// Whether `text` defines `function`. It goes by words alone, so that it can tell even of a file with a fault.
fn defines(text: &str, function: &str) -> bool {
    let code = without_comments(text);
    let words: Vec<&str> =
        code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    words.array_windows().any(|pair| *pair == ["fn", function])
}

/// Blanks out the comments, and keeps each line's number. WGSL's block comments nest.
fn without_comments(text: &str) -> String {
    let mut code = String::new();
    let mut depth = 0;
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        match (letter, letters.peek()) {
            ('/', Some('*')) => (depth, _) = (depth + 1, letters.next()),
            ('*', Some('/')) if depth > 0 => (depth, _) = (depth - 1, letters.next()),
            ('/', Some('/')) if depth == 0 => while letters.next_if(|letter| *letter != '\n').is_some() {},
            _ if depth == 0 || letter == '\n' => {
                code.push(letter);
                continue;
            }
            _ => {}
        }
        code.push(' ');
    }
    code
}
