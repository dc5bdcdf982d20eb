/* maps.c: TSDFs and occupancy, from depth frames and range scans. */
#include "harness.h"

#define MAP(...) (&VOXTREE_INIT(voxtree_map_options, __VA_ARGS__))
/* The pose of a sensor that looks along the world's axes. */
#define AT(x, y, z) {1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z}
#define POSE(x, y, z) ((const double[])AT(x, y, z))

enum { WIDTH = 8, HEIGHT = 6, PIXELS = WIDTH * HEIGHT };

static voxtree_map new_tsdf(const voxtree_map_options *options) {
    voxtree_map *map = new_handle();
    OK(voxtree_tsdf_create(call, UNIT, options, map));
    return *map;
}

static voxtree_map new_occupancy(const voxtree_map_options *options) {
    voxtree_map *map = new_handle();
    OK(voxtree_occupancy_create(call, UNIT, options, map));
    return *map;
}

static voxtree_map_info map_info_of(voxtree_map map) {
    voxtree_map_info info = VOXTREE_INIT(voxtree_map_info);
    OK(voxtree_map_get_info(map, &info));
    return info;
}

/* A wall at a depth in thousandths, on the engine's device. The first pixel has no measurement. */
static voxtree_frame wall(uint16_t depth) {
    uint16_t pixels[PIXELS] = {0};
    for (int i = 1; i < PIXELS; i++) pixels[i] = depth;
    return VOXTREE_INIT(voxtree_frame, .width = WIDTH, .height = HEIGHT, .fx = 8, .fy = 16, .cx = 3.5, .cy = 2.5, .pose = AT(0, 0, 0),
                        .depth = uploaded(&VOXTREE_HOST_ARRAY(pixels, VOXTREE_UINT16, HEIGHT, WIDTH)));
}

typedef struct {
    voxtree_grid grid;
    voxtree_array *values, *weights, *colors;
} snapshot;

static snapshot snapshot_of(voxtree_map map) {
    voxtree_grid *grid = new_handle();
    snapshot s = {0, new_array(), new_array(), new_array()};
    OK(voxtree_map_snapshot(call, map, grid, s.values, s.weights, s.colors));
    s.grid = *grid;
    return s;
}

static float log_odds_at(voxtree_map map, float x, float y, float z) {
    voxtree_array *log_odds = new_array();
    OK(voxtree_occupancy_query(NULL, map, HOST(float, 3, x, y, z), NULL, log_odds));
    return *(float *)on_host(log_odds)->data;
}

static int64_t grids_of(voxtree_map map, voxtree_grid grids[3]) {
    int64_t count;
    OK(voxtree_map_to_grids(call, map, grids, &count));
    for (int i = 0; i < 3; i++) CHECK((*new_handle() = grids[i]) ? i < count : i >= count);
    return count;
}

static int same_maps(voxtree_map a, voxtree_map b) {
    voxtree_grid first[3], second[3];
    int64_t count = grids_of(a, first), same = count == grids_of(b, second);
    while (same && count-- > 0) same = same_bytes(first[count], second[count]);
    return (int)same;
}

TEST(depth_frames_to_a_colored_mesh) {
    voxtree_map map = new_tsdf(MAP(.flags = VOXTREE_MAP_COLORS, .truncation = 4));
    float threes[PIXELS];
    uint8_t magenta[PIXELS][3];
    for (int i = 0; i < PIXELS; i++) threes[i] = 3, memcpy(magenta[i], (uint8_t[]){255, 0, 51}, 3);
    voxtree_frame frames[] = {wall(20000), wall(1100)};
    frames[0].colors = frames[1].colors = &VOXTREE_HOST_ARRAY(magenta, VOXTREE_UINT8, HEIGHT, 3 * WIDTH);
    frames[1].weights = &VOXTREE_HOST_ARRAY(threes, VOXTREE_FLOAT32, HEIGHT, WIDTH);
    frames[1].depth_scale = 0.02, frames[1].pose[11] = -1;
    voxtree_fusion_report report = VOXTREE_INIT(voxtree_fusion_report);
    OK(voxtree_tsdf_add_frames(NULL, map, frames, 2, &report));
    CHECK(report.fused == 2 && report.used == 2 * (PIXELS - 1) && report.ignored == 2 && report.non_finite == 0);
    voxtree_map_info info = map_info_of(map);
    CHECK(!strcmp(info.kind, "tsdf") && info.truncation == 4 && info.has_colors && info.device == device);
    CHECK(info.blocks > 0 && info.size >= info.blocks * 512 * 5 * 4 && info.size <= usage_of(call->engine).bytes);

    /* The walls at 20 and 21 weigh 1 and 3. The view is wider than it is high. */
    snapshot s = snapshot_of(map);
    CHECK(near(value_at(s.grid, s.values, 0, 0, 20), 0.75) && value_at(s.grid, s.weights, 7, 0, 20) == 4);
    CHECK(value_at(s.grid, s.weights, 0, 7, 20) == 0);
    voxtree_array *vertices = new_array(), *colors = new_array();
    voxtree_mesh_options carry = VOXTREE_INIT(voxtree_mesh_options, .carry = s.colors, .carried = colors, .carry_count = 1);
    OK(voxtree_marching_cubes(call, s.grid, s.values, 0, &carry, vertices, new_array()));
    const double(*at)[3] = on_host(vertices)->data;
    const float(*rgb)[3] = on_host(colors)->data;
    CHECK(vertices->rows > 100);
    for (int i = 0; i < vertices->rows; i++) CHECK(fabs(at[i][2] - 20.5) < 0.51 && near(rgb[i][0], 1) && near(rgb[i][2], 0.2));
}

