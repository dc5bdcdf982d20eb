/* allocators.c: the caller's allocators, the library's pools, and streams. */
#include <pthread.h>

#include "harness.h"

#define POOL(...) (&VOXTREE_INIT(voxtree_pool_allocator_options, __VA_ARGS__))

/* An allocator that checks each free against its allocation, and can misbehave. */
typedef struct {
    struct block { char *address; size_t size, alignment; void *stream; } live[64];
    int requests, blocks, releases, streamed, frees_elsewhere;
    int failing_request;    /* counted from 1 */
    voxtree_status failure; /* of that request, which gives no address */
    size_t skew;            /* is added to each address */
    voxtree_handle victim;  /* is closed by the next request */
} ledger;

static pthread_mutex_t ledger_mutex = PTHREAD_MUTEX_INITIALIZER;

static struct block *find(ledger *l, const void *address) {
    for (int i = 0; i < COUNT(l->live); i++) {
        if (l->live[i].address == address) return &l->live[i];
    }
    fail(__FILE__, __LINE__, "no such block");
    return NULL;
}

static voxtree_status allocate(void *context, size_t size, size_t alignment, void *stream, void **address) {
    ledger *l = context;
    voxtree_handle victim = __atomic_exchange_n(&l->victim, 0, __ATOMIC_SEQ_CST);
    if (victim) OK(voxtree_close(victim));
    pthread_mutex_lock(&ledger_mutex);
    CHECK(size > 0 && *address == NULL && l->releases == 0);
    int fails = ++l->requests == l->failing_request;
    if (!fails) {
        *address = (char *)raw_allocate(size + l->skew) + l->skew;
        *find(l, NULL) = (struct block){*address, size, alignment, stream};
        l->blocks++, l->streamed += stream != NULL;
    }
    pthread_mutex_unlock(&ledger_mutex);
    return fails ? l->failure : VOXTREE_OK;
}

static voxtree_status deallocate(void *context, void *address, size_t size, size_t alignment, void *stream) {
    ledger *l = context;
    pthread_mutex_lock(&ledger_mutex);
    struct block *block = find(l, address);
    CHECK(block->size == size && block->alignment == alignment && l->releases == 0);
    l->blocks--, l->frees_elsewhere += stream != block->stream;
    block->address = NULL;
    raw_free((char *)address - l->skew);
    pthread_mutex_unlock(&ledger_mutex);
    return VOXTREE_OK;
}

static void release(void *context) {
    ledger *l = context;
    CHECK(l->blocks == 0);
    l->releases++;
}

static voxtree_allocator allocator_of(ledger *l, voxtree_ordering ordering, size_t alignment) {
    voxtree_allocator allocator;
    OK(voxtree_allocator_create(&VOXTREE_INIT(voxtree_allocator_callbacks, .context = l, .allocate = allocate, .deallocate = deallocate,
                                              .release = release, .alignment = alignment, .device = device, .ordering = ordering), &allocator));
    return allocator;
}

static voxtree_status build_with(voxtree_allocator allocator, void *stream, voxtree_grid *grid) {
    return voxtree_from_voxels(&VOXTREE_INIT(voxtree_call, .engine = call->engine, .allocator = allocator, .stream = stream),
                               HOST(int32_t, 3, 0, 0, 0, 1, 0, 0), UNIT, NULL, grid);
}

TEST(an_allocator_sees_every_byte_and_is_released_last) {
    for (voxtree_ordering ordering = VOXTREE_SYNCHRONOUS; ordering <= VOXTREE_ALLOCATION_STREAM; ordering++) {
        ledger l = {0};
        voxtree_allocator allocator = allocator_of(&l, ordering, 0);
        voxtree_grid grid;
        int64_t before = usage_of(call->engine).total_bytes;
        OK(build_with(allocator, new_stream(), &grid));
        CHECK(usage_of(call->engine).total_bytes == before && usage_of(allocator).total_blocks == l.requests);
        CHECK(l.blocks == 1 && (int64_t)find(&l, buffer_of(grid).data)->size == buffer_of(grid).size);
        CHECK(l.streamed == (device != VOXTREE_HOST && ordering != VOXTREE_SYNCHRONOUS ? l.requests : 0));
        OK(voxtree_close(allocator));
        OK(voxtree_use_on(grid, new_stream()));
        CHECK(same_bytes(grid, line(0, 1)) && l.releases == 0);
        OK(voxtree_close(grid));
        CHECK(l.releases == 1 && l.frees_elsewhere == 0);
    }
}

