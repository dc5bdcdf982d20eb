/* voxtree.h: the C interface of libvoxtree, which builds NanoVDB sparse voxel grids on a CPU or a GPU.
 *
 * Conventions, which hold for every call:
 *
 * - A call returns VOXTREE_OK or an error, which voxtree_last_error describes. After an error there is nothing to
 *   close, and each handle that the call was to give is 0.
 * - Every struct starts with its size, so that it can grow: start one with VOXTREE_INIT, also if the library is to
 *   fill it. A zero field means its default, and so does NULL in place of a struct of options.
 * - The library keeps no pointer after a call returns, except where it says so.
 * - Everything is safe for concurrent use, closing included.
 * - A device is a CUDA device's index, or VOXTREE_HOST.
 * - A box is six numbers: the least x, y and z, then the greatest. Both ends count.
 * - Voxels have an order that depends on their set alone. A voxel's index is its place in that order, from 0, and
 *   -1 stands for an inactive voxel. "Values" are an array with a row for each voxel, in that order.
 * - A batch is a grid with several members, back to back in one buffer. Operators and queries act on each member.
 *
 * docs/c-api.md is the guide. Go's packages grid and fusion define each operation in full, under the same name.
 */
#ifndef VOXTREE_H
#define VOXTREE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A struct with its size and some fields set, and zeros in the rest: VOXTREE_INIT(voxtree_call, .engine = e).
 * In C++ write voxtree_call call{sizeof call}. */
#define VOXTREE_INIT(...) VOXTREE_INIT_FIELDS(__VA_ARGS__, )
#define VOXTREE_INIT_FIELDS(type, ...) ((type){.struct_size = sizeof(type), __VA_ARGS__})

#define VOXTREE_HOST (-1)

/* ---- Version ---- */

#define VOXTREE_VERSION_MAJOR 0
#define VOXTREE_VERSION_MINOR 1
#define VOXTREE_VERSION_PATCH 0
#define VOXTREE_VERSION (VOXTREE_VERSION_MAJOR * 1000000 + VOXTREE_VERSION_MINOR * 1000 + VOXTREE_VERSION_PATCH)

/* The library's VOXTREE_VERSION. It serves programs compiled against any earlier header of its major version. */
uint32_t voxtree_version(void);

/* ---- Errors ---- */

typedef int32_t voxtree_status;
enum {
    VOXTREE_OK = 0,
    VOXTREE_ERROR_ARGUMENT = 1,      /* the call is wrong, as the message says */
    VOXTREE_ERROR_HANDLE = 2,        /* a handle is 0, closed, made up or of another kind */
    VOXTREE_ERROR_OUT_OF_MEMORY = 3, /* an allocator, a limit or a budget refused; everything stays usable */
    VOXTREE_ERROR_CANCELLED = 4,
    VOXTREE_ERROR_BAD_POINT = 5,     /* a point is not finite, or its voxel lies outside int32 */
    VOXTREE_ERROR_OUT_OF_RANGE = 6,  /* an operator's result would have a voxel outside int32 */
    VOXTREE_ERROR_INVALID_GRID = 7,  /* a buffer or a file is damaged */
    VOXTREE_ERROR_UNSUPPORTED = 8,   /* sound, but beyond this version or this device */
    VOXTREE_ERROR_NO_DEVICE = 9,     /* there is no usable driver or GPU */
    VOXTREE_ERROR_DEVICE = 10,       /* the CUDA driver reported a failure */
    VOXTREE_ERROR_IO = 11,
    VOXTREE_ERROR_ALLOCATOR = 12,    /* a callback failed for another reason than a shortage, or broke its contract */
    VOXTREE_ERROR_FORKED = 13,       /* the library was loaded before this process was forked */
    VOXTREE_ERROR_INTERNAL = 14,     /* a fault of the library: please report it */
    VOXTREE_ERROR_BAD_TRIANGLE = 15  /* a corner is no vertex, is not finite, or has a band that leaves int32 */
};

typedef struct voxtree_error {
    size_t struct_size;
    const char *message;          /* UTF-8: the cause and the remedy */
    voxtree_status status;
    int32_t system_error;         /* IO: the errno. DEVICE: the CUresult. Otherwise, or if unknown, 0 */
    int64_t size, limit, in_use;  /* OUT_OF_MEMORY: the bytes refused, the cap, and those held against it; 0 if unknown */
    int32_t device;               /* OUT_OF_MEMORY: where */
    int64_t row;                  /* BAD_POINT, BAD_TRIANGLE: the first such row of the input. Otherwise -1 */
    double position[3];           /* BAD_POINT: what that row holds. BAD_TRIANGLE: its corner, if that is a vertex */
} voxtree_error;

/* The latest failure on this thread; never NULL. It lasts until another call fails on this thread. */
const voxtree_error *voxtree_last_error(void);

/* A constant such as "VOXTREE_ERROR_IO", or "unknown". */
const char *voxtree_status_name(voxtree_status status);

/* ---- Handles ---- */

/* No handle is 0, and none is given out twice, so a closed one is an error for good. */
typedef uint64_t voxtree_handle;
typedef voxtree_handle voxtree_allocator;
typedef voxtree_handle voxtree_engine;
typedef voxtree_handle voxtree_grid;
typedef voxtree_handle voxtree_builder;
typedef voxtree_handle voxtree_rebuilder;
typedef voxtree_handle voxtree_map;

/* Closes a handle of any kind, in any order: what running calls or other handles still need lives until they are
 * done. It does not wait for a stream, unless a synchronous allocator makes it. The handle is closed even if this
 * reports an allocator's failure. */
voxtree_status voxtree_close(voxtree_handle handle);

/* The number of open handles in the process, for leak tests. */
voxtree_status voxtree_count_handles(int64_t *count);

/* ---- Arrays ---- */

typedef int32_t voxtree_scalar;
enum {
    VOXTREE_BOOL = 1, /* one byte */
    VOXTREE_INT8 = 2,
    VOXTREE_UINT8 = 3,
    VOXTREE_INT16 = 4,
    VOXTREE_UINT16 = 5,
    VOXTREE_INT32 = 6,
    VOXTREE_UINT32 = 7,
    VOXTREE_INT64 = 8,
    VOXTREE_UINT64 = 9,
    VOXTREE_FLOAT32 = 10,
    VOXTREE_FLOAT64 = 11,
    VOXTREE_FLOAT16 = 12, /* for values, not for points or rays */
    VOXTREE_BFLOAT16 = 13 /* likewise */
};

/* A table: element c of row r is element r * stride + c from data.
 *
 * To pass your own memory, describe it and leave handle 0. Device memory must be ready on the call's stream, and stay
 * valid until that stream has run the call.
 *
 * A result has no gaps, and owns its memory until voxtree_close(array.handle). Pass it to further calls as it is, or
 * with data and rows narrowed to some of its rows: the library then orders its use across streams. */
typedef struct voxtree_array {
    size_t struct_size;
    void *data;            /* aligned for one element; may be NULL if there are no rows */
    int64_t rows, width;
    int64_t stride;        /* at least width; 0 means width */
    voxtree_scalar scalar;
    int32_t device;        /* note that 0 is the first GPU */
    voxtree_handle handle;
} voxtree_array;

/* Rows without gaps in host memory. */
#define VOXTREE_HOST_ARRAY(pointer, type, row_count, row_width)                                           \
    VOXTREE_INIT(voxtree_array, .data = (void *)(pointer), .rows = (row_count), .width = (row_width), \
                 .scalar = (type), .device = VOXTREE_HOST)

/* ---- Devices ---- */