TEST(a_bad_frame_is_named_and_changes_nothing) {
    voxtree_map map = new_tsdf(NULL);
    const voxtree_frame good = wall(20000);
    voxtree_frame bad[] = {good, good, good, good, good, good, good};
    bad[0].depth = NULL;
    bad[1].height = 5;
    bad[2].depth = HOST(uint8_t, 1, 1);
    memset(bad[3].pose, 0, sizeof bad[3].pose);
    bad[4].pose[0] = 0;
    bad[5].colors = good.depth;
    bad[6].struct_size = 0;
    const char *const words[] = {"frame 1 is NULL", "frame 1: the depth image has 6 rows", "frame 1: the depth image holds uint8",
                                 "frame 1: the pose is missing", "singular", "VOXTREE_MAP_COLORS", "struct_size 0"};
    for (int i = 0; i < COUNT(bad); i++) {
        voxtree_fusion_report report = VOXTREE_INIT(voxtree_fusion_report, .fused = 9);
        FAILS(ARGUMENT, words[i], voxtree_tsdf_add_frames(call, map, (voxtree_frame[]){good, bad[i]}, 2, &report));
        CHECK(report.fused == 0);
    }
    FAILS(ARGUMENT, "struct_size 0", voxtree_tsdf_add_frames(call, map, &good, 1, &(voxtree_fusion_report){0}));
    FAILS(CANCELLED, "", voxtree_tsdf_add_frames(&VOXTREE_INIT(voxtree_call, .cancel = &(int32_t){1}), map, &good, 1, NULL));
    OK(voxtree_tsdf_add_frames(call, map, NULL, 0, NULL));
    CHECK(map_info_of(map).blocks == 0 && snapshot_of(map).values->rows == 0);
}

TEST(scans_carve_a_tsdf_only_if_asked) {
    for (uint32_t carving = 0; carving < 2; carving++) {
        voxtree_map map = new_tsdf(MAP(.flags = carving * VOXTREE_MAP_CARVING));
        OK(voxtree_map_add_scan(call, map, HOST(double, 3, 10, 0, 0), POSE(0, 2, 0), NULL));
        OK(voxtree_map_add_scan(call, map, LOCAL(float, 4, 30, 0, 0, 0.5), POSE(0, 2, 0), NULL));
        snapshot s = snapshot_of(map);
        CHECK(near(value_at(s.grid, s.values, 9, 2, 0), carving ? 2 : 1) && s.colors->handle == 0 && s.colors->rows == 0);
    }
}

TEST(occupancy_by_point_and_along_rays) {
    voxtree_map map = new_occupancy(MAP(.flags = VOXTREE_MAP_SKIP_NON_FINITE, .min_range = 2, .max_range = 20));
    voxtree_fusion_report report = VOXTREE_INIT(voxtree_fusion_report);
    OK(voxtree_map_add_scan(call, map, HOST(float, 3, 10, 0, 0, 0, 1e7, 0, 0, 0, 1, NAN, 0, 0), POSE(0, 0, 0), &report));
    CHECK(report.fused == 1 && report.used == 1 && report.ignored == 2 && report.non_finite == 1);
    CHECK(!strcmp(map_info_of(map).kind, "occupancy") && snapshot_of(map).weights->handle == 0);

    voxtree_array *states = new_array(), *log_odds = new_array(), *stops = new_array(), *times = new_array(), *wary = new_array();
    OK(voxtree_occupancy_query(call, map, LOCAL(double, 3, 10, 0, 0, 0, 19, 0, 0, 25, 0), states, log_odds));
    HOLDS(states, int8_t, VOXTREE_STATE_OCCUPIED, VOXTREE_STATE_FREE, VOXTREE_STATE_UNKNOWN);
    HOLDS(log_odds, float, 0.85f, -0.4f, 0);
    voxtree_array *origins = HOST(float, 3, 3, 0, 0, 0, 3, 0, 3, 0, 0), *directions = HOST(float, 3, 2, 0, 0, 0, 1, 0, 0, 0, 1);
    OK(voxtree_occupancy_cast_rays(call, map, origins, directions, 10, VOXTREE_STATE_OCCUPIED, stops, times));
    HOLDS(stops, int8_t, VOXTREE_STATE_OCCUPIED, VOXTREE_STATE_FREE, VOXTREE_STATE_UNKNOWN);
    HOLDS(times, double, 3.25, -1, -1);
    OK(voxtree_occupancy_cast_rays(call, map, origins, directions, 10, VOXTREE_STATE_UNKNOWN, NULL, wary));
    HOLDS(wary, double, 3.25, -1, 0.5);
    FAILS(ARGUMENT, "state 257", voxtree_occupancy_cast_rays(call, map, origins, directions, 1, 257, NULL, NULL));
}

