/* rigcast's retargeting runtime. See docs/runtimes.md. This file is generated from crates/capi by `just generate`. */

#ifndef RIGCAST_H
#define RIGCAST_H

#include <stddef.h>
#include <stdint.h>

// How a call went. `rigcast_last_error` has the cause in words.
typedef enum RigcastStatus {
  RIGCAST_STATUS_OK = 0,
  // A pointer is null, or an index is out of range.
  RIGCAST_STATUS_BAD_ARGUMENT = 1,
  // The set-up file was written by a later release.
  RIGCAST_STATUS_NEWER_FORMAT = 2,
  // The bytes are no set-up file, or a damaged one.
  RIGCAST_STATUS_DAMAGED = 3,
  RIGCAST_STATUS_UNKNOWN_PROFILE = 4,
  // A pose does not have one entry for each joint.
  RIGCAST_STATUS_JOINT_COUNT = 5,
  // A pose, time or ground is not finite, or is out of range.
  RIGCAST_STATUS_BAD_NUMBER = 6,
  // The control tracks are of another retargeter or profile, or lack the frame.
  RIGCAST_STATUS_WRONG_CONTROLS = 7,
  // A fault in rigcast. Reset the instance, or free it.
  RIGCAST_STATUS_INTERNAL = 8,
} RigcastStatus;

// What the ops decided from seeing a whole clip. It serves every instance of one retargeter.
typedef struct RigcastControls RigcastControls;

// One character's working memory. It can move between threads, and is used by one at a time.
typedef struct RigcastInstance RigcastInstance;

// A set-up, bound. It never changes, so all characters and threads can share one.
typedef struct RigcastRetargeter RigcastRetargeter;

// A joint's transform in its parent's space, in the axes and unit of the skeleton's own file.
typedef struct RigcastPose {
  float translation[3];
  // A quaternion: x, y, z, w.
  float rotation[4];
  float scale[3];
} RigcastPose;

// The ground under one foot, in the axes and unit of the target's own file.
typedef struct RigcastGround {
  // How far it is above the floor that the target stands on at rest.
  float height;
  float normal[3];
} RigcastGround;

// One joint of a skeleton. Parents come before their children.
typedef struct RigcastJoint {
  // In UTF-8.
  const char *name;
  // -1 at the top.
  int32_t parent;
  struct RigcastPose rest;
} RigcastJoint;

// The lists of a retargeter. They last as long as it does.
typedef struct RigcastDescription {
  // The joints of a pose that goes in.
  const struct RigcastJoint *source_joints;
  size_t source_count;
  // The joints of a pose that comes out.
  const struct RigcastJoint *target_joints;
  size_t target_count;
  // The target's joint at the end of each leg.
  const uint32_t *feet;
  size_t foot_count;
  const char *const *profiles;
  size_t profile_count;
} RigcastDescription;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

enum RigcastStatus rigcast_instance_new(const struct RigcastRetargeter *retargeter, struct RigcastInstance **out);

void rigcast_instance_free(struct RigcastInstance *instance);

// Retargets the pose that comes `seconds` after the last one. It allocates nothing, and a bad pose changes nothing.
enum RigcastStatus rigcast_instance_retarget(struct RigcastInstance *instance,
                                             const struct RigcastPose *source,
                                             size_t source_count,
                                             float seconds,
                                             struct RigcastPose *target,
                                             size_t target_count);

// Forgets the frames so far. Call it at a cut or a teleport.
enum RigcastStatus rigcast_instance_reset(struct RigcastInstance *instance);

// Leaves out the ops whose `max_lod` is lower. 0, the finest, is the default.
enum RigcastStatus rigcast_instance_set_lod(struct RigcastInstance *instance, uint32_t lod);

// `name` is in UTF-8; null is the stack as written.
enum RigcastStatus rigcast_instance_set_profile(struct RigcastInstance *instance, const char *name);

// `foot` is a place among the description's `feet`. A null ground is the level floor.
enum RigcastStatus rigcast_instance_set_ground(struct RigcastInstance *instance,
                                               size_t foot,
                                               const struct RigcastGround *ground);

// Looks at a whole clip as a build does. `clip` holds `frames` poses of `source_count` joints each. It allocates.
enum RigcastStatus rigcast_instance_prepare(const struct RigcastInstance *instance,
                                            const struct RigcastPose *clip,
                                            size_t source_count,
                                            size_t frames,
                                            float fps,
                                            struct RigcastControls **out);

// Retargets one frame of a prepared clip, in any order, with the result that a build gives. It allocates nothing.
enum RigcastStatus rigcast_instance_retarget_prepared(struct RigcastInstance *instance,
                                                      const struct RigcastPose *source,
                                                      size_t source_count,
                                                      const struct RigcastControls *controls,
                                                      size_t frame,
                                                      struct RigcastPose *target,
                                                      size_t target_count);

void rigcast_controls_free(struct RigcastControls *controls);

// Loads the file that `rigcast setup` wrote. The bytes are not kept.
enum RigcastStatus rigcast_retargeter_load(const uint8_t *bytes, size_t length, struct RigcastRetargeter **out);

enum RigcastStatus rigcast_retargeter_describe(const struct RigcastRetargeter *retargeter,
                                               struct RigcastDescription *out);

// Its instances and control tracks may outlive it. Null is ignored, as by every function that frees.
void rigcast_retargeter_free(struct RigcastRetargeter *retargeter);

// Why this thread's last call that failed did so, in UTF-8. It holds until the next failure, and is never null.
const char *rigcast_last_error(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* RIGCAST_H */
