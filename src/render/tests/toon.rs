//! What MToon's settings do to the pixels of a ball.

use super::*;
use glam::Quat;
use moonrig_core::rig::{Toon, ToonColor};

/// Draws a ball that has these settings, and counts the pixels that are mainly red, green and blue.
fn ball(colors: &[(ToonColor, Vec3)], toon: Toon) -> [usize; 3] {
    const SIDES: u32 = 24;
    let corner = |index: u32| {
        let [around, down] =
            [index % SIDES, index / SIDES].map(|step| step as f32 / (SIDES - 1) as f32 * std::f32::consts::PI);
        Quat::from_rotation_y(2.0 * around) * Quat::from_rotation_x(down) * Vec3::Y
    };
    let normals: Vec<Vec3> = (0..SIDES * SIDES).map(corner).collect();
    let quads = (0..SIDES * (SIDES - 1)).filter(|index| index % SIDES < SIDES - 1);
    let surface = Surface {
        positions: normals.iter().map(|normal| Vec3::Y + 0.4 * normal).collect(),
        indices: quads.flat_map(|index| [0, SIDES, 1, 1, SIDES, SIDES + 1].map(|offset| index + offset)).collect(),
        normals,
        ..Default::default()
    };
    let mut toon = Box::new(toon);
    for (which, color) in colors {
        toon.colors[*which as usize] = *color;
    }
    let model = prop(surface, Material { toon: Some(toon), ..Default::default() }, &[]);
    let picture = shoot(&[resting(&model, Transform::IDENTITY)], &facing_square());
    let leads =
        |pixel: &[u8; 4], part: usize| (0..3).all(|other| other == part || pixel[part] / 3 * 2 > pixel[other].max(60));
    [0, 1, 2].map(|part| picture.pixels().filter(|pixel| leads(&pixel.0, part)).count())
}

#[test]
fn the_shading_shift_moves_the_edge_between_the_lit_colour_and_the_shade() {
    let shifted = |shift| {
        let toon = Toon { shading_shift: [shift, 0.0], shading_toony: 1.0, rim_power: 1.0, ..Toon::default() };
        ball(&[(ToonColor::Lit, Vec3::X), (ToonColor::Shade, Vec3::Y)], toon)
    };
    let [dark, halved, light] = [-1.1, -0.6, 1.1].map(shifted);
    assert!(dark[0] == 0 && light[1] == 0 && light[0] > 100, "{dark:?} {light:?}");
    assert!(halved[0] > light[0] / 10 && halved[1] > light[0] / 10, "{halved:?}");
}

#[test]
fn a_rim_lies_inside_the_silhouette_and_an_outline_outside_it() {
    let toon = || Toon { shading_shift: [2.0, 0.0], rim_power: 2.0, ..Toon::default() };
    let lit = (ToonColor::Lit, 0.3 * Vec3::X);
    let [whole, _, _] = ball(&[lit], toon());
    let [middle, rim, _] = ball(&[lit, (ToonColor::Rim, 3.0 * Vec3::Y)], toon());
    assert!(middle > whole / 4 && rim > whole / 20 && middle + rim < whole * 11 / 10, "{middle} and {rim} of {whole}");
    // A width of 0.1 m on a radius of 0.4 m adds 56% to the disc.
    let [inside, _, ink] = ball(&[lit, (ToonColor::Outline, Vec3::Z)], Toon { outline_widths: [0.1, 0.0], ..toon() });
    assert!(
        inside.abs_diff(whole) < whole / 8 && (0.4..0.75).contains(&(ink as f32 / whole as f32)),
        "{inside} {ink} {whole}"
    );
}
