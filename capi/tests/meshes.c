/* meshes.c: from meshes to grids and back, and their files. */
#include <unistd.h>

#include "harness.h"

#define MESH(...) (&VOXTREE_INIT(voxtree_mesh_options, __VA_ARGS__))

/* The cube from -5.5 to 5.5. */
#define R 5.5
#define CORNERS -R, -R, -R, -R, -R, R, -R, R, -R, -R, R, R, R, -R, -R, R, -R, R, R, R, -R, R, R, R
#define FACES 0, 1, 3, 0, 3, 2, 4, 6, 7, 4, 7, 5, 0, 4, 5, 0, 5, 1, 2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 5, 7, 1, 7, 3

/* It is negative if the faces look inward. */
static double volume_of(const voxtree_array *vertices, const voxtree_array *triangles) {
    CHECK(vertices->scalar == VOXTREE_FLOAT64 && triangles->scalar == VOXTREE_INT32 && vertices->device == device);
    const double(*at)[3] = on_host(vertices)->data;
    const int32_t(*corners)[3] = on_host(triangles)->data;
    double sum = 0;
    for (int64_t i = 0; i < triangles->rows; i++) {
        const double *a = at[corners[i][0]], *b = at[corners[i][1]], *c = at[corners[i][2]];
        for (int k = 0; k < 3; k++) sum += a[k] * (b[(k + 1) % 3] * c[(k + 2) % 3] - b[(k + 2) % 3] * c[(k + 1) % 3]);
    }
    return sum / 6;
}

TEST(the_band_of_a_mesh) {
    voxtree_grid *surface = new_handle(), *band = new_handle();
    voxtree_array *distances = new_array();
    /* Two layers of voxels, less the eight corners of the outer one. */
    OK(voxtree_from_mesh(call, HOST(float, 3, CORNERS), LOCAL(int64_t, 3, FACES), UNIT, 0.8, NULL, surface));
    CHECK(info_of(*surface).voxels == 13 * 13 * 13 - 9 * 9 * 9 - 8);
    OK(voxtree_mesh_distances(call, LOCAL(double, 3, CORNERS), HOST(uint32_t, 3, FACES), UNIT, 3, NULL, band, distances));
    CHECK(distances->rows == info_of(*band).voxels);
    CHECK(near(value_at(*band, distances, 4, 0, 0), 1.5) && near(value_at(*band, distances, 0, -8, 0), 2.5));
}

TEST(a_mesh_to_a_level_set_and_back) {
    voxtree_grid *solid = new_handle(), *band = new_handle(), *refilled = new_handle();
    voxtree_array *vertices = new_array(), *triangles = new_array(), *inverted[] = {new_array(), new_array()}, *values = new_array();
    OK(voxtree_mesh_level_set(call, HOST(float, 3, CORNERS), HOST(int32_t, 3, FACES), UNIT, 2, BUILD(.name = "cube"), solid));
    CHECK(!strcmp(info_of(*solid).grid_class, "LevelSet"));
    CHECK(near(value_at(*solid, NULL, 4, 0, 0), -1.5) && value_at(*solid, NULL, 0, 0, 0) == -2 && value_at(*solid, NULL, 99, 0, 0) == 2);

    OK(voxtree_marching_cubes(call, *solid, NULL, 0, NULL, vertices, triangles));
    const double volume = volume_of(vertices, triangles);
    CHECK(fabs(volume / (11 * 11 * 11) - 1) < 0.02 && vertices->rows == triangles->rows / 2 + 2);
    OK(voxtree_to_index_grid(call, *solid, band, values));
    OK(voxtree_marching_cubes(call, *band, values, 0, MESH(.flags = VOXTREE_MESH_INSIDE_ABOVE), inverted[0], inverted[1]));
    CHECK(fabs(volume_of(inverted[0], inverted[1]) / volume + 1) < 1e-3);

    OK(voxtree_to_value_grid(call, *band, values, BUILD(.flags = VOXTREE_BUILD_SIGNED_FLOOD_FILL, .background = HOST(float, 1, 7)), refilled));
    CHECK(value_at(*refilled, NULL, 0, 0, 0) == -7 && value_at(*refilled, NULL, 99, 0, 0) == 7);
}

TEST(bad_triangles) {
    voxtree_grid *grid = new_handle();
    voxtree_array *vertices = HOST(float, 3, 0, 0, 0, 4, 0, 0, 0, 4, 0, 1, 2, INFINITY), *faces = HOST(int32_t, 3, 0, 1, 2, 0, 1, 3);
    FAILS(BAD_TRIANGLE, "vertex 4", voxtree_mesh_distances(call, vertices, HOST(int32_t, 3, 0, 1, 4), UNIT, 1, NULL, grid, new_array()));
    CHECK(voxtree_last_error()->row == 0);
    FAILS(BAD_TRIANGLE, "VOXTREE_BUILD_SKIP_NON_FINITE", voxtree_from_mesh(call, vertices, faces, UNIT, 1, NULL, grid));
    CHECK(voxtree_last_error()->row == 1 && voxtree_last_error()->position[1] == 2);
    FAILS(ARGUMENT, "VOXTREE_SURFACE_BAND", voxtree_from_mesh(call, vertices, faces, UNIT, -1, NULL, grid));
    FAILS(ARGUMENT, "too narrow", voxtree_mesh_level_set(call, vertices, faces, UNIT, 1, NULL, grid));
    int64_t skipped[2];
    OK(voxtree_from_mesh(call, vertices, faces, UNIT, VOXTREE_SURFACE_BAND, BUILD(.flags = VOXTREE_BUILD_SKIP_NON_FINITE, .skipped = skipped), grid));
    CHECK(skipped[0] == 1 && skipped[1] == 0 && info_of(*grid).voxels == 15 + 4);
}