TEST(the_default_stream_reaches_an_allocator_as_null) {
    ledger l = {0};
    voxtree_allocator allocator = allocator_of(&l, VOXTREE_ALLOCATION_STREAM, 0);
    voxtree_grid grid;
    OK(build_with(allocator, device == VOXTREE_HOST ? NULL : (void *)1, &grid));
    FAILS(ARGUMENT, "stream", build_with(allocator, (void *)2, new_handle()));
    OK(voxtree_close(grid));
    OK(voxtree_close(allocator));
    CHECK(l.streamed == 0 && l.releases == 1);
}

TEST(an_engine_can_be_closed_before_its_results) {
    ledger l = {0};
    voxtree_allocator allocator = allocator_of(&l, VOXTREE_STREAM_ORDERED, 0);
    voxtree_engine engine;
    voxtree_builder builder;
    voxtree_grid grid;
    OK(voxtree_engine_create(device, &VOXTREE_INIT(voxtree_engine_options, .allocator = allocator), &engine));
    OK(voxtree_close(allocator));
    OK(voxtree_builder_create(&VOXTREE_INIT(voxtree_call, .engine = engine), UNIT, NULL, &builder));
    OK(voxtree_close(engine));
    OK(voxtree_builder_add_voxels(NULL, builder, HOST(int32_t, 3, 1, 2, 3), NULL));
    OK(voxtree_builder_build(NULL, builder, NULL, &grid));
    OK(voxtree_close(builder));
    CHECK(info_of(grid).voxels == 1 && l.releases == 0);
    OK(voxtree_close(grid));
    CHECK(l.releases == 1);
}

TEST(any_request_may_fail) {
    const voxtree_status failures[][2] = {{VOXTREE_ERROR_OUT_OF_MEMORY, VOXTREE_ERROR_OUT_OF_MEMORY}, {12345, VOXTREE_ERROR_ALLOCATOR},
                                          {VOXTREE_OK, VOXTREE_ERROR_ALLOCATOR}};
    for (int i = 0; i < COUNT(failures); i++) {
        ledger l = {.failure = failures[i][0]};
        voxtree_allocator allocator = allocator_of(&l, VOXTREE_STREAM_ORDERED, 0);
        voxtree_grid grid = 1;
        voxtree_status status;
        for (l.failing_request = 1; (status = build_with(allocator, NULL, &grid)) != VOXTREE_OK; l.failing_request++, l.requests = 0) {
            CHECK(status == failures[i][1] && grid == 0 && l.blocks == 0);
            CHECK(i > 0 || (voxtree_last_error()->size > 0 && voxtree_last_error()->device == device));
        }
        CHECK(l.failing_request > 2);
        OK(voxtree_close(grid));
        OK(voxtree_close(allocator));
    }
}

TEST(a_smaller_alignment_is_made_up_for_only_if_it_is_declared) {
    ledger honest = {.skew = 16}, silent = {.skew = 16};
    voxtree_allocator declared = allocator_of(&honest, VOXTREE_SYNCHRONOUS, 16), undeclared = allocator_of(&silent, VOXTREE_SYNCHRONOUS, 0);
    voxtree_grid grid;
    FAILS(ALLOCATOR, "not aligned", build_with(undeclared, NULL, &grid));
    OK(build_with(declared, NULL, &grid));
    CHECK((uintptr_t)buffer_of(grid).data % 256 == 0 && same_bytes(grid, line(0, 1)));
    OK(voxtree_close(grid));
    OK(voxtree_close(declared));
    OK(voxtree_close(undeclared));
    CHECK(honest.releases == 1 && silent.releases == 1);
}

/* A garbage collector that runs inside a callback does this. */
TEST(a_callback_may_close_the_calls_own_input) {
    ledger l = {0};
    voxtree_allocator allocator = allocator_of(&l, VOXTREE_STREAM_ORDERED, 0);
    voxtree_grid input, dual;
    OK(build_with(allocator, NULL, &input));
    l.victim = input;
    OK(voxtree_dual(&VOXTREE_INIT(voxtree_call, .engine = call->engine, .allocator = allocator), input, &dual));
    CHECK(l.victim == 0 && l.blocks == 1 && info_of(dual).voxels == 12);
    OK(voxtree_close(dual));
    OK(voxtree_close(allocator));
}

