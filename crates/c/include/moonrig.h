// moonrig: runs a Lua animation script inside a game. This header is generated from the source in crates/c.
//
// - Space is right-handed with +Y up, in metres. A yaw is in degrees from +Z toward +X, and a matrix is 4 by 4 in columns.
// - A function that returns a MoonrigStatus never unwinds or aborts. After a failure, moonrig_last_error says why.
// - Text is UTF-8 and ends in a zero. The library copies what you pass, and you free nothing that it returns.
//   Returned text lasts until the scene is closed, unless its function says otherwise.
// - A list is written to your array, up to `capacity` items, and `count` is set to how many there are in all.
//   Pass a null array with a capacity of 0 to ask only that.
// - A scene belongs to the thread that opened it, and any other gets MOONRIG_STATUS_WRONG_THREAD. Several scenes may run
//   on several threads. A ground callback must not call its own scene.

#ifndef MOONRIG_H
#define MOONRIG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call went. Later versions may add failures.
enum MoonrigStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It worked.
  MOONRIG_STATUS_OK = 0,
  // An argument is null, out of range or of the wrong kind, or a skeleton does not match.
  MOONRIG_STATUS_INVALID = 1,
  // No character, parameter, layer, key or clip has the name.
  MOONRIG_STATUS_UNKNOWN_NAME = 2,
  // A file does not exist.
  MOONRIG_STATUS_NOT_FOUND = 3,
  // A file can't be read or decoded.
  MOONRIG_STATUS_BAD_FILE = 4,
  // The script does not compile, or it raised an error.
  MOONRIG_STATUS_SCRIPT = 5,
  // A limit of time, memory or size was passed.
  MOONRIG_STATUS_LIMIT = 6,
  // The scene belongs to another thread, or this is its own ground callback.
  MOONRIG_STATUS_WRONG_THREAD = 7,
  // The library has a fault. The scene can only be closed.
  MOONRIG_STATUS_INTERNAL = 8,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MoonrigStatus MoonrigStatus;
#else
typedef int32_t MoonrigStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a parameter holds.
enum MoonrigKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // A number from -1e9 to 1e9.
  MOONRIG_KIND_NUMBER = 0,
  // A boolean, or whether a trigger is set.
  MOONRIG_KIND_BOOL = 1,
  // A string.
  MOONRIG_KIND_TEXT = 2,
  // X, Y and Z.
  MOONRIG_KIND_VECTOR = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MoonrigKind MoonrigKind;
#else
typedef int32_t MoonrigKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A running script.
typedef struct MoonrigScene MoonrigScene;

// UTF-8 that ends in a zero.
typedef const char *MoonrigText;

// A handle to one of a scene's characters. It stands for the name, so it survives a reload.
typedef uint32_t MoonrigCharacter;

// Where a character is, and how it moves.
typedef struct MoonrigBody {
  // Its origin in the world.
  double position[3];
  // Its velocity in metres a second.
  double velocity[3];
  // Its heading.
  double yaw;
  // The factor on its model's size.
  double scale;
  // Whether its controller is jumping, falling or sliding.
  bool is_airborne;
} MoonrigBody;

// Something that a clip, a state machine, a controller or a ragdoll reported. A field that does not apply is null or 0.
typedef struct MoonrigEvent {
  // The scene's seconds at which it happened, within the tick.
  double time;
  // Tells apart two playings of one clip.
  uint64_t playback;
  // The name of the character that it happened to.
  MoonrigText character;
  // "footstep", "state_enter", or a clip's own name for it.
  MoonrigText name;
  // The layer that it came from.
  MoonrigText layer;
  // "open" or "close", for a window.
  MoonrigText edge;
  // Why a window closed or a playback ended: "finished", "interrupted" or "reloaded".
  MoonrigText reason;
  // The state's path, in "state_enter" and "state_exit".
  MoonrigText state;
  // The clip that it came from.
  MoonrigText clip;
  // The foot of a "footstep".
  MoonrigText foot;
  // The surface that a "footstep", a "touch_ground" or a "crash" landed on.
  MoonrigText surface;
  // The ragdoll's part that struck the ground in a "crash".
  MoonrigText part;
  // The trigger of "trigger_expired".
  MoonrigText trigger;
  // The clip's blend weight, from 0 to 1.
  float weight;
  // The speed of a "crash", a "leave_ground" or a "touch_ground", in metres a second.
  float speed;
  // Where a "crash" happened.
  float position[3];
} MoonrigEvent;

