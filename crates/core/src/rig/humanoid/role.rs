//! The humanoid roles: VRM 1.0's bones, each a body part and, unless it lies on the midline, a side.
//!
//! A role is a plain value. Its name is needed only where a script or a file states one, or a message shows one.

use std::fmt;

/// The character's own left or right. Left is +X in character space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The side toward +X.
    Left,
    /// The side toward -X.
    Right,
}

impl Side {
    /// Both sides, in the order of every left-and-right pair. `side as usize` indexes such a pair.
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// Returns `left` or `right`.
    pub fn name(self) -> &'static str {
        ["left", "right"][self as usize]
    }

    /// Returns the other side.
    pub fn opposite(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }
}

/// What a joint is in a humanoid's body, such as [`Role::HIPS`] or [`Role::LEFT_FOOT`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Role {
    part: BodyPart,
    side: Option<Side>,
}

impl serde::Serialize for Role {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> serde::Deserialize<'de> for Role {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| serde::de::Error::unknown_variant(&name, &Self::NAMES))
    }
}

/// Defines [`BodyPart`], a constant for each role, and the tables of roles and names, all in one order.
macro_rules! roles {
    (
        central { $($central:ident $constant:ident $central_name:literal)* }
        paired { $($paired:ident $left:ident $right:ident $paired_name:literal)* }
    ) => {
        /// A role without its side.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum BodyPart {
            $(#[doc = concat!("The part on the midline that scripts call `", $central_name, "`.")] $central,)*
            $(#[doc = concat!("The part of `left_", $paired_name, "` and `right_", $paired_name, "`.")] $paired,)*
        }

        impl Role {
            $(
                #[doc = concat!("The role that scripts call `", $central_name, "`.")]
                pub const $constant: Self = Self { part: BodyPart::$central, side: None };
            )*
            $(
                #[doc = concat!("The role that scripts call `left_", $paired_name, "`.")]
                pub const $left: Self = Self { part: BodyPart::$paired, side: Some(Side::Left) };
                #[doc = concat!("The role that scripts call `right_", $paired_name, "`.")]
                pub const $right: Self = Self { part: BodyPart::$paired, side: Some(Side::Right) };
            )*

            /// The roles on the midline, from the hips to the jaw.
            pub(super) const CENTRAL: [Self; 7] = [$(Self::$constant),*];

            /// Every role, from the trunk outward, so each comes after its parent. Left comes before right.
            pub const ALL: [Self; Self::COUNT] = [$(Self::$constant,)* $(Self::$left, Self::$right),*];

            const NAMES: [&str; Self::COUNT] =
                [$($central_name,)* $(concat!("left_", $paired_name), concat!("right_", $paired_name)),*];
        }
    };
}

roles! {
    central {
        Hips HIPS "hips"
        Spine SPINE "spine"
        Chest CHEST "chest"
        UpperChest UPPER_CHEST "upper_chest"
        Neck NECK "neck"
        Head HEAD "head"
        Jaw JAW "jaw"
    }
    paired {
        UpperLeg LEFT_UPPER_LEG RIGHT_UPPER_LEG "upper_leg"
        LowerLeg LEFT_LOWER_LEG RIGHT_LOWER_LEG "lower_leg"
        Foot LEFT_FOOT RIGHT_FOOT "foot"
        Toes LEFT_TOES RIGHT_TOES "toes"
        Shoulder LEFT_SHOULDER RIGHT_SHOULDER "shoulder"
        UpperArm LEFT_UPPER_ARM RIGHT_UPPER_ARM "upper_arm"
        LowerArm LEFT_LOWER_ARM RIGHT_LOWER_ARM "lower_arm"
        Hand LEFT_HAND RIGHT_HAND "hand"
        Eye LEFT_EYE RIGHT_EYE "eye"
        ThumbMetacarpal LEFT_THUMB_METACARPAL RIGHT_THUMB_METACARPAL "thumb_metacarpal"
        ThumbProximal LEFT_THUMB_PROXIMAL RIGHT_THUMB_PROXIMAL "thumb_proximal"
        ThumbDistal LEFT_THUMB_DISTAL RIGHT_THUMB_DISTAL "thumb_distal"
        IndexProximal LEFT_INDEX_PROXIMAL RIGHT_INDEX_PROXIMAL "index_proximal"
        IndexIntermediate LEFT_INDEX_INTERMEDIATE RIGHT_INDEX_INTERMEDIATE "index_intermediate"
        IndexDistal LEFT_INDEX_DISTAL RIGHT_INDEX_DISTAL "index_distal"
        MiddleProximal LEFT_MIDDLE_PROXIMAL RIGHT_MIDDLE_PROXIMAL "middle_proximal"
        MiddleIntermediate LEFT_MIDDLE_INTERMEDIATE RIGHT_MIDDLE_INTERMEDIATE "middle_intermediate"
        MiddleDistal LEFT_MIDDLE_DISTAL RIGHT_MIDDLE_DISTAL "middle_distal"
        RingProximal LEFT_RING_PROXIMAL RIGHT_RING_PROXIMAL "ring_proximal"
        RingIntermediate LEFT_RING_INTERMEDIATE RIGHT_RING_INTERMEDIATE "ring_intermediate"
        RingDistal LEFT_RING_DISTAL RIGHT_RING_DISTAL "ring_distal"
        LittleProximal LEFT_LITTLE_PROXIMAL RIGHT_LITTLE_PROXIMAL "little_proximal"
        LittleIntermediate LEFT_LITTLE_INTERMEDIATE RIGHT_LITTLE_INTERMEDIATE "little_intermediate"
        LittleDistal LEFT_LITTLE_DISTAL RIGHT_LITTLE_DISTAL "little_distal"
    }
}

impl BodyPart {
    /// The parts of a leg, from the hip down.
    pub const LEG: [Self; 4] = [Self::UpperLeg, Self::LowerLeg, Self::Foot, Self::Toes];
    /// The parts of an arm, from the collarbone outward.
    pub const ARM: [Self; 4] = [Self::Shoulder, Self::UpperArm, Self::LowerArm, Self::Hand];
    /// The parts of each finger, from the hand outward. The thumb is first.
    pub const FINGERS: [[Self; 3]; 5] = [
        [Self::ThumbMetacarpal, Self::ThumbProximal, Self::ThumbDistal],
        [Self::IndexProximal, Self::IndexIntermediate, Self::IndexDistal],
        [Self::MiddleProximal, Self::MiddleIntermediate, Self::MiddleDistal],
        [Self::RingProximal, Self::RingIntermediate, Self::RingDistal],
        [Self::LittleProximal, Self::LittleIntermediate, Self::LittleDistal],
    ];

    /// Returns this part's role on a side. A part on the midline has the same role on both.
    #[inline]
    pub const fn on(self, side: Side) -> Role {
        let is_central = (self as usize) < Role::CENTRAL.len();
        Role { part: self, side: if is_central { None } else { Some(side) } }
    }

    /// Whether it is a part of a finger or a thumb.
    pub fn is_finger(self) -> bool {
        Self::FINGERS.as_flattened().contains(&self)
    }
}

impl Role {
    /// How many roles there are.
    pub const COUNT: usize = 55;

    /// Finds a role by its name in scripts, such as `left_foot`.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|known| *known == name).map(|index| Self::ALL[index])
    }

    /// Returns its name in scripts: VRM 1.0's name for the bone, in snake case.
    pub fn name(self) -> &'static str {
        Self::NAMES[self.index()]
    }

    /// Returns the role without its side.
    pub fn part(self) -> BodyPart {
        self.part
    }

    /// Returns its side, or `None` for a role on the midline.
    pub fn side(self) -> Option<Side> {
        self.side
    }

    /// Returns its index in [`Self::ALL`].
    #[inline]
    pub(super) fn index(self) -> usize {
        match self.side {
            None => self.part as usize,
            Some(side) => 2 * self.part as usize - Self::CENTRAL.len() + side as usize,
        }
    }

    /// Returns the same part's role on the other side. A role on the midline is its own mirror.
    pub fn mirrored(self) -> Self {
        Self { side: self.side.map(Side::opposite), ..self }
    }

    /// Returns the next role toward the hips, in a rig that has every role. The hips have none.
    pub fn parent(self) -> Option<Self> {
        let Some(side) = self.side else { return self.index().checked_sub(1).map(|index| Self::ALL[index]) };
        Some(match self.part {
            BodyPart::UpperLeg => Self::HIPS,
            BodyPart::Shoulder => Self::UPPER_CHEST,
            BodyPart::Eye => Self::HEAD,
            part if BodyPart::FINGERS.iter().any(|finger| finger[0] == part) => BodyPart::Hand.on(side),
            // Along a limb or a finger, the part before is one left-and-right pair earlier.
            _ => Self::ALL[self.index() - 2],
        })
    }

    /// Yields its parent, then that role's parent, and so on to the hips.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |role| role.parent())
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rig::mirrored_name;

    #[test]
    fn each_role_agrees_with_its_index_name_side_and_mirror() {
        for (index, role) in Role::ALL.into_iter().enumerate() {
            assert_eq!((role.index(), Role::named(&role.to_string())), (index, Some(role)));
            assert_eq!(role.part().on(role.side().unwrap_or(Side::Right)), role);
            assert_eq!(role.mirrored().name(), mirrored_name(role.name()));
            assert!(role.parent().map(Role::index) < Some(index), "{role}");
        }
        assert_eq!(["foot", "left_hips", "Hips", ""].map(Role::named), [None; 4]);
    }

    #[test]
    fn ancestors_lead_to_the_hips() {
        let path = |role: Role| role.ancestors().map(Role::name).collect::<Vec<_>>().join(" ");
        assert_eq!(path(Role::HIPS), "");
        assert_eq!(path(Role::LEFT_TOES), "left_foot left_lower_leg left_upper_leg hips");
        assert_eq!(path(Role::RIGHT_EYE), "head neck upper_chest chest spine hips");
        assert_eq!(path(Role::JAW), path(Role::RIGHT_EYE));
        assert_eq!(
            path(Role::RIGHT_RING_INTERMEDIATE),
            "right_ring_proximal right_hand right_lower_arm right_upper_arm right_shoulder upper_chest chest spine hips"
        );
    }
}