TEST(pools_count_and_limit) {
    for (voxtree_pool_kind kind = VOXTREE_POOL_DEFAULT; kind <= VOXTREE_POOL_NONE; kind++) {
        voxtree_allocator *pool = new_handle();
        voxtree_grid grid;
        if (kind == VOXTREE_POOL_PINNED || (kind == VOXTREE_POOL_NONE && device == VOXTREE_HOST)) continue;
        OK(voxtree_pool_allocator_create(device, POOL(.kind = kind, .limit = 64 << 20), pool));
        FAILS(OUT_OF_MEMORY, "limit", voxtree_to_dense(&VOXTREE_INIT(voxtree_call, .engine = call->engine, .allocator = *pool), line(0, 0),
                                                       LOCAL(float, 1, 1), (int32_t[]){0, 0, 0, 511, 511, 511}, NULL, new_array()));
        CHECK(voxtree_last_error()->size == 512 << 20 && voxtree_last_error()->limit == 64 << 20);
        OK(build_with(*pool, new_stream(), &grid));
        voxtree_usage usage = usage_of(*pool);
        CHECK(usage.bytes == buffer_of(grid).size && usage.blocks == 1 && usage.peak_bytes > usage.bytes && usage.total_blocks >= usage.peak_blocks);
        OK(voxtree_allocator_reset_peaks(*pool));
        CHECK(usage_of(*pool).peak_bytes == usage.bytes);
        OK(voxtree_close(grid));
        OK(voxtree_allocator_trim(*pool));
    }
    FAILS(ARGUMENT, "another kind", voxtree_pool_allocator_create(device, POOL(.max_size = 1), new_handle()));
    FAILS(ARGUMENT, "GPU", voxtree_pool_allocator_create(VOXTREE_HOST, POOL(.kind = VOXTREE_POOL_PINNED), new_handle()));
}

/* A pool gives its chunks back on another stream than they came on, which PyTorch's allocator must never see. */
TEST(a_pool_draws_on_the_callers_allocator) {
    ledger l = {0};
    voxtree_allocator upstream = allocator_of(&l, VOXTREE_ALLOCATION_STREAM, 0), pool;
    OK(voxtree_pool_allocator_create(device, POOL(.kind = VOXTREE_POOL_BEST_FIT, .upstream = upstream), &pool));
    OK(voxtree_close(upstream));
    for (int i = 0; i < 2; i++) {
        voxtree_grid grid;
        int before = l.requests;
        OK(build_with(pool, new_stream(), &grid));
        OK(voxtree_close(grid));
        CHECK(l.blocks > 0 && (l.requests == before) == i);
    }
    OK(voxtree_close(pool));
    CHECK(l.releases == 1 && l.frees_elsewhere == 0);
}

TEST(engine_options) {
    voxtree_engine *tight = new_handle(), *engine = new_handle();
    OK(voxtree_engine_create(device, &VOXTREE_INIT(voxtree_engine_options, .budget = 1000), tight));
    FAILS(OUT_OF_MEMORY, "", voxtree_dual(&VOXTREE_INIT(voxtree_call, .engine = *tight), line(0, 0), new_handle()));
    voxtree_engine_info info = VOXTREE_INIT(voxtree_engine_info);
    OK(voxtree_engine_get_info(*tight, &info));
    CHECK(info.device == device && !strcmp(info.backend, device == VOXTREE_HOST ? "cpu" : "cuda"));
    FAILS(NO_DEVICE, "", voxtree_engine_create(999, NULL, engine));
    FAILS(NO_DEVICE, "", voxtree_device_get_info(999, &VOXTREE_INIT(voxtree_device_info)));
    if (device == VOXTREE_HOST) return;

    voxtree_device_info gpu = VOXTREE_INIT(voxtree_device_info);
    OK(voxtree_device_get_info(device, &gpu));
    CHECK(!strcmp(gpu.name, info.device_name) && gpu.memory > 0 && gpu.major >= 7);
    voxtree_allocator *host = new_handle(), *pinned = new_handle();
    voxtree_grid *copy = new_handle();
    OK(voxtree_pool_allocator_create(VOXTREE_HOST, NULL, host));
    OK(voxtree_pool_allocator_create(device, POOL(.kind = VOXTREE_POOL_PINNED), pinned));
    OK(voxtree_engine_create(device, &VOXTREE_INIT(voxtree_engine_options, .host_allocator = *host, .staging_allocator = *pinned), engine));
    OK(voxtree_download(&VOXTREE_INIT(voxtree_call, .engine = *engine), line(0, 0), copy));
    CHECK(usage_of(*host).bytes == buffer_of(*copy).size && usage_of(*pinned).total_bytes > 0);
    FAILS(ARGUMENT, "host memory", build_with(*host, NULL, new_handle()));
}