typedef struct voxtree_device_info {
    size_t struct_size;
    char name[256];
    char driver_version[16];  /* the newest CUDA version that the driver supports */
    int64_t memory;           /* the total, in bytes */
    int32_t major, minor;     /* the compute capability */
    int32_t has_memory_pools; /* whether VOXTREE_POOL_DEFAULT works */
} voxtree_device_info;

/* Without a driver or a GPU the count is 0, and the status VOXTREE_ERROR_NO_DEVICE with the reason.
 * Neither call takes device memory. */
voxtree_status voxtree_count_devices(int32_t *count);
voxtree_status voxtree_device_get_info(int32_t device, voxtree_device_info *info);

/* ---- Allocators ---- */

typedef int32_t voxtree_ordering;
enum {
    /* A block is good on every stream at once, and must be idle when freed, as with malloc and cudaMalloc. The
     * library drains the stream before each free, and passes no stream. */
    VOXTREE_SYNCHRONOUS = 0,
    /* A block is good on the stream given to allocate, and is freed behind the work on the stream given to
     * deallocate, as with cudaMallocAsync and RMM. */
    VOXTREE_STREAM_ORDERED = 1,
    /* As STREAM_ORDERED, but a free takes no stream: the block is reusable at once on the stream that it came from,
     * as with PyTorch and CuPy. The library makes that stream wait for any other, and passes it to deallocate. */
    VOXTREE_ALLOCATION_STREAM = 2
};

/* Your allocator. The callbacks must be safe for concurrent use, and no exception or longjmp may leave them. They may
 * close handles. For a device they run on the thread that called the library, with the device's primary context
 * current; for the host, also on the library's own threads. A stream is a CUstream, and NULL the default stream. */
typedef struct voxtree_allocator_callbacks {
    size_t struct_size;
    void *context;
    /* Sets *address to size > 0 bytes. Returns VOXTREE_OK, VOXTREE_ERROR_OUT_OF_MEMORY or VOXTREE_ERROR_ALLOCATOR. */
    voxtree_status (*allocate)(void *context, size_t size, size_t alignment, void *stream, void **address);
    /* Gets the size and alignment that allocate got. */
    voxtree_status (*deallocate)(void *context, void *address, size_t size, size_t alignment, void *stream);
    /* Optional. Called once, last: when the handle is closed, and so is everything that was made with it, an engine's
     * results included. It is not called if voxtree_allocator_create fails. */
    void (*release)(void *context);
    /* 0 if allocate meets the alignment that it is asked for, which is 256 or more. Otherwise the power of two that
     * it does meet, such as 16 for malloc: the library then asks for that, and for some bytes to spare. */
    size_t alignment;
    int64_t limit; /* the most bytes that may be live at once; 0 for no limit */
    int32_t device;
    voxtree_ordering ordering;
} voxtree_allocator_callbacks;

/* Keeps a copy of the struct. */
voxtree_status voxtree_allocator_create(const voxtree_allocator_callbacks *callbacks, voxtree_allocator *allocator);

typedef int32_t voxtree_pool_kind;
enum {
    VOXTREE_POOL_DEFAULT = 0,  /* on the host, mapped pages that are kept for reuse; on a device, a driver pool */
    VOXTREE_POOL_BEST_FIT = 1, /* carves blocks from large chunks of upstream, or of plain memory; for any GPU */
    VOXTREE_POOL_PINNED = 2,   /* BEST_FIT over page-locked host memory, which the given device allocates */
    VOXTREE_POOL_NONE = 3      /* plain device memory: a driver call for each block, and a stream wait for each free */
};

typedef struct voxtree_pool_allocator_options {
    size_t struct_size;
    voxtree_pool_kind kind;
    int64_t limit;              /* the most bytes that may be live at once; 0 for no limit */
    voxtree_allocator upstream; /* BEST_FIT: where chunks come from */
    int64_t initial_size;       /* BEST_FIT, PINNED: the bytes to take at once */
    int64_t max_size;           /* BEST_FIT, PINNED: the most bytes to hold, live or idle */
    int64_t release_threshold;  /* a driver pool: idle bytes above this go back at each synchronization; 0 keeps all */
    void *driver_pool;          /* a driver pool: your CUmemoryPool, to use in place of a new one */
} voxtree_pool_allocator_options;

/* Makes one of the library's own allocators. */
voxtree_status voxtree_pool_allocator_create(int32_t device, const voxtree_pool_allocator_options *options,
                                             voxtree_allocator *allocator);

/* What the library has asked of an allocator, unrounded: live now, the most at once, and in all. */
typedef struct voxtree_usage {
    size_t struct_size;
    int64_t bytes, peak_bytes, total_bytes;
    int64_t blocks, peak_blocks, total_blocks;
} voxtree_usage;

/* These three also take an engine, which stands for its allocator. */
voxtree_status voxtree_allocator_get_usage(voxtree_allocator allocator, voxtree_usage *usage);
/* Lowers the peaks to what is live now. */
voxtree_status voxtree_allocator_reset_peaks(voxtree_allocator allocator);
/* Gives a pool's idle memory back. Other allocators have none. */
voxtree_status voxtree_allocator_trim(voxtree_allocator allocator);

/* ---- Engines and calls ---- */

typedef struct voxtree_engine_options {
    size_t struct_size;
    voxtree_allocator allocator;         /* for calls that name none; by default a VOXTREE_POOL_DEFAULT of its own */
    voxtree_allocator host_allocator;    /* GPU: for downloads */
    voxtree_allocator staging_allocator; /* GPU: for the host buffers through which copies pass */
    int64_t budget;                      /* the most bytes that one call may hold, which it plans for; 0 for no cap */
    int32_t threads;                     /* CPU: the most that one call uses; 0 for all */
} voxtree_engine_options;

/* An engine works on the host's cores or on one GPU, and takes the grids of any engine of that device. */
voxtree_status voxtree_engine_create(int32_t device, const voxtree_engine_options *options, voxtree_engine *engine);

typedef struct voxtree_engine_info {
    size_t struct_size;
    char backend[16];      /* "cpu" or "cuda" */
    char device_name[256]; /* the model of the CPU or the GPU */
    int32_t device;
} voxtree_engine_info;

voxtree_status voxtree_engine_get_info(voxtree_engine engine, voxtree_engine_info *info);

/* How one call runs. A GPU queues its work on the stream, and may return before that has run. */
typedef struct voxtree_call {
    size_t struct_size;
    voxtree_engine engine;
    /* A CUstream or cudaStream_t of the engine's device, which must outlive the results. NULL and 1 are the legacy
     * default stream; the per-thread one is refused. On the host it must be NULL. */
    void *stream;
    /* For all scratch and results of this call; 0 for the engine's. */
    voxtree_allocator allocator;
    /* The cancel token: once the number is not 0, the call soon ends with VOXTREE_ERROR_CANCELLED, and leaks nothing.
     * Set it with voxtree_cancel, and back to 0 to use it again. Calls may share one. May be NULL. */
    const volatile int32_t *cancel;
} voxtree_call;

/* Sets a cancel token to 1. It is safe on any thread and in a signal handler. Install handlers with SA_ONSTACK. */
void voxtree_cancel(volatile int32_t *token);

/* Returns when all work on the call's stream has run. */
voxtree_status voxtree_synchronize(const voxtree_call *call);

/* Prepares a grid or a result array for your own work on a stream other than the one that made it: the stream waits
 * until it is written, and its memory is not reused before the work that is on the stream at voxtree_close has run.
 * The stream must outlive it. For host memory this does nothing. */
voxtree_status voxtree_use_on(voxtree_handle grid_or_array, void *stream);

