// Plays reference.bin through the C API, and fails unless every frame has the bits of the Rust result.
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "rigcast.h"

static uint8_t setup[1 << 24];
static RigcastPose source[1024], expected[1024], target[1024];

int main(void) {
    FILE *setup_file = fopen("setup.json", "rb"), *reference = fopen("reference.bin", "rb");
    assert(setup_file && reference);
    RigcastRetargeter *retargeter;
    RigcastDescription pair;
    RigcastInstance *instance;
    assert(rigcast_retargeter_load(setup, 1, &retargeter) == RIGCAST_STATUS_DAMAGED && strlen(rigcast_last_error()) > 9);
    assert(rigcast_retargeter_load(setup, fread(setup, 1, sizeof setup, setup_file), &retargeter) == RIGCAST_STATUS_OK);
    assert(rigcast_retargeter_describe(retargeter, &pair) == RIGCAST_STATUS_OK);
    assert(rigcast_instance_new(retargeter, &instance) == RIGCAST_STATUS_OK);
    assert(pair.foot_count == 2 && strcmp(pair.target_joints[pair.feet[0]].name, "foot_l") == 0);

    int frames = 0;
    for (; fread(source, sizeof *source, pair.source_count, reference) == pair.source_count; frames++) {
        assert(fread(expected, sizeof *expected, pair.target_count, reference) == pair.target_count);
        assert(rigcast_instance_retarget(instance, source, pair.source_count, 1.0f / 30, target, pair.target_count) == RIGCAST_STATUS_OK);
        assert(memcmp(target, expected, pair.target_count * sizeof *target) == 0);
    }
    assert(frames > 30);
    printf("C: %d frames agree\n", frames);
    rigcast_instance_free(instance);
    rigcast_retargeter_free(retargeter);
    return 0;
}