// A parameter's value.
typedef struct MoonrigValue {
  // A vector. A number is the first of these, and so is a boolean, as 0 or 1.
  double numbers[3];
  // A string, and otherwise null.
  MoonrigText text;
  // Which of those it is.
  MoonrigKind kind;
} MoonrigValue;

// One joint of a character's model. Parents come before their children.
typedef struct MoonrigJoint {
  // Its name in the model's file.
  MoonrigText name;
  // Its parent's index, or -1.
  int32_t parent;
} MoonrigJoint;

// A joint or a bone relative to its parent. It scales, then rotates, then translates.
typedef struct MoonrigTransform {
  // X, Y and Z.
  float translation[3];
  // A unit quaternion: X, Y, Z and W.
  float rotation[4];
  // The scale along each of its axes.
  float scale[3];
} MoonrigTransform;

// A 4 by 4 matrix.
typedef struct MoonrigMatrix {
  // Its columns, one after another. The translation is at 12, 13 and 14.
  float elements[16];
} MoonrigMatrix;

// One bone or node of the engine's own skeleton.
typedef struct MoonrigBone {
  // Its name. A joint's name or humanoid role matches it, whatever their letter case and punctuation.
  MoonrigText name;
  // Its parent's index, or -1. The bones may be in any order.
  int32_t parent;
  // Its rest transform, relative to its parent.
  struct MoonrigMatrix rest;
} MoonrigBone;

// A handle to an engine's skeleton that one character drives.
typedef uint32_t MoonrigBinding;

// A question to the host's world: a ray, or a sphere that moves.
typedef struct MoonrigCast {
  // Where it starts.
  float origin[3];
  // A unit vector.
  float direction[3];
  // The sphere's radius, or 0 for a ray.
  float radius;
  // The farthest that a hit may be.
  float max_distance;
} MoonrigCast;

// The first surface that a cast meets.
typedef struct MoonrigHit {
  // How far the ray, or the sphere's centre, went.
  float distance;
  // The surface's normal, of any length.
  float normal[3];
  // The name that footsteps report, or null. It must last until this thread's next cast.
  MoonrigText surface;
} MoonrigHit;

// Answers a cast: fills in `hit` and returns true, or returns false for a miss. It must not throw.
typedef bool (*MoonrigCastFunction)(void *user, const struct MoonrigCast *cast, struct MoonrigHit *hit);

// The host's world, which takes the place of the level floor. The script's own pieces of ground lie on top of it.
typedef struct MoonrigGround {
  // Called while a scene opens, steps or reloads. If it is null, the scene has the level floor.
  MoonrigCastFunction cast;
  // Passed to `cast`. It must last until the scene is closed.
  void *user;
  // Whether `cast` takes spheres. If not, each becomes about 20 rays.
  bool has_spheres;
  // Whether several threads may call `cast` at once. If not, only the scene's own does, and a crowd uses one core.
  bool is_thread_safe;
} MoonrigGround;

// How a scene runs. Start from `moonrig_default_options`.
typedef struct MoonrigOptions {
  // Ticks a second; 60 by default.
  double rate;
  // The seed of `math.random`; 0 by default.
  uint64_t seed;
  // The most inputs that are recorded, at about 100 bytes each; 250,000 by default. Past it the recording is dropped.
  size_t max_recorded_inputs;
  // The host's world; none by default.
  struct MoonrigGround ground;
} MoonrigOptions;