/* ---- Transforms ---- */

/* The centre of voxel i lies at origin + matrix * i, and the voxel covers [i - 1/2, i + 1/2) in index space.
 * In an array of transforms, each has its struct_size set. */
typedef struct voxtree_transform {
    size_t struct_size;
    double voxel_size[3]; /* read only if the matrix is all zeros */
    double origin[3];
    double matrix[9];     /* by rows; any invertible one */
    double inverse[9];    /* never read: the library gives the inverse by which it bins points */
} voxtree_transform;

/* Cubic voxels about the origin. */
#define VOXTREE_UNIFORM(size) VOXTREE_INIT(voxtree_transform, .voxel_size = {(size), (size), (size)})

/* The transform by which voxels [0, voxels - 1] fill the world box from low to high, or have their outermost centres
 * on it. */
voxtree_status voxtree_transform_fit_faces(const double low[3], const double high[3], const int32_t voxels[3],
                                           voxtree_transform *transform);
voxtree_status voxtree_transform_fit_centers(const double low[3], const double high[3], const int32_t voxels[3],
                                             voxtree_transform *transform);
/* Whether two transforms differ by rounding only, as merge, intersect and subtract demand. */
voxtree_status voxtree_transform_agrees(const voxtree_transform *a, const voxtree_transform *b, int32_t *agrees);
/* Map count positions of three numbers each, on the host. The two pointers may be equal. */
voxtree_status voxtree_transform_to_world(const voxtree_transform *transform, const double *index, int64_t count,
                                          double *world);
voxtree_status voxtree_transform_to_index(const voxtree_transform *transform, const double *world, int64_t count,
                                          double *index);

/* ---- Grids ----
 *
 * A grid is an immutable NanoVDB buffer. No call of this part needs an engine, and its voxtree_call may be NULL. */

/* What is known without waiting for a GPU. */
typedef struct voxtree_grid_buffer {
    size_t struct_size;
    const void *data; /* for a renderer or a kernel; valid until the grid is closed, and ready on the stream that made it */
    int64_t size;
    int64_t members;  /* 1, unless it is a batch */
    int32_t device;
    char type[16];    /* NanoVDB's spelling: "OnIndex", "Float", "Vec3f", ... */
} voxtree_grid_buffer;

voxtree_status voxtree_grid_get_buffer(voxtree_grid grid, voxtree_grid_buffer *buffer);

typedef struct voxtree_grid_info {
    size_t struct_size;
    char type[16], grid_class[16];     /* NanoVDB's spellings */
    voxtree_scalar scalar;             /* a value reads as width numbers of this type */
    int32_t width;
    int64_t voxels, tile_voxels;       /* all active voxels, and those of them under active tiles */
    int64_t leaves, lower_nodes, upper_nodes;
    int32_t bounds[6];                 /* of the active voxels; least > greatest if there is none */
    double world_min[3], world_max[3]; /* as NanoVDB stores them: the image of [least, greatest + 1] */
    int64_t offset, size;              /* which bytes of the buffer this describes */
    /* The statistics that the grid stores. A batch as a whole has none. */
    int32_t has_min_max, has_average, has_deviation;
    double min[4], max[4], average, deviation;
} voxtree_grid_info;

/* Describes a grid, or a batch by sums and unions. The first call for a grid that a GPU built waits for that build. */
voxtree_status voxtree_grid_get_info(const voxtree_call *call, voxtree_grid grid, voxtree_grid_info *info);
/* These two fill a struct for each of the first count members. Only the first struct needs its struct_size set. */
voxtree_status voxtree_grid_get_member_infos(const voxtree_call *call, voxtree_grid grid, voxtree_grid_info *infos,
                                             int64_t count);
voxtree_status voxtree_grid_get_transforms(voxtree_grid grid, voxtree_transform *transforms, int64_t count);
/* The name of the first member. As with snprintf, name gets what fits and a NUL, and *length the whole length. */
voxtree_status voxtree_grid_get_name(voxtree_grid grid, char *name, int64_t capacity, int64_t *length);

/* These read a host grid that is no batch, and write to your own host arrays, with a row for each row of int32 voxels. */

/* What the grid stores for each voxel, active or not, in its info's scalar and width; and a bool for whether it is
 * active. Either array may be NULL. An index grid stores the index plus 1. */
voxtree_status voxtree_grid_get_values(const voxtree_call *call, voxtree_grid grid, const voxtree_array *voxels,
                                       const voxtree_array *values, const voxtree_array *active);
/* One row: the value of the space that the grid says nothing about. */
voxtree_status voxtree_grid_get_background(voxtree_grid grid, const voxtree_array *row);
/* Two int64 for each voxel of a point grid: its points are elements [from, to) of the first blind data. */
voxtree_status voxtree_grid_get_point_ranges(const voxtree_call *call, voxtree_grid grid, const voxtree_array *voxels,
                                             const voxtree_array *ranges);
/* The world positions of the points in one voxel, three numbers each: up to capacity points, of *count in all. */
voxtree_status voxtree_grid_get_points(voxtree_grid grid, const int32_t voxel[3], double *positions, int64_t capacity,
                                       int64_t *count);
/* The active tiles, which only other writers make, four numbers each: the least corner and the edge. */
voxtree_status voxtree_grid_get_tiles(voxtree_grid grid, int32_t *tiles, int64_t capacity, int64_t *count);

/* ---- Buffers and copies ---- */

/* Validates your NanoVDB buffer, a grid or a batch, and uses it in place. It is in the memory of the engine's device,
 * or on the host if the call names no engine. It starts on a multiple of 32 bytes, and stays unchanged until the grid
 * is closed and the work that reads it has run. A device buffer is validated on a passing copy on the host. */
voxtree_status voxtree_borrow(const voxtree_call *call, const void *buffer, int64_t size, voxtree_grid *grid);
/* Validates a NanoVDB buffer on the host, of any alignment, and copies it to the engine's device. */
voxtree_status voxtree_from_buffer(const voxtree_call *call, const void *buffer, int64_t size, voxtree_grid *grid);

/* Upload copies to the engine's device, from there or from the host. Download copies to the host, and waits. */
voxtree_status voxtree_upload(const voxtree_call *call, voxtree_grid grid, voxtree_grid *result);
voxtree_status voxtree_download(const voxtree_call *call, voxtree_grid grid, voxtree_grid *result);
voxtree_status voxtree_upload_array(const voxtree_call *call, const voxtree_array *array, voxtree_array *result);
voxtree_status voxtree_download_array(const voxtree_call *call, const voxtree_array *array, voxtree_array *result);

/* ---- Building ----
 *
 * Points are float32 or float64 world positions, and voxels int32 coordinates, in the first three columns. A builder's
 * input may be on the host or on the engine's device. */

enum {
    VOXTREE_BUILD_CHECKSUM = 1,           /* store NanoVDB's full checksum */
    VOXTREE_BUILD_NEAREST_EIGHT = 2,      /* a point activates the eight voxels that trilinear sampling reads */
    VOXTREE_BUILD_WHOLE_LEAVES = 4,       /* a point or voxel activates all 512 voxels of its leaf */
    VOXTREE_BUILD_SKIP_NON_FINITE = 8,    /* leave such points out, in place of VOXTREE_ERROR_BAD_POINT */
    VOXTREE_BUILD_SKIP_OUT_OF_RANGE = 16, /* likewise */
    VOXTREE_BUILD_SKIP_BACKGROUND = 32,   /* from_dense: a voxel that holds the background stays inactive */
    VOXTREE_BUILD_SIGNED_FLOOD_FILL = 64  /* a closed band of floats: the background takes the sign of its side */
};

