//! What each mannequin wears.

use rigcast_anim::Material;

use crate::Style;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Paint {
    Skin,
    Hair,
    Shirt,
    Trousers,
    /// Belt, shoes and eyes.
    Leather,
    Sole,
}

impl Paint {
    pub const ALL: [Self; 6] = [Self::Skin, Self::Hair, Self::Shirt, Self::Trousers, Self::Leather, Self::Sole];

    pub fn material(self, style: Style) -> Material {
        let [skin, hair, shirt, trousers] = match style {
            Style::Plain => [[0.62, 0.62, 0.64], [0.2, 0.2, 0.22], [0.42, 0.44, 0.48], [0.24, 0.25, 0.28]],
            Style::Mixamo => [[0.80, 0.52, 0.36], [0.16, 0.06, 0.02], [0.03, 0.42, 0.44], [0.05, 0.08, 0.18]],
            Style::Unreal => [[0.36, 0.19, 0.11], [0.02, 0.02, 0.02], [0.86, 0.52, 0.06], [0.16, 0.18, 0.21]],
            Style::Daz => [[0.84, 0.56, 0.44], [0.52, 0.17, 0.04], [0.20, 0.24, 0.62], [0.24, 0.17, 0.09]],
        };
        let [r, g, b] = [skin, hair, shirt, trousers, [0.035, 0.028, 0.026], [0.82, 0.80, 0.75]][self as usize];
        let name = format!("{self:?}").to_lowercase();
        Material { name, base_color: [r, g, b, 1.0], roughness: 0.7, ..Material::default() }
    }
}
