//! What the face modifiers will move in a model, when a script names nothing itself.

use indexmap::IndexSet;
use moonrig_core::modifier::face::{EMOTIONS, Eyes, FaceMorphs, morphs_in};
use moonrig_core::rig::Model;
use serde::Serialize;

/// What one job of the face will use.
#[derive(Serialize)]
pub struct FaceUse {
    /// `amplitude`, `visemes`, an emotion's name, `blink`, `gaze` or `brows`.
    pub job: &'static str,
    /// The set of visemes that was found, as the option `face` names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<&'static str>,
    pub morphs: Vec<String>,
    pub joints: Vec<String>,
    /// Whether its morphs are all VRM expressions that bind nothing.
    pub is_idle: bool,
}

impl FaceUse {
    /// Lists what each job will use. The list is empty for a model with no morphs, no jaw and no eyes.
    pub fn all_of(model: &Model) -> Vec<Self> {
        let found = FaceMorphs::of(model);
        let using = |job, morphs: Vec<usize>, joints: Vec<usize>| {
            let names: IndexSet<&String> =
                morphs.iter().map(|&morph| &model.skeleton.morphs()[morph].shared_name).collect();
            Self {
                job,
                set: None,
                morphs: names.into_iter().cloned().collect(),
                joints: joints.into_iter().map(|joint| model.skeleton.joints()[joint].name.clone()).collect(),
                is_idle: !morphs.is_empty() && found.are_unbound(morphs.into_iter()),
            }
        };
        let of_posture = |job, posture: &[_]| using(job, morphs_in(posture).collect(), Vec::new());
        let opening = |job| match found.opener() {
            Some(morphs) => using(job, morphs, Vec::new()),
            None => using(job, Vec::new(), model.joint("jaw").into_iter().collect()),
        };
        let visemes = match found.best_visemes() {
            Some((set, shapes)) => Self { set: Some(set), ..of_posture("visemes", &shapes.concat()) },
            None => Self { set: Some("jaw"), ..opening("visemes") },
        };
        let gaze = match Eyes::of(model) {
            Some(Eyes::Joints(eyes)) => using("gaze", Vec::new(), eyes.iter().map(|eye| eye.joint).collect()),
            Some(eyes) => of_posture("gaze", &eyes.per_degree().concat()),
            None => of_posture("gaze", &[]),
        };
        let mut uses = vec![opening("amplitude"), visemes];
        uses.extend(EMOTIONS.iter().map(|(name, _)| of_posture(name, &found.emotion(name))));
        uses.extend([of_posture("blink", &found.blink()), gaze, of_posture("brows", &found.brows())]);
        if model.skeleton.morphs().is_empty() && uses.iter().all(|face_use| face_use.joints.is_empty()) {
            uses.clear();
        }
        uses
    }

    pub fn line(&self) -> String {
        let names = [&self.morphs[..], &self.joints].concat().join(", ");
        let what = match self.set {
            _ if names.is_empty() => "none found".into(),
            _ if self.is_idle => format!("{names}, which the file leaves empty"),
            _ if !self.joints.is_empty() => format!("by joints: {names}"),
            Some(set) => format!("{set}: {names}"),
            None => names,
        };
        format!("{:<10} {what}", self.job)
    }
}