typedef int32_t voxtree_statistics;
enum { VOXTREE_STATISTICS_NONE = 0, VOXTREE_STATISTICS_MIN_MAX = 1, VOXTREE_STATISTICS_ALL = 2 };

/* An option that a call has no use for is an error. */
typedef struct voxtree_build_options {
    size_t struct_size;
    uint32_t flags;
    voxtree_statistics statistics;   /* for grids of values */
    const char *name;
    const char *type;                /* another than "OnIndex", such as "Mask" or "Float" */
    const char *grid_class;          /* such as "LevelSet" or "FogVolume" */
    const voxtree_array *mask;       /* a bool or uint8 for each row of the input, and in its memory: 0 leaves it out */
    const voxtree_array *background; /* one row on the host: the value of inactive voxels */
    const double *poses;             /* sensor to world: 3 x 4 matrices [R | t], by rows */
    int64_t pose_count;              /* 1, or one for each member */
    int64_t *skipped;                /* gets two counts: of the points not finite, and of those out of range */
} voxtree_build_options;

voxtree_status voxtree_from_points(const voxtree_call *call, const voxtree_array *points,
                                   const voxtree_transform *transform, const voxtree_build_options *options,
                                   voxtree_grid *grid);
voxtree_status voxtree_from_voxels(const voxtree_call *call, const voxtree_array *voxels,
                                   const voxtree_transform *transform, const voxtree_build_options *options,
                                   voxtree_grid *grid);
/* Member i holds rows [offsets[i], offsets[i + 1]), so there are members + 1 offsets, on the host. There is one
 * transform for all members, or one for each. */
voxtree_status voxtree_from_point_batch(const voxtree_call *call, const voxtree_array *points, const int64_t *offsets,
                                        int64_t members, const voxtree_transform *transforms, int64_t transform_count,
                                        const voxtree_build_options *options, voxtree_grid *grid);
voxtree_status voxtree_from_voxel_batch(const voxtree_call *call, const voxtree_array *voxels, const int64_t *offsets,
                                        int64_t members, const voxtree_transform *transforms, int64_t transform_count,
                                        const voxtree_build_options *options, voxtree_grid *grid);
/* Every voxel of a box. A mask has a flag for each, z fastest. */
voxtree_status voxtree_from_box(const voxtree_call *call, const int32_t box[6], const voxtree_transform *transform,
                                const voxtree_build_options *options, voxtree_grid *grid);
/* Leaves as voxtree_list_leaves gives them, in any order. */
voxtree_status voxtree_from_leaves(const voxtree_call *call, const voxtree_array *origins, const voxtree_array *masks,
                                   const voxtree_transform *transform, const voxtree_build_options *options,
                                   voxtree_grid *grid);
/* A grid of values from a row for each voxel of a box, z fastest. */
voxtree_status voxtree_from_dense(const voxtree_call *call, const voxtree_array *values, const int32_t box[6],
                                  const voxtree_transform *transform, const voxtree_build_options *options,
                                  voxtree_grid *grid);

/* What a point grid stores for each point. */
typedef int32_t voxtree_point_encoding;
enum {
    VOXTREE_POINT_DEFAULT = 0, /* WORLD32 or WORLD64, as the input is */
    VOXTREE_POINT_ID = 1,      /* its row in the input */
    VOXTREE_POINT_WORLD64 = 2,
    VOXTREE_POINT_WORLD32 = 3,
    VOXTREE_POINT_GRID64 = 4,  /* its position in index space */
    VOXTREE_POINT_GRID32 = 5,
    VOXTREE_POINT_VOXEL32 = 6, /* its offset from the centre of its voxel */
    VOXTREE_POINT_VOXEL16 = 7,
    VOXTREE_POINT_VOXEL8 = 8
};

/* A grid of type "PointIndex", which also holds the points, voxel by voxel. */
voxtree_status voxtree_build_point_grid(const voxtree_call *call, const voxtree_array *points,
                                        const voxtree_transform *transform, voxtree_point_encoding encoding,
                                        const voxtree_build_options *options, voxtree_grid *grid);
/* Searches for the voxel size at which the fullest voxel holds target points, within a tolerance and in so many tries.
 * With 0 tries the two are 1 and 10. */
voxtree_status voxtree_find_voxel_size(const voxtree_call *call, const voxtree_array *points, int64_t target,
                                       int64_t tolerance, int64_t tries, const voxtree_build_options *options,
                                       double *voxel_size, int64_t *fullest);

/* A builder takes chunks that are seen only once, and keeps no points. It stays with the engine, stream and allocator
 * that it was made with: of later calls it reads only the cancel token, and they may be NULL. A chunk's options are
 * mask and poses. */
voxtree_status voxtree_builder_create(const voxtree_call *call, const voxtree_transform *transform,
                                      const voxtree_build_options *options, voxtree_builder *builder);
voxtree_status voxtree_builder_add_points(const voxtree_call *call, voxtree_builder builder,
                                          const voxtree_array *points, const voxtree_build_options *options);
voxtree_status voxtree_builder_add_voxels(const voxtree_call *call, voxtree_builder builder,
                                          const voxtree_array *voxels, const voxtree_build_options *options);
/* The grid of all chunks so far; more may follow. Unless NULL, skipped gets the two counts of voxtree_build_options. */
voxtree_status voxtree_builder_build(const voxtree_call *call, voxtree_builder builder, int64_t skipped[2],
                                     voxtree_grid *grid);

/* A rebuilder builds one grid again and again at one address, in memory that it takes when it is made. On a GPU a
 * rebuild only queues kernels, so a CUDA graph can capture it. Its capacity is the most leaves, lower nodes and upper
 * nodes. It treats later calls and options as a builder does, and its input is on the engine's device. */
voxtree_status voxtree_rebuilder_create(const voxtree_call *call, const voxtree_transform *transform,
                                        const int64_t capacity[3], const voxtree_build_options *options,
                                        voxtree_rebuilder *rebuilder);
/* If the input passes the capacity or has a bad point, the old grid stays and these still succeed: ask for the status. */
voxtree_status voxtree_rebuilder_from_points(const voxtree_call *call, voxtree_rebuilder rebuilder,
                                             const voxtree_array *points, const voxtree_build_options *options);
voxtree_status voxtree_rebuilder_from_voxels(const voxtree_call *call, voxtree_rebuilder rebuilder,
                                             const voxtree_array *voxels, const voxtree_build_options *options);

typedef struct voxtree_rebuild_status {
    size_t struct_size;
    int32_t overflow;        /* needed passes the capacity */
    int32_t needed_at_least; /* counting stopped early, so needed is a lower bound and the rest is not reliable */
    int64_t needed[3];
    int64_t bad_point;       /* the first row that has no voxel and may not be skipped, or -1 */
    int64_t skipped[2];
} voxtree_rebuild_status;

/* These two wait for the latest rebuild. The grid is lent: the next rebuild ends it, though its handle must still be
 * closed. */
voxtree_status voxtree_rebuilder_get_status(const voxtree_call *call, voxtree_rebuilder rebuilder,
                                            voxtree_rebuild_status *status);
voxtree_status voxtree_rebuilder_get_grid(const voxtree_call *call, voxtree_rebuilder rebuilder, voxtree_grid *grid);
/* The memory at whose start the current grid lies. It keeps its address until the rebuilder is closed. */
voxtree_status voxtree_rebuilder_get_buffer(voxtree_rebuilder rebuilder, void **data, int64_t *size);

/* ---- Operators ----
 *
 * Each makes a new grid of type "OnIndex" from the active voxels of any grids. From here on, grids and arrays are on
 * the engine's device, unless a comment says otherwise. */