TEST(maps_forget) {
    voxtree_map map = new_occupancy(MAP(.window = 30, .log_odds = {2, -1}, .clamp = {-1.5, 3}));
    for (int i = 0; i < 2; i++) OK(voxtree_map_add_scan(call, map, HOST(float, 3, 10, 0, 0), POSE(0, 0, 0), NULL));
    CHECK(log_odds_at(map, 10, 0, 0) == 3 && log_odds_at(map, 5, 0, 0) == -1.5 && map_info_of(map).blocks == 2);
    OK(voxtree_map_decay(call, map, 0.5, 0.25));
    CHECK(log_odds_at(map, 5, 0, 0) == -0.75);
    OK(voxtree_map_prune(call, map, 1));
    CHECK(log_odds_at(map, 10, 0, 0) == 1.5 && log_odds_at(map, 5, 0, 0) == 0 && map_info_of(map).blocks == 1);
    OK(voxtree_map_add_scan(call, map, &VOXTREE_HOST_ARRAY(NULL, VOXTREE_FLOAT32, 0, 3), POSE(100, 0, 0), NULL));
    CHECK(map_info_of(map).blocks == 0);
    FAILS(ARGUMENT, "factor", voxtree_map_decay(call, map, 2, 0));
}

TEST(a_saved_map_goes_on_as_it_was) {
    const voxtree_transform placed = VOXTREE_INIT(voxtree_transform, .voxel_size = {1, 2, 1}, .origin = {0, 0, 0.25});
    for (int is_tsdf = 0; is_tsdf < 2; is_tsdf++) {
        voxtree_map *map = new_handle(), *loaded = new_handle();
        OK((is_tsdf ? voxtree_tsdf_create : voxtree_occupancy_create)(call, &placed, MAP(.truncation = 2.5 * is_tsdf), map));
        OK(voxtree_map_add_scan(call, *map, HOST(float, 3, 10, 0, 0, 3, 9, 1), POSE(0, 0, 0), NULL));
        voxtree_grid grids[3];
        voxtree_array *file = new_array(), *list = new_array();
        const int64_t count = grids_of(*map, grids);
        CHECK(count == 1 + is_tsdf);
        for (int i = 0; i < count; i++) grids[i] = downloaded(grids[i]);
        OK(voxtree_write_bytes(NULL, grids, count, NULL, file));
        OK(voxtree_read_bytes(NULL, file->data, file->rows, NULL, list));
        FAILS(ARGUMENT, "no grid named", (is_tsdf ? voxtree_occupancy_load : voxtree_tsdf_load)(call, list->data, list->rows, NULL, loaded));
        OK((is_tsdf ? voxtree_tsdf_load : voxtree_occupancy_load)(call, list->data, list->rows, NULL, loaded));
        for (int i = 0; i < count; i++) OK(voxtree_close(((voxtree_grid *)list->data)[i]));

        voxtree_transform transform = VOXTREE_INIT(voxtree_transform);
        OK(voxtree_map_get_transform(*loaded, &transform));
        CHECK(transform.voxel_size[1] == 2 && transform.origin[2] == 0.25 && map_info_of(*loaded).truncation == 2.5 * is_tsdf);
        OK(voxtree_map_add_scan(call, *map, HOST(float, 3, 11, 0, 0), POSE(0, 0, 0), NULL));
        CHECK(!same_maps(*map, *loaded));
        OK(voxtree_map_add_scan(call, *loaded, HOST(float, 3, 11, 0, 0), POSE(0, 0, 0), NULL));
        CHECK(same_maps(*map, *loaded));
    }
}

