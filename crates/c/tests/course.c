// course PACK RECORDING: runs engines/course.lua, prints its joints and morphs as a trace does, and saves the recording.
// It then checks the host's ground, reloads, and that no mistake of a game's ends it.

#include "moonrig.h"
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TICKS = 360, MOST = 256 };

#define EXPECT(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "course.c:%d: %s\n%s\n", __LINE__, #condition, moonrig_last_error()), exit(1)))
#define OK(call) EXPECT((call) == MOONRIG_STATUS_OK)
#define FAILS(call, status, words) EXPECT((call) == MOONRIG_STATUS_##status && strstr(moonrig_last_error(), words))

static MoonrigFile text_file(const char *path, const char *text) {
  return (MoonrigFile){path, (const uint8_t *)text, strlen(text)};
}

// Counts the last tick's footsteps on one surface.
static int steps_on(const MoonrigScene *scene, const char *surface) {
  MoonrigEvent events[MOST];
  size_t count;
  int steps = 0;
  OK(moonrig_events(scene, events, MOST, &count));
  for (size_t index = 0; index < count; index++) {
    steps += strcmp(events[index].name, "footstep") == 0 && strcmp(events[index].surface, surface) == 0;
  }
  return steps;
}

static void print_pose(const MoonrigScene *scene, MoonrigCharacter hero) {
  MoonrigJoint joints[MOST];
  MoonrigMatrix pose[MOST];
  MoonrigText morphs[MOST];
  float weights[MOST];
  size_t count;
  OK(moonrig_joints(scene, hero, joints, MOST, &count));
  OK(moonrig_world_pose(scene, hero, pose, MOST, NULL));
  printf("{\"characters\":{\"hero\":{\"joints\":{");
  for (size_t index = 0; index < count; index++) {
    const float *at = &pose[index].elements[12];
    printf("%s\"%s\":[%.9g,%.9g,%.9g]", index ? "," : "", joints[index].name, at[0], at[1], at[2]);
  }
  OK(moonrig_morph_names(scene, hero, morphs, MOST, &count));
  OK(moonrig_morph_weights(scene, hero, weights, MOST, NULL));
  printf("},\"morphs\":{");
  for (size_t index = 0; index < count; index++) {
    printf("%s\"%s\":%.9g", index ? "," : "", morphs[index], weights[index]);
  }
  printf("}}}}\n");
}

static void run_course(const char *pack, const char *recording_path) {
  MoonrigScene *scene;
  MoonrigCharacter hero;
  int steps = 0;
  OK(moonrig_open(pack, NULL, &scene));
  OK(moonrig_find_character(scene, "hero", &hero));
  for (int tick = 0; tick < TICKS; tick++) {
    if (tick == 0) OK(moonrig_steer(scene, hero, 0, 1.4));
    if (tick == 30) OK(moonrig_set_key(scene, "t", true));
    if (tick == 60) OK(moonrig_fire(scene, hero, "wave"));
    if (tick == 150) OK(moonrig_set_number(scene, hero, "smile", 0.75));
    if (tick == 200) OK(moonrig_steer(scene, hero, 2.5, -1));
    if (tick == 260) OK(moonrig_jump(scene, hero, 0));
    OK(moonrig_step(scene));
    steps += steps_on(scene, "stone");
    print_pose(scene, hero);
    if (tick == 70) {
      MoonrigLine line;
      MoonrigText state;
      uint8_t start[4];
      size_t count;
      OK(moonrig_lines(scene, &line, 1, &count));
      EXPECT(count == 1 && strcmp(line.speaker, "hero") == 0 && fabs(line.position - 40 / 60.0) < 0.02);
      OK(moonrig_line_file(scene, line.id, start, sizeof start, &count));
      EXPECT(count > 1000 && memcmp(start, "OggS", 4) == 0);
      OK(moonrig_state(scene, hero, "arm", &state));
      EXPECT(strcmp(state, "wave") == 0);
    }
  }
  EXPECT(steps > 0);
  MoonrigText recording;
  OK(moonrig_recording(scene, &recording));
  FILE *file = fopen(recording_path, "w");
  EXPECT(file && fputs(recording, file) >= 0 && fclose(file) == 0);
  OK(moonrig_close(scene));
}

// A level deck 1 m under the origin. `user` points at the scene, which must refuse a call from here.
static bool cast_at_deck(void *user, const MoonrigCast *cast, MoonrigHit *hit) {
  MoonrigScene *scene = *(MoonrigScene **)user;
  if (scene) {
    FAILS(moonrig_step(scene), WRONG_THREAD, "callback");
    FAILS(moonrig_close(scene), WRONG_THREAD, "callback");
  }
  *hit = (MoonrigHit){(-1 - cast->origin[1]) / cast->direction[1], {0, 1, 0}, "deck"};
  return cast->direction[1] < 0 && hit->distance >= 0 && hit->distance <= cast->max_distance;
}