/* A voxel has 6, 18 or 26 neighbors. */
voxtree_status voxtree_dilate(const voxtree_call *call, voxtree_grid grid, int32_t neighbors, int32_t steps,
                              voxtree_grid *result);
voxtree_status voxtree_erode(const voxtree_call *call, voxtree_grid grid, int32_t neighbors, int32_t steps,
                             voxtree_grid *result);
/* Dilate and erode by the cube [low, high], where low <= 0 <= high. */
voxtree_status voxtree_pad(const voxtree_call *call, voxtree_grid grid, int32_t low, int32_t high, voxtree_grid *result);
voxtree_status voxtree_shrink(const voxtree_call *call, voxtree_grid grid, int32_t low, int32_t high,
                              voxtree_grid *result);
/* The voxels centred on the corners of the grid's: all of them, or only the inner ones. */
voxtree_status voxtree_dual(const voxtree_call *call, voxtree_grid grid, voxtree_grid *result);
voxtree_status voxtree_inner_dual(const voxtree_call *call, voxtree_grid grid, voxtree_grid *result);
/* These change the transform, so that the shape stays in place. */
voxtree_status voxtree_refine(const voxtree_call *call, voxtree_grid grid, const int32_t factor[3], voxtree_grid *result);
voxtree_status voxtree_coarsen(const voxtree_call *call, voxtree_grid grid, const int32_t factor[3],
                               voxtree_grid *result);
/* The output voxels of a sparse convolution, and of a transposed one. A kernel of K has taps -((K - 1) / 2) to K / 2. */
voxtree_status voxtree_conv_grid(const voxtree_call *call, voxtree_grid grid, const int32_t kernel[3],
                                 const int32_t stride[3], voxtree_grid *result);
voxtree_status voxtree_conv_transpose_grid(const voxtree_call *call, voxtree_grid grid, const int32_t kernel[3],
                                           const int32_t stride[3], voxtree_grid *result);
voxtree_status voxtree_merge(const voxtree_call *call, const voxtree_grid *grids, int64_t count, voxtree_grid *result);
voxtree_status voxtree_intersect(const voxtree_call *call, voxtree_grid a, voxtree_grid b, voxtree_grid *result);
voxtree_status voxtree_subtract(const voxtree_call *call, voxtree_grid a, voxtree_grid b, voxtree_grid *result);
voxtree_status voxtree_clip(const voxtree_call *call, voxtree_grid grid, const int32_t box[6], voxtree_grid *result);
/* Keeps the voxels whose bool or uint8 is not 0. */
voxtree_status voxtree_prune(const voxtree_call *call, voxtree_grid grid, const voxtree_array *flags,
                             voxtree_grid *result);
/* Keeps the voxels whose bit is set, in masks like those of voxtree_list_leaves. */
voxtree_status voxtree_prune_leaves(const voxtree_call *call, voxtree_grid grid, const voxtree_array *masks,
                                    voxtree_grid *result);
/* A batch of all the members of some grids, and a copy of one member. Both keep values and blind data. */
voxtree_status voxtree_stack(const voxtree_call *call, const voxtree_grid *grids, int64_t count, voxtree_grid *result);
voxtree_status voxtree_member(const voxtree_call *call, voxtree_grid grid, int64_t index, voxtree_grid *result);

/* ---- Queries ---- */

typedef int32_t voxtree_reduction;
enum { VOXTREE_REPLACE = 0, VOXTREE_SUM = 1, VOXTREE_MIN = 2, VOXTREE_MAX = 3, VOXTREE_MEAN = 4 };

enum { VOXTREE_QUERY_GLOBAL_INDEXES = 1 /* indexes count through the whole batch, and not from 0 in each member */ };

/* An option that a call has no use for is an error. */
typedef struct voxtree_query_options {
    size_t struct_size;
    /* Write the result here: it has the result's scalar, rows and width, and shares no memory with an input. The
     * call's result may then be NULL; otherwise it describes this array, with handle 0. */
    const voxtree_array *into;
    const voxtree_array *fill; /* one row on the host: the value where there is no voxel, in place of zeros */
    const int64_t *offsets;    /* on the host: rows [offsets[i], offsets[i + 1]) of the input are for member i */
    int64_t offset_count;      /* members + 1 */
    uint32_t flags;
    voxtree_reduction combine; /* inject: how a value joins the row that is already there */
    double epsilon;            /* rays: pass over hits that are shorter */
    int64_t hit_limit;         /* rays: keep only the first so many hits of each */
} voxtree_query_options;

/* Three int32 for each voxel, in order, member after member. */
voxtree_status voxtree_list_voxels(const voxtree_call *call, voxtree_grid grid, const voxtree_query_options *options,
                                   voxtree_array *result);
/* For each leaf, three int32 of origin and eight uint64 of mask: bit 8y + z of word x is voxel origin + (x, y, z). */
voxtree_status voxtree_list_leaves(const voxtree_call *call, voxtree_grid grid, voxtree_array *origins,
                                   voxtree_array *masks);
/* NanoVDB's voxel block manager, for blocks of width voxels: a power of two from 64 on. */
voxtree_status voxtree_voxel_blocks(const voxtree_call *call, voxtree_grid grid, int32_t width, voxtree_array *first,
                                    voxtree_array *jumps);
/* An int64 for each row: the index of its voxel, or -1. */
voxtree_status voxtree_index_voxels(const voxtree_call *call, voxtree_grid grid, const voxtree_array *voxels,
                                    const voxtree_query_options *options, voxtree_array *result);
voxtree_status voxtree_index_points(const voxtree_call *call, voxtree_grid grid, const voxtree_array *points,
                                    const voxtree_query_options *options, voxtree_array *result);
/* (2 radius + 1)^3 int64 for each voxel v: the indexes of (v << shift) + d, z fastest. */
voxtree_status voxtree_index_neighbors(const voxtree_call *call, voxtree_grid grid, const voxtree_array *voxels,
                                       int32_t radius, int32_t shift, const voxtree_query_options *options,
                                       voxtree_array *result);
/* For each voxel c of output, an int32 for each tap, z fastest: the index in input of stride * c + tap, or -1. */
voxtree_status voxtree_kernel_map(const voxtree_call *call, voxtree_grid input, voxtree_grid output,
                                  const int32_t kernel[3], const int32_t stride[3], const voxtree_query_options *options,
                                  voxtree_array *result);
/* Likewise from a coarse input to a fine output: the index of (c - tap) / stride. */
voxtree_status voxtree_transposed_kernel_map(const voxtree_call *call, voxtree_grid input, voxtree_grid output,
                                             const int32_t kernel[3], const int32_t stride[3],
                                             const voxtree_query_options *options, voxtree_array *result);
/* An int64 for each voxel: how many of the points or voxels lie in it. */
voxtree_status voxtree_count_points(const voxtree_call *call, voxtree_grid grid, const voxtree_array *points,
                                    const voxtree_query_options *options, voxtree_array *result);
/* For each voxel the SUM, MIN, MAX or MEAN of the values of its points, or zeros. Floats keep their type. */
voxtree_status voxtree_reduce_points(const voxtree_call *call, voxtree_grid grid, const voxtree_array *points,
                                     const voxtree_array *values, voxtree_reduction reduction,
                                     const voxtree_query_options *options, voxtree_array *result);
/* Carries the values of source to the same voxels of target. The result starts as zeros, fill, or what into holds. */
voxtree_status voxtree_inject(const voxtree_call *call, voxtree_grid target, voxtree_grid source,
                              const voxtree_array *values, const voxtree_query_options *options, voxtree_array *result);

