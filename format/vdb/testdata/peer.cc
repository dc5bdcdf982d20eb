// peer.cc lets the tests ask the real OpenVDB. Its Python module lacks most grid types,
// streams and a choice of compression.
//
//   peer write FOLDER    writes a variety of files
//   peer list FILE...    describes each file, in the form of listingOf in helpers_test.go
//   peer stream FILE...  does the same, reading without the grid offsets
//   peer index FILE      prints what can be seen of each grid without loading it
#include <openvdb/io/Stream.h>
#include <openvdb/openvdb.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <random>

using namespace openvdb;

using Readable = TypeList<MaskGrid, BoolGrid, HalfGrid, FloatGrid, DoubleGrid, Int32Grid, Int64Grid, Vec3SGrid, Vec3DGrid>;

template <typename T> std::string hex(const T& value) {
    std::string text;
    for (size_t i = 0; i < sizeof value; i++) {
        const unsigned char byte = reinterpret_cast<const unsigned char*>(&value)[i];
        text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    }
    return text;
}

std::string hex(const Half& value) { return hex(float(value)); }

// Lists each tile and voxel that is active or differs from the background.
template <typename Grid> void listValues(const Grid& grid) {
    const std::string background = hex(grid.background());
    std::vector<std::string> lines;
    for (auto it = grid.cbeginValueAll(); it; ++it) {
        const typename Grid::ValueType value = *it;
        if (it.isValueOn() || !(value == grid.background())) {
            const Coord c = it.getCoord();
            char line[128];
            snprintf(line, sizeof line, "level %d at %d %d %d active %d %s", it.getLevel(), c[0], c[1], c[2], it.isValueOn(), hex(value).c_str());
            lines.push_back(line);
        }
    }
    std::sort(lines.begin(), lines.end());
    printf("background %s\n", background.c_str());
    for (const auto& line : lines) puts(line.c_str());
}

void list(const GridPtrVec& grids) {
    for (const auto& grid : grids) {
        const std::string type = grid->isType<HalfGrid>() ? "float" : grid->isType<MaskGrid>() ? "mask" : grid->valueType();
        printf("grid %s\n%s, %s\nmap", grid->getName().c_str(), type.c_str(), GridBase::gridClassToString(grid->getGridClass()).c_str());
        const Mat4d m = grid->transform().baseMap()->getAffineMap()->getMat4();
        for (int i = 0; i < 12; i++) printf(" %s", hex(m[i / 3][i % 3] + 0.0).c_str());
        const CoordBBox box = grid->evalActiveVoxelBoundingBox();
        printf("\n%llu voxels in %s %s\n", (unsigned long long)grid->activeVoxelCount(), box.min().asVec3i().str().c_str(), box.max().asVec3i().str().c_str());
        grid->apply<Readable>([](const auto& typed) { listValues(typed); });
    }
}

void index(const std::string& path) {
    io::File file(path);
    file.open();
    const auto grids = file.readAllGridMetadata();
    for (const auto& grid : *grids) {
        printf("%s: %s", grid->getName().c_str(), grid->transform().mapType().c_str());
        for (auto name : {"file_voxel_count", "file_bbox_min", "file_bbox_max", "file_compression"}) printf(", %s", (*grid)[name]->str().c_str());
        printf(", %d leaves loaded\n", int(grid->baseTree().leafCount()));
    }
}

template <typename T> T valueOf(int n) {
    if constexpr (std::is_same_v<T, bool>) return n % 2 != 0;
    else if constexpr (VecTraits<T>::IsVec) return T(n / 7.0, -n, n * 1e-7);
    else if constexpr (std::is_integral_v<T>) return T(n) * (std::numeric_limits<T>::max() / 2000);
    else return T(n / 7.0);
}

// Has tiles at every level, and a leaf and a lower node for each way of storing inactive values.
template <typename Grid> typename Grid::Ptr varied(const std::string& name) {
    using T = typename Grid::ValueType;
    constexpr bool isMask = std::is_same_v<Grid, MaskGrid>;
    const T background = isMask ? T(0) : valueOf<T>(3), minus = math::negative(background), a = valueOf<T>(10), b = valueOf<T>(11);
    auto grid = Grid::create(background);
    grid->setName(name);
    auto& tree = grid->tree();
    std::mt19937 random(1);
    auto next = [&] { return isMask ? T(1) : valueOf<T>(int(random() % 2000) - 1000); };
    const std::vector<std::vector<T>> inactive = {
        {background}, {minus}, {a}, {background, minus}, {background, a}, {a, b}, {a, b, background, minus}};
    for (int way = 0; way < int(inactive.size()); way++) {
        auto other = [&](int slot) { return isMask ? T(0) : inactive[way][slot % inactive[way].size()]; };
        auto* leaf = tree.touchLeaf(Coord(8 * way - 16, -8, 0));
        for (int slot = 0; slot < 512; slot++) {
            if (random() % 5 == 0) leaf->setValueOn(slot, next());
            else leaf->setValueOff(slot, other(slot));
        }
        if (way != 2 && way != 5 && way != 6) continue;
        for (int slot = 0; slot < 4096; slot++) {
            const bool active = slot % 500 == 0;
            tree.addTile(1, Coord(128 * way + slot / 256 * 8, 128 + slot / 16 % 16 * 8, slot % 16 * 8), active ? next() : other(slot), active);
        }
    }
    for (int slot = 0; slot < 512; slot++) tree.setValueOn(Coord(slot / 64, slot / 8 % 8, slot % 8), isMask ? T(1) : valueOf<T>(slot / 100));
    tree.touchLeaf(Coord(64, 64, 64));
    for (int level = 1; level <= 3; level++) {
        const int side = level == 1 ? 8 : level == 2 ? 128 : 4096;
        tree.addTile(level, Coord(-3 * side, -side, side), next(), true);
        tree.addTile(level, Coord(5 * side, -side, side), isMask ? T(0) : b, false);
    }
    tree.setValueOn(Coord(-2147483647 - 1, 2147483000, 5), next());
    return grid;
}