// A file in memory.
typedef struct MoonrigFile {
  // Its path, with `/` between folders.
  MoonrigText path;
  // Its contents.
  const uint8_t *bytes;
  // How many bytes it has.
  size_t length;
} MoonrigFile;

// A scene's time.
typedef struct MoonrigClock {
  // Seconds since the start.
  double time;
  // Seconds in one tick.
  double dt;
} MoonrigClock;

// A sound that is playing. The library makes no sound: start one when its id appears, and stop it when that goes.
typedef struct MoonrigLine {
  // Tells this playing from every other in the scene.
  uint64_t id;
  // The seconds that it has played for.
  double position;
  // The seconds that it lasts.
  double duration;
  // The name of the character who says it, or null.
  MoonrigText speaker;
  // Its recording's path, or null for a line that has only words.
  MoonrigText path;
  // Its words, or null.
  MoonrigText text;
  // A linear gain, where 1 plays it as recorded.
  float volume;
} MoonrigLine;

// Where the script's camera is.
typedef struct MoonrigCamera {
  // Its position.
  float position[3];
  // The point that it looks at.
  float target[3];
  // Degrees from the top of the picture to its bottom. It is 0 if the script has no camera.
  float fov;
} MoonrigCamera;

// One triangle of a piece of ground.
typedef struct MoonrigTriangle {
  // Its corners, anticlockwise from outside.
  float corners[3][3];
} MoonrigTriangle;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Holds or releases a key of `mr.input`, such as "w" or "pad_south".
MoonrigStatus moonrig_set_key(const struct MoonrigScene *scene, MoonrigText key, bool is_down);

// Moves an axis of `mr.input`, such as "left_x".
MoonrigStatus moonrig_set_axis(const struct MoonrigScene *scene, MoonrigText axis, double value);

// Steers a character that has a controller, in metres a second, until the next call. It faces the way that it goes.
MoonrigStatus moonrig_steer(const struct MoonrigScene *scene, MoonrigCharacter character, double x, double z);

// Like `moonrig_steer`, but the character faces `yaw`.
MoonrigStatus moonrig_strafe(const struct MoonrigScene *scene,
                             MoonrigCharacter character,
                             double x,
                             double z,
                             double yaw);

// Makes a character that has a controller jump by `height`, or by its own `jump_height` if that is 0.
MoonrigStatus moonrig_jump(const struct MoonrigScene *scene, MoonrigCharacter character, double height);

// Puts a character where the game has it.
MoonrigStatus moonrig_place(const struct MoonrigScene *scene,
                            MoonrigCharacter character,
                            double x,
                            double y,
                            double z,
                            double yaw);

// Sets the metres a second by which a character with no controller moves, and which its clips match.
MoonrigStatus moonrig_set_velocity(const struct MoonrigScene *scene,
                                   MoonrigCharacter character,
                                   double x,
                                   double y,
                                   double z);

// Reads where a character is.
MoonrigStatus moonrig_body(const struct MoonrigScene *scene, MoonrigCharacter character, struct MoonrigBody *body);

// Reads a layer's active state, as in "move/run".
MoonrigStatus moonrig_state(const struct MoonrigScene *scene,
                            MoonrigCharacter character,
                            MoonrigText layer,
                            MoonrigText *name);

// Lists the events of the last tick: character by character, and each one's in order of time.
MoonrigStatus moonrig_events(const struct MoonrigScene *scene,
                             struct MoonrigEvent *events,
                             size_t capacity,
                             size_t *count);

// Sets a parameter that is a number.
MoonrigStatus moonrig_set_number(const struct MoonrigScene *scene,
                                 MoonrigCharacter character,
                                 MoonrigText name,
                                 double value);

// Sets a parameter that is a boolean.
MoonrigStatus moonrig_set_bool(const struct MoonrigScene *scene,
                               MoonrigCharacter character,
                               MoonrigText name,
                               bool value);

// Sets a parameter that is a string.
MoonrigStatus moonrig_set_text(const struct MoonrigScene *scene,
                               MoonrigCharacter character,
                               MoonrigText name,
                               MoonrigText value);