/* ---- Sampling, pooling and rays ----
 *
 * A field is a grid with values. Where those may be NULL, it is then what a grid of values stores itself. */

typedef int32_t voxtree_interpolation;
enum {
    VOXTREE_TRILINEAR = 0,
    VOXTREE_NEAREST = 1,       /* the voxel that holds the point */
    VOXTREE_NEAREST_ACTIVE = 2 /* the nearest active one of the eight around it */
};

/* The field at each point. Values may be NULL. */
voxtree_status voxtree_sample(const voxtree_call *call, voxtree_grid grid, const voxtree_array *values,
                              const voxtree_array *points, voxtree_interpolation interpolation,
                              const voxtree_query_options *options, voxtree_array *result);
/* The derivatives of a trilinear sample: column 3c + a is that of column c along the world's axis a. */
voxtree_status voxtree_sample_gradient(const voxtree_call *call, voxtree_grid grid, const voxtree_array *values,
                                       const voxtree_array *points, const voxtree_query_options *options,
                                       voxtree_array *result);
/* The adjoints of those two: values has a row of floats for each point, and the result one for each voxel. */
voxtree_status voxtree_splat(const voxtree_call *call, voxtree_grid grid, const voxtree_array *points,
                             const voxtree_array *values, voxtree_interpolation interpolation,
                             const voxtree_query_options *options, voxtree_array *result);
voxtree_status voxtree_splat_gradient(const voxtree_call *call, voxtree_grid grid, const voxtree_array *points,
                                      const voxtree_array *values, const voxtree_query_options *options,
                                      voxtree_array *result);

/* Coarse voxel c gets the MAX, MIN, SUM or MEAN of the fine voxels stride * c + [0, window - 1]. A NULL stride is the
 * window. If coarse is 0 it is fine, coarsened by the stride, and *derived gets it; otherwise derived may be NULL. */
voxtree_status voxtree_pool(const voxtree_call *call, voxtree_grid coarse, voxtree_grid fine, const voxtree_array *values,
                            voxtree_reduction reduction, const int32_t window[3], const int32_t stride[3],
                            const voxtree_query_options *options, voxtree_array *result, voxtree_grid *derived);
/* The backward pass of voxtree_pool: values are for coarse. MAX and MIN need the original values that were pooled. */
voxtree_status voxtree_unpool(const voxtree_call *call, voxtree_grid fine, voxtree_grid coarse,
                              const voxtree_array *values, const voxtree_array *original, voxtree_reduction reduction,
                              const int32_t window[3], const int32_t stride[3], const voxtree_query_options *options,
                              voxtree_array *result);
/* Fine voxel v gets the row of coarse voxel floor(v / factor); the adjoint is a pool by SUM. If fine is 0 it is coarse,
 * refined by the factor, and *derived gets it. */
voxtree_status voxtree_upsample(const voxtree_call *call, voxtree_grid fine, voxtree_grid coarse,
                                const voxtree_array *values, const int32_t factor[3],
                                const voxtree_query_options *options, voxtree_array *result, voxtree_grid *derived);

/* The active voxels that each ray origin + t * direction, t >= 0, passes through. One origin may serve all rays.
 * Ray i has rows [offsets[i], offsets[i + 1]), both int64, of the others: two float64 of times, where it enters and
 * leaves; three int32 of voxel; an int64 of index. A result that you do not want may be NULL. */
voxtree_status voxtree_ray_voxels(const voxtree_call *call, voxtree_grid grid, const voxtree_array *origins,
                                  const voxtree_array *directions, const voxtree_query_options *options,
                                  voxtree_array *offsets, voxtree_array *times, voxtree_array *voxels,
                                  voxtree_array *indexes);
/* Likewise, with one hit for each run of voxels without a gap. */
voxtree_status voxtree_ray_segments(const voxtree_call *call, voxtree_grid grid, const voxtree_array *origins,
                                    const voxtree_array *directions, const voxtree_query_options *options,
                                    voxtree_array *offsets, voxtree_array *times);
/* A float64 for each ray: the t at which the field first changes its sign, or -1. Values may be NULL. */
voxtree_status voxtree_ray_zero_crossings(const voxtree_call *call, voxtree_grid grid, const voxtree_array *values,
                                          const voxtree_array *origins, const voxtree_array *directions,
                                          const voxtree_query_options *options, voxtree_array *result);

/* ---- Values, channels and blind data ----
 *
 * The values that go into a grid here may also be on the host. */

/* A grid that holds the values itself, as renderers want. Their rows choose its type: one float32 makes "Float". */
voxtree_status voxtree_to_value_grid(const voxtree_call *call, voxtree_grid grid, const voxtree_array *values,
                                     const voxtree_build_options *options, voxtree_grid *result);
/* Takes a grid of any type apart, into an "OnIndex" grid and its values. */
voxtree_status voxtree_to_index_grid(const voxtree_call *call, voxtree_grid grid, voxtree_grid *result,
                                     voxtree_array *values);
/* A row of the field for each voxel of a box, z fastest. Values may be NULL, and are on the engine's device. */
voxtree_status voxtree_to_dense(const voxtree_call *call, voxtree_grid grid, const voxtree_array *values,
                                const int32_t box[6], const voxtree_query_options *options, voxtree_array *result);

/* A channel is values that an index grid carries under a name, through copies and files. The one option is background. */
voxtree_status voxtree_add_channel(const voxtree_call *call, voxtree_grid grid, const char *name,
                                   const voxtree_array *values, const voxtree_build_options *options,
                                   voxtree_grid *result);
voxtree_status voxtree_channel(const voxtree_call *call, voxtree_grid grid, const char *name, voxtree_array *result);

typedef struct voxtree_channel_info {
    size_t struct_size;
    char name[256];
    voxtree_scalar scalar;
    int64_t width;
} voxtree_channel_info;

/* Fills up to capacity structs, of *count in all. Only the first needs its struct_size set. It needs no engine. */
voxtree_status voxtree_grid_get_channels(const voxtree_call *call, voxtree_grid grid, voxtree_channel_info *infos,
                                         int64_t capacity, int64_t *count);

/* Blind data is any array behind a grid's nodes. Its class and semantic are NanoVDB's numbers; 0 says nothing. */
voxtree_status voxtree_add_blind_data(const voxtree_call *call, voxtree_grid grid, const char *name,
                                      const voxtree_array *values, int32_t data_class, int32_t semantic,
                                      voxtree_grid *result);
voxtree_status voxtree_read_blind_data(const voxtree_call *call, voxtree_grid grid, int64_t index, voxtree_array *result);

typedef struct voxtree_blind_info {
    size_t struct_size;
    char name[256];
    char type[16];
    int32_t data_class, semantic;
    int64_t count, element_size;
    int64_t offset; /* of the elements, in the grid's buffer */
} voxtree_blind_info;

/* As voxtree_grid_get_channels. */
voxtree_status voxtree_grid_get_blind_data(const voxtree_call *call, voxtree_grid grid, voxtree_blind_info *infos,
                                           int64_t capacity, int64_t *count);

/* ---- Meshes ----
 *
 * A builder's mesh is float32 or float64 world positions in the first three columns of vertices, and rows of three
 * 32- or 64-bit indexes of those, from 0. Either may be on the host. A band is in voxels, to each side of the surface.
 * The skipping flags leave out triangles, and count them. */

/* Half a voxel's diagonal: the band that holds every voxel that a triangle touches. */
#define VOXTREE_SURFACE_BAND 0.8660254037844387