void save(const std::string& path, const GridPtrVec& grids, uint32_t compression = io::COMPRESS_BLOSC | io::COMPRESS_ACTIVE_MASK) {
    MetaMap metadata;
    metadata.insertMeta("note", StringMetadata("of the whole file"));
    io::File file(path + ".vdb");
    file.setCompression(compression);
    file.write(grids, metadata);
}

GridPtrVec withEveryMap() {
    Mat4d shear(1., .5, 0., 0., 0., 2., .1, 0., -.3, 0., 3., 0., 7., 8., 9., 1.);
    const std::vector<math::MapBase::Ptr> maps = {
        std::make_shared<math::UniformScaleMap>(0.1),
        std::make_shared<math::ScaleMap>(Vec3d(0.1, -2, 3)),
        std::make_shared<math::TranslationMap>(Vec3d(1, 2, 3e6)),
        std::make_shared<math::UniformScaleTranslateMap>(0.3, Vec3d(-1, 2, 3)),
        std::make_shared<math::ScaleTranslateMap>(Vec3d(1, 2, 0.7), Vec3d(4, 5, 6)),
        std::make_shared<math::UnitaryMap>(Vec3d(0, 0.6, 0.8), 1.0),
        std::make_shared<math::AffineMap>(shear)};
    auto first = FloatGrid::create(2);
    first->tree().setValueOn(Coord(1, -2, 3), 4);
    first->setGridClass(GRID_LEVEL_SET);
    first->insertMeta("matrix", Mat4DMetadata(shear));
    GridPtrVec grids;
    for (const auto& map : maps) {
        grids.push_back(first->copyGrid()); // shares the tree, so all but one are saved as instances
        grids.back()->setTransform(std::make_shared<math::Transform>(map));
        grids.back()->setName(std::to_string(grids.size()) + map->type());
    }
    return grids;
}

void write(const std::string& folder) {
    // The names are in order, since a file with offsets lists its grids by name.
    GridPtrVec grids = {varied<BoolGrid>("a"), varied<MaskGrid>("b"), varied<FloatGrid>("c"), varied<DoubleGrid>("d"), varied<HalfGrid>("e"),
                        varied<Int32Grid>("f"), varied<Int64Grid>("g"), varied<Vec3SGrid>("h"), varied<Vec3DGrid>("i"), FloatGrid::create(5)};
    grids[3]->setGridClass(GRID_FOG_VOLUME);
    grids[7]->setGridClass(GRID_STAGGERED);
    grids[9]->setName("j" + std::string(300, 'x'));
    for (uint32_t compression : {0, 1, 2, 3, 4, 6}) save(folder + "/types" + std::to_string(compression), grids, compression);
    for (auto& grid : grids) grid->setSaveFloatAsHalf(true);
    for (uint32_t compression : {0, 3, 6}) save(folder + "/half" + std::to_string(compression), grids, compression);
    const GridPtrVec instances = withEveryMap();
    save(folder + "/maps", instances);
    grids.insert(grids.end(), instances.begin(), instances.end());
    std::ofstream stream(folder + "/stream.vdb", std::ios::binary);
    io::Stream(stream).write(grids);

    auto frustum = instances[0]->copyGrid(), integers = GridBase::createGrid("Tree_vec3i_5_4_3");
    frustum->setTransform(math::Transform::createFrustumTransform(BBoxd(Vec3d(0), Vec3d(9)), 0.5, 2));
    frustum->setName("view");
    integers->setName("cells");
    save(folder + "/unsupported", {frustum, integers, instances[1]});
}

int main(int count, char** arguments) try {
    initialize();
    for (int i = 2; i < count; i++) {
        const std::string verb = arguments[1], path = arguments[i];
        if (verb == "write") {
            write(path);
        } else if (verb == "index") {
            index(path);
        } else if (verb == "stream") {
            std::ifstream stream(path, std::ios::binary);
            list(*io::Stream(stream, false).getGrids());
        } else {
            io::File file(path);
            file.open();
            list(*file.getGrids());
        }
    }
} catch (const std::exception& e) {
    fprintf(stderr, "%s\n", e.what());
    return 1;
}
