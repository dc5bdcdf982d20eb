/* Builds a grid from points, dilates it, looks points up in it and writes it to a file. It uses the first GPU if
 * there is one, and counts its memory through an allocator with a limit.
 *
 *     make capi
 *     cc capi/example/example.c -Icapi -Lbuild -lvoxtree -lm -Wl,-rpath,"$PWD/build" -o build/example
 *     build/example spiral.nvdb
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "voxtree.h"

enum { POINTS = 100000 };

static void check(voxtree_status status) {
    if (status != VOXTREE_OK) {
        fprintf(stderr, "%s: %s\n", voxtree_status_name(status), voxtree_last_error()->message);
        exit(1);
    }
}

int main(int argc, char **argv) {
    static float xyz[POINTS][3];
    for (int i = 0; i < POINTS; i++) {
        float turn = 0.001f * (float)i;
        xyz[i][0] = cosf(turn), xyz[i][1] = sinf(turn), xyz[i][2] = 0.02f * turn;
    }

    int32_t gpus, device = 0;
    if (voxtree_count_devices(&gpus) != VOXTREE_OK || gpus == 0) device = VOXTREE_HOST;

    voxtree_allocator pool;
    voxtree_engine engine;
    check(voxtree_pool_allocator_create(device, &VOXTREE_INIT(voxtree_pool_allocator_options, .limit = 256 << 20), &pool));
    check(voxtree_engine_create(device, &VOXTREE_INIT(voxtree_engine_options, .allocator = pool), &engine));
    voxtree_call call = VOXTREE_INIT(voxtree_call, .engine = engine);

    /* A builder takes host arrays on any device. */
    voxtree_grid thin, thick;
    check(voxtree_from_points(&call, &VOXTREE_HOST_ARRAY(xyz, VOXTREE_FLOAT32, POINTS, 3), &VOXTREE_UNIFORM(0.02),
                              &VOXTREE_INIT(voxtree_build_options, .name = "spiral"), &thin));
    check(voxtree_dilate(&call, thin, 26, 1, &thick));

    voxtree_grid_info info = VOXTREE_INIT(voxtree_grid_info);
    check(voxtree_grid_get_info(&call, thick, &info));
    printf("%" PRId64 " voxels in %" PRId64 " leaves\n", info.voxels, info.leaves);

    /* A query's arrays are on the engine's device. */
    float probes[2][3] = {{1, 0, 0}, {0, 0, 0}};
    voxtree_array there = VOXTREE_INIT(voxtree_array), found = there, here = there;
    check(voxtree_upload_array(&call, &VOXTREE_HOST_ARRAY(probes, VOXTREE_FLOAT32, 2, 3), &there));
    check(voxtree_index_points(&call, thick, &there, NULL, &found));
    check(voxtree_download_array(&call, &found, &here));
    const int64_t *indexes = here.data;
    printf("the spiral starts in voxel %" PRId64 ", and its axis has the index %" PRId64 "\n", indexes[0], indexes[1]);

    voxtree_grid on_host;
    check(voxtree_download(&call, thick, &on_host));
    if (argc > 1) check(voxtree_write_file(NULL, argv[1], &on_host, 1, NULL));

    voxtree_handle results[] = {thin, thick, on_host, there.handle, found.handle, here.handle};
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) check(voxtree_close(results[i]));

    voxtree_usage usage = VOXTREE_INIT(voxtree_usage);
    check(voxtree_allocator_get_usage(pool, &usage));
    printf("%" PRId64 " bytes at the peak, and %" PRId64 " now\n", usage.peak_bytes, usage.bytes);
    check(voxtree_close(engine));
    check(voxtree_close(pool));
    return 0;
}