TEST(misused_maps) {
    voxtree_map tsdf = new_tsdf(NULL), occupancy = new_occupancy(NULL), *map = new_handle();
    voxtree_array *point = HOST(float, 3, 1, 2, 3);
    FAILS(HANDLE, "needs a TSDF, and got an occupancy map", voxtree_tsdf_add_frames(call, occupancy, NULL, 0, NULL));
    FAILS(HANDLE, "needs an occupancy map, and got a TSDF", voxtree_occupancy_query(call, tsdf, point, NULL, NULL));
    voxtree_grid grids[] = {1, 2, 3};
    FAILS(HANDLE, "got a grid", voxtree_map_to_grids(call, line(0, 0), grids, NULL));
    CHECK((grids[0] | grids[1] | grids[2]) == 0);
    FAILS(ARGUMENT, "pose is NULL", voxtree_map_add_scan(call, tsdf, point, NULL, NULL));
    FAILS(BAD_POINT, "VOXTREE_MAP_SKIP_NON_FINITE", voxtree_map_add_scan(call, occupancy, HOST(float, 3, 1, 2, 3, NAN, 0, 0), POSE(0, 0, 0), NULL));
    CHECK(voxtree_last_error()->row == 1 && map_info_of(occupancy).blocks == 0);
    FAILS(ARGUMENT, "VOXTREE_MAP_CARVING is not for", voxtree_occupancy_create(call, UNIT, MAP(.flags = VOXTREE_MAP_CARVING), map));
    FAILS(ARGUMENT, "clamp is not for", voxtree_tsdf_create(call, UNIT, MAP(.clamp = {-1, 1}), map));
    FAILS(UNSUPPORTED, "flags", voxtree_tsdf_create(call, UNIT, MAP(.flags = 8), map));
    FAILS(ARGUMENT, "map is NULL", voxtree_tsdf_create(call, UNIT, NULL, NULL));
    if (device == VOXTREE_HOST) return;
    voxtree_engine *host = new_handle();
    OK(voxtree_engine_create(VOXTREE_HOST, NULL, host));
    FAILS(ARGUMENT, "of the map's device", voxtree_map_prune(&VOXTREE_INIT(voxtree_call, .engine = *host), tsdf, 0));
}

TEST(a_map_waits_for_the_calls_stream) {
    if (device == VOXTREE_HOST) return;
    voxtree_call first = *call, later = *call;
    first.stream = new_stream(), later.stream = new_stream();
    voxtree_map *map = new_handle();
    OK(voxtree_occupancy_create(&first, UNIT, NULL, map));
    voxtree_array point = *LOCAL(float, 3, 5, 0, 0), *states = new_array();
    point.handle = 0;
    OK(voxtree_synchronize(call));
    /* Loading the kernels would wait for every stream. */
    OK(voxtree_map_add_scan(&later, *map, &point, POSE(0, 0, 0), NULL));
    /* Bytes of 0x41 make the float 12.08. */
    set_bytes_late(later.stream, point.data, 0x41, 3 * sizeof(float));
    OK(voxtree_map_add_scan(&later, *map, &point, POSE(0, 0, 0), NULL));
    OK(voxtree_occupancy_query(&later, *map, HOST(float, 3, 12, 12, 12), states, NULL));
    HOLDS(states, int8_t, VOXTREE_STATE_OCCUPIED);
}

TEST(a_map_keeps_its_allocator) {
    voxtree_call limited = *call;
    voxtree_allocator *pool = new_handle();
    OK(voxtree_pool_allocator_create(device, &VOXTREE_INIT(voxtree_pool_allocator_options, .limit = 4 << 20), pool));
    limited.allocator = *pool;
    voxtree_map map;
    OK(voxtree_occupancy_create(&limited, UNIT, NULL, &map));
    OK(voxtree_map_add_scan(call, map, HOST(float, 3, 10, 0, 0), POSE(0, 0, 0), NULL));
    FAILS(OUT_OF_MEMORY, "", voxtree_map_add_scan(call, map, HOST(float, 3, 12000, 0, 0, 0, 12000, 0), POSE(0, 0, 0), NULL));
    CHECK(map_info_of(map).blocks == 2 && usage_of(*pool).bytes == map_info_of(map).size);

    voxtree_grid grid;
    voxtree_array values = VOXTREE_INIT(voxtree_array);
    OK(voxtree_map_snapshot(call, map, &grid, &values, NULL, NULL));
    OK(voxtree_close(map));
    CHECK(value_at(grid, &values, 10, 0, 0) == 0.85f && info_of(grid).voxels == 11);
    OK(voxtree_close(grid));
    OK(voxtree_close(values.handle));
    CHECK(usage_of(*pool).bytes == 0);
}
