//! A project's own shaders, good and bad.

use super::*;
use crate::render::shaders::SHADERS;
use crate::shader::LARGEST;

const GREEN: &str = "fn shade_surface(surface: Surface) -> vec4f {\n    return vec4f(0.0, 1.0, 0.0, 1.0);\n}\n";

fn square_color(renderer: &mut Renderer) -> [u8; 3] {
    let instance = resting(&prop(square(), Material::default(), &[]), Transform::IDENTITY);
    let camera = facing_square();
    color_at(&picture(renderer, SIZE, &[instance], &camera).unwrap(), &camera, Vec3::Y)
}

#[test]
fn overrides_replace_built_ins_until_they_are_withdrawn() {
    let mut renderer = Renderer::new(&GPU, PICTURE_FORMAT).unwrap();
    let built_in = square_color(&mut renderer);
    let backdrop = "fn shade_sky(sky: Sky) -> vec3f { return vec3f(1, 0, 0); }
        fn shade_ground(ground: Ground) -> vec4f { return vec4f(0, 0, 1, 1); }";
    let from_notepad = format!("\u{feff}{}// no last newline", GREEN.replace('\n', "\r\n"));
    renderer.set_shaders(&[("surface.wgsl", &from_notepad), ("shaders/backdrop.wgsl", backdrop)]).unwrap();
    assert_eq!(square_color(&mut renderer), [0, 255, 0]);
    let stage = picture(&mut renderer, SIZE, &[], &facing_square()).unwrap();
    assert_eq!([0, SIZE[1] - 1].map(|y| stage.get_pixel(0, y).0), [[255, 0, 0, 255], [0, 0, 255, 255]]);
    for overrides in [&[], SHADERS] {
        renderer.set_shaders(overrides).unwrap();
        assert_eq!(square_color(&mut renderer), built_in);
    }
}

#[test]
fn a_bad_shader_names_its_line_and_leaves_the_last_good_one() {
    let mut renderer = Renderer::new(&GPU, PICTURE_FORMAT).unwrap();
    renderer.set_shaders(&[("surface.wgsl", GREEN)]).unwrap();
    let must_define = "must define `fn shade_surface(surface: Surface) -> vec4f`";
    let with = |line: &str| GREEN.replace("    return", &format!("    {line}\n    return"));
    let cases = [
        (with("let x = ;"), Some(2), "expected expression"),
        (format!("\u{feff}// é\r\n\r\n{}", with("let x = surface.colour;")), Some(4), "colour"),
        (with("let x = surface.color + surface.normal;"), Some(2), ""),
        (with("if surface.metallic { discard; }"), Some(2), "bool"),
        (GREEN.replace("}", ""), Some(2), "expected"),
        (String::new(), Some(1), "the file is empty"),
        (GREEN.replace("shade_surface", "shade"), Some(1), must_define),
        (format!("\n\n{}", GREEN.replace("Surface)", "Surface, more: f32)")), Some(3), must_define),
        (format!("\n{}", GREEN.replace("Surface)", "Ground)")), Some(2), must_define),
        ("\nfn shade_surface(surface: Surface) -> f32 { return 1.0; }".into(), Some(2), must_define),
        ("\nfn shade_surface(surface: Surface) {}".into(), Some(2), must_define),
        (format!("{GREEN}@group(0) @binding(9) var<uniform> mine: f32;"), Some(4), "can't declare bindings"),
        (format!("{GREEN}struct Surface {{ x: f32 }}"), Some(4), "redefinition"),
        (format!("override x: f32;\n{}", with("let y = x;")), Some(1), "needs a value"),
        (with(&format!("let x = {}1;", "(".repeat(LARGEST / 2))), None, ""),
        (" ".repeat(LARGEST + 1), None, "64 KiB"),
    ];
    for (source, line, cause) in cases {
        let error = renderer.set_shaders(&[("shaders/surface.wgsl", &source)]).unwrap_err();
        assert_eq!(error.file(), Some("shaders/surface.wgsl"), "{error}");
        assert!(error.message().contains(cause) && (line.is_none() || error.line() == line), "{error}\n{source:.200}");
    }
    let error =
        renderer.set_shaders(&[("backdrop.wgsl", "fn shade_sky(sky: Sky) -> vec3f { return vec3f(); }")]).unwrap_err();
    assert!(error.to_string().starts_with("backdrop.wgsl:1: this shader must define `fn shade_ground"), "{error}");
    let error = renderer.set_shaders(&[("surfce.wgsl", GREEN)]).unwrap_err();
    assert_eq!(error.to_string(), "surfce.wgsl: unknown shader 'surfce.wgsl'; did you mean 'surface.wgsl'?");
    assert_eq!(square_color(&mut renderer), [0, 255, 0]);
}

#[test]
fn the_documented_example_compiles() {
    let example =
        include_str!("../../../docs/iterating/rendering.md").split("```").find_map(|block| block.strip_prefix("wgsl"));
    let mut renderer = Renderer::new(&GPU, PICTURE_FORMAT).unwrap();
    assert_eq!(renderer.set_shaders(&[("surface.wgsl", example.unwrap())]), Ok(()));
}

#[test]
fn a_projects_shader_gets_true_derivatives_at_the_edges_of_triangles() {
    let mut renderer = Renderer::new(&GPU, PICTURE_FORMAT).unwrap();
    let steps = "fn shade_surface(surface: Surface) -> vec4f {
        return vec4f(step(0.1, length(fwidth(surface.position + scene.up))), 1.0, 0.0, 1.0);
    }";
    renderer.set_shaders(&[("surface.wgsl", steps)]).unwrap();
    let instance = resting(&prop(square(), Material::default(), &[]), Transform::IDENTITY);
    let camera = facing_square();
    let image = picture(&mut renderer, SIZE, &[instance], &camera).unwrap();
    for step in -30..=30 {
        assert_color(color_at(&image, &camera, Vec3::Y + Vec3::new(0.01, 0.01, 0.0) * step as f32), [0, 255, 0]);
    }
}
