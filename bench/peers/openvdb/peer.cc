// peer.cc times OpenVDB for the driver in ../main.go.
//
// Usage:   peer OP THREADS POINTS
// In:      POINTS packed int32 triples, then a byte for each run wanted.
// Out:     a line for each run: nanoseconds and active voxels.

#include <openvdb/openvdb.h>
#include <tbb/blocked_range.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>

#include <chrono>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace {

using Points = std::vector<openvdb::Coord>;
using Tree = std::unique_ptr<openvdb::MaskTree>;
using Clock = std::chrono::steady_clock;

// build fills a tree for each thread, and unites them.
Tree build(const Points& points) {
    tbb::enumerable_thread_specific<Tree> trees([] { return std::make_unique<openvdb::MaskTree>(); });
    tbb::parallel_for(tbb::blocked_range<size_t>(0, points.size()), [&](const auto& range) {
        openvdb::tree::ValueAccessor<openvdb::MaskTree> accessor(*trees.local());
        for (size_t i = range.begin(); i != range.end(); ++i) accessor.setValueOn(points[i]);
    });
    Tree all;
    for (Tree& tree : trees) {
        if (all) {
            all->topologyUnion(*tree);
        } else {
            all = std::move(tree);
        }
    }
    return all;
}

// An operation prepares what is not timed, and returns what is.
using Timed = std::function<Tree()>;
const std::map<std::string, std::function<Timed(const Points&)>> operations = {
    {"build", [](const Points& points) { return [&points] { return build(points); }; }},
};

// run times an operation and the freeing of its result, but not the counting.
void run(const Timed& timed) {
    auto start = Clock::now();
    Tree result = timed();
    auto elapsed = Clock::now() - start;
    const unsigned long long voxels = result->activeVoxelCount();
    start = Clock::now();
    result.reset();
    elapsed += Clock::now() - start;
    std::printf("%lld %llu\n", static_cast<long long>(std::chrono::nanoseconds(elapsed).count()), voxels);
    std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 4 || operations.count(argv[1]) == 0) {
        std::fputs("usage: peer build THREADS POINTS\n", stderr);
        return 2;
    }
    openvdb::initialize();
    const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, std::stoul(argv[2]));
    Points points(std::stoul(argv[3]));
    if (points.empty() || std::fread(points.data(), sizeof points[0], points.size(), stdin) != points.size()) {
        std::fputs("peer: too few points on standard input\n", stderr);
        return 1;
    }
    const Timed timed = operations.at(argv[1])(points);
    while (std::getchar() != EOF) run(timed);
}