// Sets a parameter that is a vector.
MoonrigStatus moonrig_set_vector(const struct MoonrigScene *scene,
                                 MoonrigCharacter character,
                                 MoonrigText name,
                                 double x,
                                 double y,
                                 double z);

// Sets a trigger.
MoonrigStatus moonrig_fire(const struct MoonrigScene *scene, MoonrigCharacter character, MoonrigText trigger);

// Reads a parameter.
MoonrigStatus moonrig_get(const struct MoonrigScene *scene,
                          MoonrigCharacter character,
                          MoonrigText name,
                          struct MoonrigValue *value);

// Lists the names of a character's parameters and triggers.
MoonrigStatus moonrig_param_names(const struct MoonrigScene *scene,
                                  MoonrigCharacter character,
                                  MoonrigText *names,
                                  size_t capacity,
                                  size_t *count);

// Lists a character's joints. A reload may change them.
MoonrigStatus moonrig_joints(const struct MoonrigScene *scene,
                             MoonrigCharacter character,
                             struct MoonrigJoint *joints,
                             size_t capacity,
                             size_t *count);

// Lists each joint relative to its parent. The character's own position, yaw and scale are in none of them.
MoonrigStatus moonrig_local_pose(const struct MoonrigScene *scene,
                                 MoonrigCharacter character,
                                 struct MoonrigTransform *transforms,
                                 size_t capacity,
                                 size_t *count);

// Lists each joint in the world.
MoonrigStatus moonrig_world_pose(const struct MoonrigScene *scene,
                                 MoonrigCharacter character,
                                 struct MoonrigMatrix *matrices,
                                 size_t capacity,
                                 size_t *count);

// Lists the names of a character's morphs.
MoonrigStatus moonrig_morph_names(const struct MoonrigScene *scene,
                                  MoonrigCharacter character,
                                  MoonrigText *names,
                                  size_t capacity,
                                  size_t *count);

// Lists how much each morph shows, where 1 is all of it.
MoonrigStatus moonrig_morph_weights(const struct MoonrigScene *scene,
                                    MoonrigCharacter character,
                                    float *weights,
                                    size_t capacity,
                                    size_t *count);

// Finds the index in `moonrig_morph_weights`, or -1, of each of the `count` morphs that the engine has on one mesh.
MoonrigStatus moonrig_find_morphs(const struct MoonrigScene *scene,
                                  MoonrigCharacter character,
                                  MoonrigText mesh,
                                  const MoonrigText *names,
                                  int32_t *indices,
                                  size_t count);

// Fits a skeleton that the engine imported from the character's model, or from its exported GLB. Its names, axes, units
// and extra nodes may differ. If it has other bones or proportions, the failure says which.
MoonrigStatus moonrig_bind(const struct MoonrigScene *scene,
                           MoonrigCharacter character,
                           const struct MoonrigBone *bones,
                           size_t bone_count,
                           MoonrigBinding *binding);

// Frees a binding before its scene is closed. A later one may get the same handle.
MoonrigStatus moonrig_unbind(const struct MoonrigScene *scene, MoonrigBinding binding);

// Lists each of a binding's bones relative to its parent. A top bone is relative to the character's `MoonrigBody`.
MoonrigStatus moonrig_bound_local_pose(const struct MoonrigScene *scene,
                                       MoonrigBinding binding,
                                       struct MoonrigTransform *transforms,
                                       size_t capacity,
                                       size_t *count);

// Lists each of a binding's bones in the world.
MoonrigStatus moonrig_bound_world_pose(const struct MoonrigScene *scene,
                                       MoonrigBinding binding,
                                       struct MoonrigMatrix *matrices,
                                       size_t capacity,
                                       size_t *count);

// The options that a null pointer stands for.
struct MoonrigOptions moonrig_default_options(void);

// Opens a pack (`.moonrig`) or a script (`.lua`) on the disk. `options` may be null. After a failure, `*scene` is null.
MoonrigStatus moonrig_open(MoonrigText path, const struct MoonrigOptions *options, struct MoonrigScene **scene);