static void *step_elsewhere(void *scene) {
  FAILS(moonrig_step(scene), WRONG_THREAD, "thread that opened it");
  return NULL;
}

static void walk_on_the_hosts_ground(const char *pack) {
  MoonrigScene *scene = NULL;
  MoonrigCharacter hero;
  MoonrigBody body;
  MoonrigOptions options = moonrig_default_options();
  int steps = 0;
  options.ground.cast = cast_at_deck;
  options.ground.user = &scene;
  OK(moonrig_open(pack, &options, &scene));
  OK(moonrig_find_character(scene, "hero", &hero));
  OK(moonrig_strafe(scene, hero, 1.4, 0, 90));
  for (int tick = 0; tick < 150; tick++) {
    OK(moonrig_step(scene));
    steps += steps_on(scene, "deck");
  }
  OK(moonrig_body(scene, hero, &body));
  EXPECT(steps > 1 && fabs(body.position[1] + 1) < 0.01 && body.position[0] > 1 && !body.is_airborne);
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, step_elsewhere, scene) == 0 && pthread_join(thread, NULL) == 0);
  OK(moonrig_close(scene));
}

#define POST \
  "local mr = require 'moonrig'\n" \
  "local model = mr.model { joints = { { name = 'base' }, { name = 'top', parent = 'base', position = mr.vec3(0, 1, 0) } } }\n" \
  "local post = mr.character('post', { model = model, params = { mood = 'calm' } })\n"

static void survive_mistakes(void) {
  MoonrigScene *scene;
  MoonrigCharacter post;
  MoonrigText message;
  MoonrigValue value;
  MoonrigBinding binding;
  MoonrigMatrix pose[2];
  bool has_changed;
  MoonrigFile file = text_file("a.lua", "\nlocal = 1");
  FAILS(moonrig_open("absent.moonrig", NULL, &scene), NOT_FOUND, "absent.moonrig");
  FAILS(moonrig_open_bytes("a.lua", &file, 1, NULL, &scene), SCRIPT, "a.lua:2");
  FAILS(moonrig_step(scene), INVALID, "null");
  OK(moonrig_close(scene));

  file = text_file("a.lua", POST "function mr.update() error('oops') end");
  OK(moonrig_open_bytes("a.lua", &file, 1, NULL, &scene));
  OK(moonrig_find_character(scene, "post", &post));
  FAILS(moonrig_step(scene), SCRIPT, "a.lua:4: oops");
  OK(moonrig_step(scene));
  FAILS(moonrig_set_number(scene, post + 1, "mood", 1), INVALID, "handle");
  FAILS(moonrig_set_text(scene, post, "mod", "cross"), UNKNOWN_NAME, "mood");
  FAILS(moonrig_set_text(scene, post, "mood", "\xff"), INVALID, "UTF-8");
  FAILS(moonrig_place(scene, post, NAN, 0, 0, 0), INVALID, "NaN");
  FAILS(moonrig_local_pose(scene, post, NULL, 2, NULL), INVALID, "null");
  OK(moonrig_set_text(scene, post, "mood", "cross"));

  file = text_file("a.lua", POST "while true do end");
  OK(moonrig_put_file(scene, &file));
  FAILS(moonrig_reload(scene), LIMIT, "a.lua:4");
  file = text_file("a.lua", POST "print('mended')");
  OK(moonrig_put_file(scene, &file));
  OK(moonrig_has_changed(scene, &has_changed));
  OK(moonrig_reload(scene));
  OK(moonrig_next_message(scene, &message));
  EXPECT(has_changed && message && strcmp(message, "mended") == 0);
  OK(moonrig_get(scene, post, "mood", &value));
  EXPECT(value.kind == MOONRIG_KIND_TEXT && strcmp(value.text, "cross") == 0);

  // This engine has the post in centimetres, with its child first.
  MoonrigBone bones[] = {{"Top", 1, {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 100, 0, 1}}},
                         {"Base", -1, {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}}}};
  OK(moonrig_bind(scene, post, bones, 2, &binding));
  OK(moonrig_place(scene, post, 3, 0, 0, 0));
  OK(moonrig_step(scene));
  OK(moonrig_bound_world_pose(scene, binding, pose, 2, NULL));
  EXPECT(fabs(pose[0].elements[12] - 3) < 1e-5 && fabs(pose[0].elements[13] - 1) < 1e-5);
  OK(moonrig_unbind(scene, binding));
  FAILS(moonrig_bound_world_pose(scene, binding, pose, 2, NULL), INVALID, "handle");
  bones[1].parent = 0;
  FAILS(moonrig_bind(scene, post, bones, 2, &binding), INVALID, "own ancestors");
  FAILS(moonrig_bind(scene, post, bones, 0, &binding), INVALID, "does not match");
  OK(moonrig_close(scene));
}

int main(int count, char **arguments) {
  EXPECT(count == 3);
  run_course(arguments[1], arguments[2]);
  walk_on_the_hosts_ground(arguments[1]);
  survive_mistakes();
  return 0;
}