/* The voxels whose centres lie within the band of a triangle. */
voxtree_status voxtree_from_mesh(const voxtree_call *call, const voxtree_array *vertices, const voxtree_array *triangles,
                                 const voxtree_transform *transform, double band, const voxtree_build_options *options,
                                 voxtree_grid *grid);
/* Likewise, with a float32 for each voxel: its distance to the mesh, in world units. Voxels must be cubes. */
voxtree_status voxtree_mesh_distances(const voxtree_call *call, const voxtree_array *vertices,
                                      const voxtree_array *triangles, const voxtree_transform *transform, double band,
                                      const voxtree_build_options *options, voxtree_grid *grid, voxtree_array *distances);
/* A "Float" level set of signed distances, negative inside, whose inactive space has its sign too. The band is at least
 * 1.5. The mesh may have holes, reversed or degenerate faces, and parts that overlap. */
voxtree_status voxtree_mesh_level_set(const voxtree_call *call, const voxtree_array *vertices,
                                      const voxtree_array *triangles, const voxtree_transform *transform, double band,
                                      const voxtree_build_options *options, voxtree_grid *grid);

enum {
    VOXTREE_MESH_GLOBAL_INDEXES = 1, /* vertices count through the whole batch, and not from 0 in each member */
    VOXTREE_MESH_INSIDE_ABOVE = 2    /* marching cubes: values above the level are inside, as those of a density are */
};

typedef struct voxtree_mesh_options {
    size_t struct_size;
    uint32_t flags;
    /* Two lists of carry_count arrays, each with its struct_size set. carry[i] has a row for each voxel, and carried[i]
     * gets a result with a row for each vertex. float32 and float64 are interpolated, and other types copied. */
    const voxtree_array *carry;
    voxtree_array *carried;
    int64_t carry_count;
    /* Unless NULL, each gets members + 1 numbers: member i has the rows [offsets[i], offsets[i + 1]). */
    int64_t *vertex_offsets, *triangle_offsets;
} voxtree_mesh_options;

/* The surface on which a field of one float equals level; lesser values are inside. Values may be NULL, as for
 * voxtree_sample. Only cells with eight active voxels are meshed, so unobserved space makes no surface. The results are
 * three float64 of world position for each vertex, and three int32 for each triangle, counterclockwise from outside. */
voxtree_status voxtree_marching_cubes(const voxtree_call *call, voxtree_grid grid, const voxtree_array *values,
                                      double level, const voxtree_mesh_options *options, voxtree_array *vertices,
                                      voxtree_array *triangles);
/* Likewise, two triangles for each face of an active voxel that no other one covers. */
voxtree_status voxtree_cube_faces(const voxtree_call *call, voxtree_grid grid, const voxtree_mesh_options *options,
                                  voxtree_array *vertices, voxtree_array *triangles);

/* ---- Distance fields ----
 *
 * These take a field as voxtree_marching_cubes does, whose voxels are cubes. The first three give a "Float" grid of
 * distances in world units, for voxtree_sample and voxtree_sample_gradient. Their options are name, statistics and
 * VOXTREE_BUILD_CHECKSUM. */

/* Signed distances to the surface on which the field is 0. Voxels beyond reach are inactive, and read as +reach. */
voxtree_status voxtree_esdf_from_tsdf(const voxtree_call *call, voxtree_grid grid, const voxtree_array *values,
                                      double reach, const voxtree_build_options *options, voxtree_grid *result);
/* Distances to the centre of the nearest voxel whose value is above threshold: 0 for log-odds. With NULL values and a
 * grid that holds no floats, every active voxel is an obstacle. */
voxtree_status voxtree_esdf_from_occupancy(const voxtree_call *call, voxtree_grid grid, const voxtree_array *values,
                                           double threshold, double reach, const voxtree_build_options *options,
                                           voxtree_grid *result);
/* Rebuilds a closed level set as true distances, in a band of so many voxels to each side: 1.5 or more, usually 3. */
voxtree_status voxtree_redistance(const voxtree_call *call, voxtree_grid grid, const voxtree_array *values, double band,
                                  const voxtree_build_options *options, voxtree_grid *result);

typedef struct voxtree_reinitialization {
    size_t struct_size;
    double band;         /* the greatest distance, in voxels; by default 3 */
    int32_t order;       /* of the Runge-Kutta steps, from 1 to the default, 3 */
    int32_t steps;       /* by default 5 * band + 2 */
    int32_t smoothing;   /* how often each value then becomes the mean of its six neighbors */
    int32_t keep_volume; /* smooth by Taubin's pairs of steps, which do not shrink a shape */
} voxtree_reinitialization;

/* A float32 for each voxel of a level set, with a gradient of length 1 again. Every sign stays, unless it smooths.
 * how may be NULL. The one option is into. */
voxtree_status voxtree_reinitialize(const voxtree_call *call, voxtree_grid grid, const voxtree_array *values,
                                    const voxtree_reinitialization *how, const voxtree_query_options *options,
                                    voxtree_array *result);

/* ---- Maps from depth frames and range scans ----
 *
 * A map is a TSDF of surfaces, or the occupancy of space. Unlike a grid it changes, and a call that fails or is
 * cancelled leaves it as it was. Calls on one map take turns. Lengths are in world units, and a pose is a 3 x 4 matrix
 * [R | t], by rows, from the sensor to the world.
 *
 * A map stays with the engine, stream and allocator that it was made with, so later calls may be NULL. If one names an
 * engine, which must be of the map's device, its inputs are awaited on its stream and its results are ready there.
 * Inputs may be on the host, and may be reused when the call returns. Results outlive the map. */

enum {
    VOXTREE_MAP_SKIP_NON_FINITE = 1, /* leave such points of a scan out, in place of VOXTREE_ERROR_BAD_POINT */
    VOXTREE_MAP_COLORS = 2,          /* TSDF: each voxel has a color, and the map takes only frames with colors */
    VOXTREE_MAP_CARVING = 4          /* TSDF: a scan's rays wear away the surfaces that they cross, as frames always do */
};

/* An option that a kind of map has no use for is an error. */
typedef struct voxtree_map_options {
    size_t struct_size;
    uint32_t flags;
    double min_range, max_range; /* of the measurements to use; by default from 0 to 16,384 voxels */
    double window;               /* drop the blocks that are further than this from the latest sensor, along an axis */
    double truncation;           /* TSDF: by default three voxels */
    double log_odds[2];          /* occupancy: what a hit and a miss add; by default 0.85 and -0.4 */
    double clamp[2];             /* occupancy: the least and greatest log-odds; by default -4 and 4 */
} voxtree_map_options;

/* The transform's axes must be the world's. */
voxtree_status voxtree_tsdf_create(const voxtree_call *call, const voxtree_transform *transform,
                                   const voxtree_map_options *options, voxtree_map *map);
voxtree_status voxtree_occupancy_create(const voxtree_call *call, const voxtree_transform *transform,
                                        const voxtree_map_options *options, voxtree_map *map);
/* A map that goes on from the grids of voxtree_map_to_grids, in any order, on the host or on the engine's device. They
 * fix the transform, the truncation and whether there are colors; give the other options again. */
voxtree_status voxtree_tsdf_load(const voxtree_call *call, const voxtree_grid *grids, int64_t count,
                                 const voxtree_map_options *options, voxtree_map *map);
voxtree_status voxtree_occupancy_load(const voxtree_call *call, const voxtree_grid *grids, int64_t count,
                                      const voxtree_map_options *options, voxtree_map *map);

typedef struct voxtree_map_info {
    size_t struct_size;
    char kind[16];      /* "tsdf" or "occupancy" */
    int64_t blocks;     /* of 8 x 8 x 8 voxels */
    int64_t size;       /* the bytes that it holds between calls */
    double truncation;  /* 0 for occupancy */
    int32_t has_colors;
    int32_t device;
} voxtree_map_info;

