/* files.c: .nvdb and .vdb files, by path and in memory. */
#include <errno.h>
#include <unistd.h>

#include "harness.h"

#define READ(...) (&VOXTREE_INIT(voxtree_read_options, __VA_ARGS__))
#define WRITE(...) (&VOXTREE_INIT(voxtree_write_options, __VA_ARGS__))

static voxtree_grid named(const char *name, int32_t last) {
    voxtree_grid *grid = new_handle();
    OK(voxtree_from_box(call, (int32_t[]){0, 0, 0, last, 0, 0}, UNIT, BUILD(.name = name), grid));
    return downloaded(*grid);
}

/* Takes over the grids of a list, and returns the last. */
static voxtree_grid last_of(const voxtree_array *list, int64_t count) {
    CHECK(list->rows == count && list->scalar == VOXTREE_UINT64 && list->device == VOXTREE_HOST);
    for (int64_t i = 0; i < count; i++) *new_handle() = ((voxtree_grid *)list->data)[i];
    return ((voxtree_grid *)list->data)[count - 1];
}

static voxtree_grid read_back(const voxtree_array *bytes, const voxtree_read_options *options, int64_t count) {
    voxtree_array *list = new_array();
    OK(voxtree_read_bytes(NULL, bytes->data, bytes->rows, options, list));
    return last_of(list, count);
}

TEST(files_in_memory) {
    const voxtree_grid grids[] = {named("a", 1), named("b", 20)};
    for (voxtree_codec codec = VOXTREE_CODEC_NONE; codec <= VOXTREE_CODEC_BLOSC; codec++) {
        voxtree_array *nvdb = new_array(), *vdb = new_array();
        OK(voxtree_write_bytes(NULL, grids, 2, WRITE(.codec = codec), nvdb));
        CHECK((nvdb->rows < buffer_of(grids[0]).size) == (codec != VOXTREE_CODEC_NONE));
        CHECK(same_bytes(read_back(nvdb, NULL, 2), grids[1]) && same_bytes(read_back(nvdb, READ(.name = "b"), 1), grids[1]));
        CHECK(same_bytes(read_back(nvdb, READ(.flags = VOXTREE_READ_ONLY_INDEX), 1), grids[0]));
        FAILS(INVALID_GRID, "", voxtree_read_bytes(NULL, nvdb->data, nvdb->rows - 1, NULL, new_array()));
        FAILS(INVALID_GRID, "", voxtree_read_bytes(NULL, nvdb->data, nvdb->rows, READ(.format = VOXTREE_FORMAT_VDB), new_array()));
        FAILS(OUT_OF_MEMORY, "", voxtree_read_bytes(NULL, nvdb->data, nvdb->rows, READ(.limit = 100), new_array()));

        OK(voxtree_write_bytes(NULL, grids, 2, WRITE(.format = VOXTREE_FORMAT_VDB, .codec = codec, .flags = VOXTREE_WRITE_AS_MASKS), vdb));
        voxtree_grid_info info = info_of(read_back(vdb, NULL, 2));
        CHECK(info.voxels == 21 && !strcmp(info.type, "Mask"));
    }
    FAILS(INVALID_GRID, "", voxtree_read_bytes(NULL, NULL, 0, NULL, new_array()));
}

TEST(files_take_the_calls_allocator) {
    voxtree_allocator *pool = new_handle(), *small = new_handle();
    OK(voxtree_pool_allocator_create(VOXTREE_HOST, NULL, pool));
    OK(voxtree_pool_allocator_create(VOXTREE_HOST, &VOXTREE_INIT(voxtree_pool_allocator_options, .limit = 100 << 10), small));
    voxtree_grid grid = named("a", 1);
    voxtree_array *bytes = new_array(), *list = new_array();
    FAILS(OUT_OF_MEMORY, "", voxtree_write_bytes(&VOXTREE_INIT(voxtree_call, .allocator = *small), &grid, 1, NULL, bytes));
    OK(voxtree_write_bytes(&VOXTREE_INIT(voxtree_call, .allocator = *pool), &grid, 1, NULL, bytes));
    OK(voxtree_read_bytes(&VOXTREE_INIT(voxtree_call, .allocator = *pool), bytes->data, bytes->rows, NULL, list));
    CHECK(usage_of(*small).bytes == 0 && usage_of(*pool).bytes >= bytes->rows + buffer_of(last_of(list, 1)).size);
    if (device != VOXTREE_HOST) FAILS(ARGUMENT, "on the host", voxtree_write_bytes(call, &grid, 1, NULL, new_array()));
}

TEST(files_by_path) {
    char folder[] = "/tmp/voxtree-XXXXXX", path[64], name[16];
    CHECK(mkdtemp(folder));
    voxtree_grid grid = named("a", 4);
    const char *const cases[][2] = {{"x.nvdb", "OnIndex"}, {"x.VDB", "Float"}};
    for (int i = 0; i < COUNT(cases); i++) {
        snprintf(path, sizeof path, "%s/%s", folder, cases[i][0]);
        voxtree_array *list = new_array();
        FAILS(IO, path, voxtree_read_file(NULL, path, NULL, list));
        CHECK(voxtree_last_error()->system_error == ENOENT);
        FAILS(CANCELLED, "", voxtree_write_file(&VOXTREE_INIT(voxtree_call, .cancel = &(int32_t){1}), path, &grid, 1, NULL));
        CHECK(access(path, F_OK) != 0);
        OK(voxtree_write_file(NULL, path, &grid, 1, WRITE(.flags = i ? VOXTREE_WRITE_KEEP_NAMES : 0)));
        OK(voxtree_read_file(NULL, path, NULL, list));
        voxtree_grid read = last_of(list, 1);
        OK(voxtree_grid_get_name(read, name, sizeof name, NULL));
        CHECK(!strcmp(info_of(read).type, cases[i][1]) && info_of(read).voxels == 5 && !strcmp(name, "a") && unlink(path) == 0);
    }
    FAILS(IO, "folder", voxtree_read_file(NULL, folder, NULL, new_array()));
    CHECK(rmdir(folder) == 0);
    FAILS(IO, path, voxtree_write_file(NULL, path, &grid, 1, NULL));
}
