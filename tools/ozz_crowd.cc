// The crowd workload in ozz-animation 0.16, for the comparison in docs/measurements.md.
// Usage: ozz_crowd WORKLOAD_FOLDER CLIPS. Prints nanoseconds for one character and one tick.
//
// Build it in a checkout of ozz-animation:
//   g++ -O3 -DNDEBUG -std=c++17 -w -Iinclude -Isrc PATH/TO/ozz_crowd.cc -o ozz_crowd $(find src/base -name '*.cc')
//       src/animation/runtime/{animation,blending_job,local_to_model_job,sampling_job,skeleton}.cc

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "ozz/animation/runtime/animation.h"
#include "ozz/animation/runtime/blending_job.h"
#include "ozz/animation/runtime/local_to_model_job.h"
#include "ozz/animation/runtime/sampling_job.h"
#include "ozz/animation/runtime/skeleton.h"
#include "ozz/base/containers/vector.h"
#include "ozz/base/io/archive.h"
#include "ozz/base/io/stream.h"
#include "ozz/base/maths/simd_math.h"
#include "ozz/base/maths/soa_transform.h"

using namespace ozz;
using namespace ozz::animation;

constexpr int kCharacters = 1000, kTicks = 120, kJoints = 64, kSoaJoints = kJoints / 4;

void require(bool holds, const std::string& problem) {
  if (!holds) {
    std::fprintf(stderr, "%s\n", problem.c_str());
    std::exit(1);
  }
}

template <class T>
void load(const std::string& path, T& into) {
  io::File file(path.c_str(), "rb");
  require(file.opened(), "can't open " + path);
  io::IArchive archive(&file);
  archive >> into;
}

struct Character {
  SamplingJob::Context contexts[3];
  math::Float4x4 models[kJoints];
};

// Both sides must do the same work, so the result is held to the workload's reference pose.
void check_tick_37(const std::string& folder, const std::vector<Character>& crowd) {
  static float expected[16][kJoints][16];
  io::File file((folder + "/pose_tick37.f32").c_str(), "rb");
  require(file.opened() && file.Read(expected, sizeof expected) == sizeof expected, "can't read pose_tick37.f32");
  for (int index = 0; index < 16; index++) {
    for (int joint = 0; joint < kJoints; joint++) {
      const auto miss = crowd[index].models[joint].cols[3] - math::simd_float4::LoadPtrU(&expected[index][joint][12]);
      require(math::GetX(math::Length3(miss)) < 0.006f, "the pose is not the workload's");
    }
  }
}

int main(int argc, char** argv) {
  const int clip_count = argc == 3 ? std::atoi(argv[2]) : 0;
  require(clip_count > 0 && clip_count % 3 == 0, "usage: ozz_crowd WORKLOAD_FOLDER CLIPS, with CLIPS a multiple of 3");
  const std::string folder = argv[1];

  Skeleton skeleton;
  load(folder + "/skeleton.ozz", skeleton);
  // Further clips are copies of the first three, each in memory of its own.
  std::vector<Animation> clips(clip_count);
  for (int clip = 0; clip < clip_count; clip++) load(folder + "/clip" + std::to_string(clip % 3) + ".ozz", clips[clip]);
  std::vector<Character> crowd(kCharacters);
  for (auto& character : crowd) {
    for (auto& context : character.contexts) context.Resize(kJoints);
  }

  // The upper body layer covers joints j01 to j47. One blending job mixes all three clips.
  math::SimdFloat4 upper_weights[kSoaJoints], base_weights[kSoaJoints];
  for (int group = 0; group < kSoaJoints; group++) {
    float weights[4];
    for (int lane = 0; lane < 4; lane++) {
      const int joint = std::atoi(skeleton.joint_names()[4 * group + lane] + 1);
      weights[lane] = joint >= 1 && joint <= 47 ? 0.7f : 0.f;
    }
    upper_weights[group] = math::simd_float4::LoadPtrU(weights);
    base_weights[group] = math::simd_float4::one() - upper_weights[group];
  }

  // All characters share these buffers, which keeps them in the cache.
  math::SoaTransform sampled[3][kSoaJoints], local[kSoaJoints];
  const auto run_tick = [&](int tick) {
    for (int index = 0; index < kCharacters; index++) {
      const double phase = std::fmod(0.61803398875 * index, 1.0);
      const float mix = 0.25f + 0.5f * phase, weights[3] = {1 - mix, mix, 1};
      BlendingJob::Layer layers[3];
      bool done = true;
      for (int clip = 0; clip < 3; clip++) {
        const double time = phase + tick / 60.0 + 0.25 * clip;
        SamplingJob sampling;
        sampling.animation = &clips[3 * index % clip_count + clip];
        sampling.context = &crowd[index].contexts[clip];
        sampling.ratio = time - std::floor(time);
        sampling.output = sampled[clip];
        done &= sampling.Run();
        layers[clip].transform = sampled[clip];
        layers[clip].weight = weights[clip];
        layers[clip].joint_weights = clip == 2 ? upper_weights : base_weights;
      }
      BlendingJob blending;
      blending.layers = layers;
      blending.rest_pose = skeleton.joint_rest_poses();
      blending.output = local;
      LocalToModelJob local_to_model;
      local_to_model.skeleton = &skeleton;
      local_to_model.input = local;
      local_to_model.output = crowd[index].models;
      if (!done || !blending.Run() || !local_to_model.Run()) require(false, "a job failed");
    }
  };

  run_tick(37);
  check_tick_37(folder, crowd);
  const auto began = std::chrono::steady_clock::now();
  for (int tick = 38; tick < 38 + kTicks; tick++) run_tick(tick);
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - began;
  std::printf("%.0f\n", elapsed.count() / kCharacters / kTicks);
}