voxtree_status voxtree_map_get_info(voxtree_map map, voxtree_map_info *info);
voxtree_status voxtree_map_get_transform(voxtree_map map, voxtree_transform *transform);

/* A depth image from a pinhole that looks along z, with x to the right and y down. Point (x, y, z) is seen at column
 * fx x / z + cx and row fy y / z + cy, where whole numbers are the centres of pixels. Each array has a row for each of
 * the image's. In an array of frames, each has its struct_size set. */
typedef struct voxtree_frame {
    size_t struct_size;
    int32_t width, height;
    double fx, fy, cx, cy;
    double pose[12];
    /* Each pixel's z, as uint16, float32 or float64. What is not above 0, not finite, or a uint16's 65535 is ignored. */
    const voxtree_array *depth;
    double depth_scale;           /* takes depth to world units; by default 0.001 for uint16, and 1 for floats */
    const voxtree_array *weights; /* float32, uint8 or bool; by default all ones */
    const voxtree_array *colors;  /* 3 or 4 for each pixel, red first: float32, or uint8, which are divided by 255 */
} voxtree_frame;

/* It may be NULL. It is also filled if the call fails. */
typedef struct voxtree_fusion_report {
    size_t struct_size;
    int64_t fused;      /* the call's frames or scans that are now in the map */
    int64_t used;       /* the pixels or points that were taken for a surface */
    int64_t ignored;    /* those out of range, masked, or without a measurement */
    int64_t non_finite; /* those that VOXTREE_MAP_SKIP_NON_FINITE left out */
} voxtree_fusion_report;

/* Fuses frames in order, once all are checked. If one then fails, the map holds exactly those before it. */
voxtree_status voxtree_tsdf_add_frames(const voxtree_call *call, voxtree_map map, const voxtree_frame *frames,
                                       int64_t count, voxtree_fusion_report *report);
/* Fuses points, which are in the sensor's coordinates, into either kind of map. */
voxtree_status voxtree_map_add_scan(const voxtree_call *call, voxtree_map map, const voxtree_array *points,
                                    const double pose[12], voxtree_fusion_report *report);

/* Prune forgets the voxels whose weight, or magnitude of log-odds, is not above threshold, and frees empty blocks.
 * Decay first multiplies those numbers by a factor from 0 to 1. */
voxtree_status voxtree_map_prune(const voxtree_call *call, voxtree_map map, double threshold);
voxtree_status voxtree_map_decay(const voxtree_call *call, voxtree_map map, double factor, double threshold);

/* The sign of the log-odds. Arrays of states are int8. */
typedef int32_t voxtree_state;
enum { VOXTREE_STATE_FREE = -1, VOXTREE_STATE_UNKNOWN = 0, VOXTREE_STATE_OCCUPIED = 1 };

/* For each world point its state, and its log-odds as a float32. Either result may be NULL. */
voxtree_status voxtree_occupancy_query(const voxtree_call *call, voxtree_map map, const voxtree_array *points,
                                       voxtree_array *states, voxtree_array *log_odds);
/* Follows each ray origin + t * direction from 0 to limit, which may be infinite; one origin may serve all. A ray stops
 * at the first OCCUPIED voxel, or if stop_at is UNKNOWN at the first that is not free. It gets that voxel's state, and
 * as a float64 the t at which it enters. One that does not stop gets -1, and is FREE only if all its way is. Either
 * result may be NULL. */
voxtree_status voxtree_occupancy_cast_rays(const voxtree_call *call, voxtree_map map, const voxtree_array *origins,
                                           const voxtree_array *directions, double limit, voxtree_state stop_at,
                                           voxtree_array *states, voxtree_array *times);

/* Copies the observed voxels to an "OnIndex" grid, with float32 values: distances or log-odds, weights, and three of
 * color. An array that you do not want may be NULL. One that the map lacks is all zeros, its handle too. */
voxtree_status voxtree_map_snapshot(const voxtree_call *call, voxtree_map map, voxtree_grid *grid, voxtree_array *values,
                                    voxtree_array *weights, voxtree_array *colors);
/* A snapshot as *count grids that hold their values, for files and renderers: "tsdf", "weight" and perhaps "color",
 * or "occupancy". The other handles are 0. */
voxtree_status voxtree_map_to_grids(const voxtree_call *call, voxtree_map map, voxtree_grid grids[3], int64_t *count);

/* ---- Files ----
 *
 * Grids are read to the host and written from there. These calls need no engine, and their voxtree_call may be NULL.
 * Memory comes from the call's allocator, or else its engine's, which must then be of the host. */

typedef int32_t voxtree_format;
enum {
    VOXTREE_FORMAT_AUTO = 0, /* reading: by the first bytes. Writing: VDB if the path ends in .vdb, else NVDB */
    VOXTREE_FORMAT_NVDB = 1,
    VOXTREE_FORMAT_VDB = 2
};

typedef int32_t voxtree_codec;
enum { VOXTREE_CODEC_NONE = 0, VOXTREE_CODEC_ZIP = 1, VOXTREE_CODEC_BLOSC = 2 };

enum { VOXTREE_READ_ONLY_INDEX = 1 /* read only the grid at index */ };

typedef struct voxtree_read_options {
    size_t struct_size;
    voxtree_format format;
    uint32_t flags;
    int64_t index;
    const char *name; /* read only the first grid of this name */
    int64_t limit;    /* the most bytes of grids to load; 0 for the default, which only guards decompression */
} voxtree_read_options;

/* The result is a host array with a uint64 for each grid, at least one: its handle. Close those, and the array. */
voxtree_status voxtree_read_file(const voxtree_call *call, const char *path, const voxtree_read_options *options,
                                 voxtree_array *grids);
voxtree_status voxtree_read_bytes(const voxtree_call *call, const void *data, int64_t size,
                                  const voxtree_read_options *options, voxtree_array *grids);

enum {
    VOXTREE_WRITE_AS_MASKS = 1,  /* VDB: an index grid becomes a mask grid, and not a fog volume */
    VOXTREE_WRITE_KEEP_NAMES = 2 /* VDB: that fog volume keeps the grid's name, and is not called "density" */
};

typedef struct voxtree_write_options {
    size_t struct_size;
    voxtree_format format;
    voxtree_codec codec;
    uint32_t flags;
} voxtree_write_options;

/* The file appears whole or not at all. Each member of a batch becomes a grid of the file. */
voxtree_status voxtree_write_file(const voxtree_call *call, const char *path, const voxtree_grid *grids, int64_t count,
                                  const voxtree_write_options *options);
/* The result is the file as a host array of uint8. */
voxtree_status voxtree_write_bytes(const voxtree_call *call, const voxtree_grid *grids, int64_t count,
                                   const voxtree_write_options *options, voxtree_array *bytes);

/* Meshes are read from .ply, .obj and .stl, and written to .ply and .obj, by the path's extension; ".gz" may follow.
 * The arrays are on the host, with rows of three and no gaps: float64 vertices, int32 triangles, and uint8 colors for
 * the vertices. Colors may be NULL; those of a file without any have no rows. */
voxtree_status voxtree_read_mesh(const voxtree_call *call, const char *path, voxtree_array *vertices,
                                 voxtree_array *triangles, voxtree_array *colors);
voxtree_status voxtree_write_mesh(const voxtree_call *call, const char *path, const voxtree_array *vertices,
                                  const voxtree_array *triangles, const voxtree_array *colors);

#ifdef __cplusplus
}
#endif

#endif