TEST(cube_faces_of_a_batch_carry_values) {
    voxtree_grid *batch = new_handle();
    OK(voxtree_stack(call, (voxtree_grid[]){line(0, 0), line(4, 5)}, 2, batch));
    voxtree_array *vertices = new_array(), *triangles = new_array(), *carried = new_array(), *second = new_array();
    voxtree_array carry[] = {*LOCAL(uint8_t, 1, 7, 8, 9), *LOCAL(float, 2, 1, 2, 3, 4, 5, 6)};
    int64_t vertex_offsets[3], triangle_offsets[3];
    voxtree_mesh_options *options = MESH(.flags = VOXTREE_MESH_GLOBAL_INDEXES, .carry = carry, .carried = carried, .carry_count = 2,
                                         .vertex_offsets = vertex_offsets, .triangle_offsets = triangle_offsets);
    CHECK(second == carried + 1);

    carried->handle = second->handle = 1;
    FAILS(ARGUMENT, "of carry", voxtree_cube_faces(call, line(0, 0), options, vertices, triangles));
    CHECK(carried->handle == 0 && second->handle == 0);
    FAILS(ARGUMENT, "carried arrays is NULL", voxtree_cube_faces(call, *batch, MESH(.carry = carry, .carry_count = 1), vertices, triangles));
    FAILS(ARGUMENT, "VOXTREE_MESH_INSIDE_ABOVE", voxtree_cube_faces(call, *batch, MESH(.flags = VOXTREE_MESH_INSIDE_ABOVE), vertices, triangles));

    OK(voxtree_cube_faces(call, *batch, options, vertices, triangles));
    CHECK(!memcmp(vertex_offsets, (int64_t[]){0, 8, 20}, 24) && !memcmp(triangle_offsets, (int64_t[]){0, 12, 32}, 24));
    CHECK(near(volume_of(vertices, triangles), 3) && second->rows == 20 && second->width == 2);
    const double(*at)[3] = on_host(vertices)->data;
    const uint8_t *labels = on_host(carried)->data;
    for (int i = 0; i < 20; i++) CHECK(labels[i] == (at[i][0] < 1 ? 7 : at[i][0] < 4 ? 8 : 9));
}

TEST(an_empty_mesh) {
    voxtree_array *vertices = new_array(), *triangles = new_array();
    voxtree_grid *grid = new_handle();
    OK(voxtree_marching_cubes(call, line(0, 1), LOCAL(float, 1, -1, 1), 0, NULL, vertices, triangles));
    OK(voxtree_mesh_level_set(call, vertices, triangles, UNIT, 3, NULL, grid));
    CHECK(vertices->rows == 0 && triangles->rows == 0 && info_of(*grid).voxels == 0);
}

TEST(mesh_files) {
    char folder[] = "/tmp/voxtree-XXXXXX", path[64];
    CHECK(mkdtemp(folder));
    voxtree_allocator *pool = new_handle();
    OK(voxtree_pool_allocator_create(VOXTREE_HOST, NULL, pool));
    const voxtree_call *pooled = &VOXTREE_INIT(voxtree_call, .allocator = *pool);
    voxtree_array *corners = HOST(double, 3, 0, 0, 0.1, 1, 0, 0, 0, 1, 0), *face = HOST(int32_t, 3, 0, 1, 2);
    const char *const names[] = {"x.obj", "x.ply.gz", "x.PLY"};
    for (int i = 0; i < COUNT(names); i++) {
        snprintf(path, sizeof path, "%s/%s", folder, names[i]);
        voxtree_array vertices = VOXTREE_INIT(voxtree_array), triangles = vertices, colors = vertices;
        FAILS(IO, path, voxtree_read_mesh(NULL, path, &vertices, &triangles, NULL));
        FAILS(ARGUMENT, "triangle 0", voxtree_write_mesh(NULL, path, corners, HOST(int32_t, 3, 0, 1, 3), NULL));
        CHECK(access(path, F_OK) != 0);
        OK(voxtree_write_mesh(NULL, path, corners, face, i ? HOST(uint8_t, 3, 1, 2, 3, 4, 5, 6, 7, 8, 9) : NULL));
        OK(voxtree_read_mesh(pooled, path, &vertices, &triangles, &colors));
        HOLDS(&vertices, double, 0, 0, 0.1, 1, 0, 0, 0, 1, 0);
        if (i) HOLDS(&colors, uint8_t, 1, 2, 3, 4, 5, 6, 7, 8, 9);
        else CHECK(colors.rows == 0);
        OK(voxtree_write_mesh(NULL, path, &vertices, &triangles, &colors));
        OK(voxtree_close(vertices.handle));
        OK(voxtree_close(colors.handle));
        HOLDS(&triangles, int32_t, 0, 1, 2);
        CHECK(usage_of(*pool).bytes > 0);
        OK(voxtree_close(triangles.handle));
        CHECK(truncate(path, 4) == 0);
        FAILS(INVALID_GRID, path, voxtree_read_mesh(pooled, path, &vertices, &triangles, NULL));
        CHECK(usage_of(*pool).bytes == 0 && unlink(path) == 0);
    }
    FAILS(ARGUMENT, "float64 on the host", voxtree_write_mesh(NULL, path, HOST(float, 3, 0, 0, 0), face, NULL));
    corners->rows = 2, corners->stride = 4;
    FAILS(ARGUMENT, "without gaps", voxtree_write_mesh(NULL, path, corners, face, NULL));
    snprintf(path, sizeof path, "%s/x.fbx", folder);
    FAILS(UNSUPPORTED, ".obj", voxtree_write_mesh(NULL, path, HOST(double, 3, CORNERS), face, NULL));
    CHECK(rmdir(folder) == 0);
}