// Like `moonrig_open`, but reads nothing from the disk. `path` names one of `files`: a pack, or a script whose assets
// are the others.
MoonrigStatus moonrig_open_bytes(MoonrigText path,
                                 const struct MoonrigFile *files,
                                 size_t file_count,
                                 const struct MoonrigOptions *options,
                                 struct MoonrigScene **scene);

// Adds or replaces a file of a scene from `moonrig_open_bytes`. It counts as a save, which `moonrig_reload` takes up.
MoonrigStatus moonrig_put_file(const struct MoonrigScene *scene, const struct MoonrigFile *file);

// Frees a scene, with all its handles and text. A null scene is ignored.
MoonrigStatus moonrig_close(struct MoonrigScene *scene);

// Takes one tick. A script's error is reported once, and the tick has still been taken, so the game can go on.
MoonrigStatus moonrig_step(const struct MoonrigScene *scene);

// Tells whether any of the scene's files has been saved since it was loaded. It reads them, so ask a few times a second.
MoonrigStatus moonrig_has_changed(const struct MoonrigScene *scene,
                                  bool *has_changed);

// Takes one tick with the files as they are now, and keeps the scene's state. After a failure no tick was taken, and
// the last good version goes on.
MoonrigStatus moonrig_reload(const struct MoonrigScene *scene);

// Reads the scene's time.
MoonrigStatus moonrig_clock(const struct MoonrigScene *scene, struct MoonrigClock *clock);

// Hashes every character's position, parameters and pose. Two runs that have come apart differ in it.
MoonrigStatus moonrig_fingerprint(const struct MoonrigScene *scene, uint64_t *hash);

// Takes the oldest thing that the script has printed or been warned of, or gives null. It lasts until the next call
// on the scene.
MoonrigStatus moonrig_next_message(const struct MoonrigScene *scene, MoonrigText *message);

// Gives all that the host has written so far, as the text of a `.rec` file for `moonrig run SCRIPT --input FILE`.
// It lasts until the next call on the scene.
MoonrigStatus moonrig_recording(const struct MoonrigScene *scene, MoonrigText *text);

// Lists the characters' names, in the order declared.
MoonrigStatus moonrig_character_names(const struct MoonrigScene *scene,
                                      MoonrigText *names,
                                      size_t capacity,
                                      size_t *count);

// Finds a character by its name. One name always gives the same handle.
MoonrigStatus moonrig_find_character(const struct MoonrigScene *scene, MoonrigText name, MoonrigCharacter *character);

// Lists the sounds that are playing, in the order started.
MoonrigStatus moonrig_lines(const struct MoonrigScene *scene,
                            struct MoonrigLine *lines,
                            size_t capacity,
                            size_t *count);

// Lists the bytes of a playing line's recording, as its file was saved: WAV, Ogg Vorbis, FLAC or MP3.
MoonrigStatus moonrig_line_file(const struct MoonrigScene *scene,
                                uint64_t line,
                                uint8_t *bytes,
                                size_t capacity,
                                size_t *count);

// Reads the script's camera.
MoonrigStatus moonrig_camera(const struct MoonrigScene *scene, struct MoonrigCamera *camera);

// Lists, for each piece of ground that the script added, the matrix that takes its triangles to the world.
MoonrigStatus moonrig_piece_matrices(const struct MoonrigScene *scene,
                                     struct MoonrigMatrix *matrices,
                                     size_t capacity,
                                     size_t *count);

// Lists the triangles of one of those pieces, for a host that draws them.
MoonrigStatus moonrig_piece_triangles(const struct MoonrigScene *scene,
                                      size_t piece,
                                      struct MoonrigTriangle *triangles,
                                      size_t capacity,
                                      size_t *count);

// The message of this thread's last failure, with the file and line where there is one. It lasts until the next failure.
MoonrigText moonrig_last_error(void);

// The library's version, such as "0.1.0".
MoonrigText moonrig_version(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MOONRIG_H */
