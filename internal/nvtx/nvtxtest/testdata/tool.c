// tool.c stands in for a profiler. The NVTX library loads it, and it writes a
// line for each start and end of a range to the file in NVTXTEST_LOG.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Numbers and layouts of NVTX's tool interface.
enum { callbacks_table = 1, domain_module = 5, start_slot = 2, end_slot = 3, create_slot = 12 };
typedef void (*function)(void);
typedef struct {
	size_t size;
	int (*slots_of)(int module, function ***slots, unsigned *count);
} callbacks;
typedef struct {
	uint16_t version, size;
	char unused[28];
	int32_t message_type;
	const char *message;
} attributes;

static int out;
static uint64_t last_id;

static void *create(const char *name) { return strdup(name); }

static uint64_t start(const char *domain, const attributes *event) {
	uint64_t id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
	int sound = event->version > 0 && event->size == sizeof *event && event->message_type == 1;
	dprintf(out, "%s\t%llu\t%s\t%s\n", sound ? "start" : "malformed", (unsigned long long)id, domain, sound ? event->message : "");
	return id;
}

static void end(const char *domain, uint64_t id) { dprintf(out, "end\t%llu\t%s\t\n", (unsigned long long)id, domain); }

int InitializeInjectionNvtx2(const void *(*table)(uint32_t)) {
	function **slots;
	unsigned count;
	const callbacks *nvtx = table(callbacks_table);
	if (!nvtx || !nvtx->slots_of(domain_module, &slots, &count) || count <= create_slot) return 0;
	*slots[create_slot] = (function)create;
	*slots[start_slot] = (function)start;
	*slots[end_slot] = (function)end;
	out = open(getenv("NVTXTEST_LOG"), O_WRONLY | O_APPEND);
	return out >= 0;
}
