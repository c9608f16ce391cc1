// Moves a source's hips forward, and prints how the target's follow.
//
//   cc example.c -I. -L LIBRARY_FOLDER -lrigcast_runtime -o example && ./example SETUP_FILE SOURCE_HIPS TARGET_HIPS
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rigcast.h"

static void fail(const char *what, const char *why) {
    fprintf(stderr, "%s: %s\n", what, why);
    exit(1);
}

static void check(RigcastStatus status) {
    if (status != RIGCAST_STATUS_OK) fail("rigcast", rigcast_last_error());
}

static RigcastRetargeter *load(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0) fail(path, "cannot be read");
    size_t length = (size_t)ftell(file);
    uint8_t *bytes = (uint8_t *)malloc(length);
    rewind(file);
    if (!bytes || fread(bytes, 1, length, file) != length) fail(path, "cannot be read");
    fclose(file);

    RigcastRetargeter *retargeter;
    check(rigcast_retargeter_load(bytes, length, &retargeter));
    free(bytes);
    return retargeter;
}

static RigcastPose *rest_pose(const RigcastJoint *joints, size_t count) {
    RigcastPose *pose = (RigcastPose *)malloc(count * sizeof *pose);
    if (!pose) fail("pose", "out of memory");
    for (size_t joint = 0; joint < count; joint++) pose[joint] = joints[joint].rest;
    return pose;
}

// A game matches every joint to its own skeleton in this way, once.
static size_t find(const RigcastJoint *joints, size_t count, const char *name) {
    size_t joint = 0;
    while (joint < count && strcmp(joints[joint].name, name) != 0) joint++;
    if (joint == count) fail(name, "no such joint");
    return joint;
}

int main(int count, char **arguments) {
    if (count != 4) fail("usage", "example SETUP_FILE SOURCE_HIPS TARGET_HIPS");
    RigcastRetargeter *retargeter = load(arguments[1]);
    RigcastDescription pair;
    RigcastInstance *character;
    check(rigcast_retargeter_describe(retargeter, &pair));
    check(rigcast_instance_new(retargeter, &character));
    RigcastPose *source = rest_pose(pair.source_joints, pair.source_count);
    RigcastPose *target = rest_pose(pair.target_joints, pair.target_count);
    float *source_hips = source[find(pair.source_joints, pair.source_count, arguments[2])].translation;
    float *target_hips = target[find(pair.target_joints, pair.target_count, arguments[3])].translation;

    for (int frame = 0; frame < 10; frame++) {
        // A game's own animation would fill `source` here.
        source_hips[2] += 0.02f;
        check(rigcast_instance_retarget(character, source, pair.source_count, 1.0f / 30, target, pair.target_count));
        printf("frame %d: %s is at %.3f %.3f %.3f\n", frame, arguments[3], target_hips[0], target_hips[1], target_hips[2]);
    }

    free(source);
    free(target);
    rigcast_instance_free(character);
    rigcast_retargeter_free(retargeter);
    return 0;
}
