"""Values, batches and files."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import Target, as_set, random_voxels

import voxtree
from voxtree import BlindInfo, ChannelInfo, Grid, GridBatch, JaggedArray


def test_sampling_is_exact_for_a_linear_field(on: Target) -> None:
    points = np.random.default_rng(0).random((40, 3)) * 3
    where = on.put(points)
    grid = Grid.from_nearest_voxels_to_points(where, 0.5)
    slopes = np.arange(12.0).reshape(2, 2, 3)
    field = on.put(np.einsum("na,ija->nij", on.get(grid.ijk) * 0.5, slopes))
    samples, gradients = map(on.get, grid.sample_trilinear_with_grad(where, field))
    assert_allclose(samples, np.einsum("na,ija->nij", points, slopes))
    assert_allclose(gradients, np.broadcast_to(slopes, (40, 2, 2, 3)), atol=1e-12)
    assert_allclose(
        on.get(grid.sample_nearest(where, field)), np.einsum("na,ija->nij", np.round(points * 2) / 2, slopes)
    )
    assert on.get(grid.sample_trilinear(on.put([[99.0, 0, 0]]), field, default_value=[1, 2])).tolist() == [
        [[1, 2], [1, 2]]
    ]
    for splat in (grid.splat_trilinear, grid.splat_nearest):
        assert_allclose(on.get(splat(where, where)).sum(0), points.sum(0))


def test_reductions(on: Target) -> None:
    grid, points = on.grid([[0, 0, 0], [1, 0, 0], [2, 0, 0]]), on.put([[0.0, 0, 0], [0, 0, 0], [2, 0, 0], [9, 0, 0]])
    for dtype in ("uint8", "int16", "int32", "int64", "float32", "float64"):
        values = on.put(np.array([1, 4, 7, 9], dtype))
        found = {how: on.get(grid.reduce_points(points, values, how)).tolist() for how in ("sum", "mean", "min", "max")}
        assert found == {"sum": [5, 0, 7], "mean": [2.5, 0, 7], "min": [1, 0, 7], "max": [4, 0, 7]}


def test_inject(on: Target) -> None:
    source, target, values = on.grid([[0, 0, 0], [1, 0, 0]]), on.grid([[1, 0, 0], [2, 0, 0]]), on.put([10, 20])
    assert on.get(target.inject_from(source, values)).tolist() == [20, 0]
    assert on.get(source.inject_to(target, values, default_value=-1)).tolist() == [20, -1]
    there = on.put([1, 2])
    assert target.inject_from(source, values, there, combine="sum") is there and on.get(there).tolist() == [21, 2]
    assert on.get(source.clip(values, 1 * np.eye(3, dtype=int)[0], 9)[0]).tolist() == [20]


def test_pooling_and_upsampling(on: Target) -> None:
    fine, values = on.grid([[0, 0, 0], [1, 0, 0], [2, 0, 0]]), on.put([8.0, 16, 24])
    pooled, coarse = fine.max_pool(2, values)
    assert (on.get(pooled).tolist(), on.voxels(coarse)) == ([16, 24], {(0, 0, 0), (1, 0, 0)})
    assert on.get(fine.avg_pool(2, values)[0]).tolist() == [3, 3]
    assert on.get(fine.pool("sum", (2, 1, 1), values, stride=1)[0]).tolist() == [24, 40, 24]
    assert on.get(coarse.refine(2, pooled, fine_grid=fine)[0]).tolist() == [16, 16, 24]
    assert on.get(coarse.refine(2, pooled, mask=on.put([False, True]))[0]).tolist() == [24] * 8
    assert on.get(coarse.unpool("max", 2, pooled, fine, original=values)).tolist() == [0, 16, 24]


def test_dense_arrays(on: Target) -> None:
    dense = np.random.default_rng(0).integers(0, 3, (3, 10, 4)).astype(np.float32)
    stored = Grid.from_dense_values(on.put(dense), -2, skip_background=True, statistics="all", grid_class="FogVolume")
    info = stored.info
    assert (info.grid_type, info.grid_class, info.voxels, info.max) == (
        "Float",
        "FogVolume",
        int(np.count_nonzero(dense)),
        (2.0,),
    )
    assert_array_equal(on.get(stored.inject_to_dense_cminor()), dense)
    values, grid = stored.to_index_grid()
    assert_array_equal(on.get(grid.inject_to_dense_cminor(values)), dense)
    assert_array_equal(
        on.get(grid.inject_to_dense_cminor(values, -2, 2, default_value=7)), np.where(dense, dense, 7)[:2, :2, :2]
    )
    assert_array_equal(on.get(stored.sample_nearest(on.put([[0.0, 0, 0]]))), [dense[2, 2, 2]])
    host = grid.to_value_grid(values, background=5).cpu()
    assert [each.tolist() for each in host.values_at([[99, 0, 0]])] == [[5], [False]] and host.tiles().shape == (0, 4)
    on.needs_arithmetic()
    assert_array_equal(on.get(grid.inject_from_dense_cminor(on.put(dense), -2)), on.get(values))
    assert on.get(grid.inject_from_dense_cminor(on.put(dense[:1]), -2)).sum() == dense[0].sum()


def test_a_batch_acts_on_each_member(on: Target) -> None:
    members = [random_voxels(100), random_voxels(0), random_voxels(50, seed=1)]
    ijk = JaggedArray(on.put(np.concatenate(members)), [0, 100, 100, 150])
    batch = GridBatch.from_ijk(ijk, voxel_sizes=[[1], [2], [3]], origins=(0, 0, 1))
    assert [on.voxels(grid) for grid in batch] == list(map(as_set, members)) and repr(batch).startswith(
        "GridBatch(3 grids"
    )
    assert batch.num_voxels.tolist() == [len(as_set(member)) for member in members]
    assert (batch.voxel_sizes[:, 0].tolist(), batch.origins[2].tolist()) == ([1, 2, 3], [0, 0, 1])
    assert_array_equal(
        on.get(batch.ijk.jdata)[on.get(batch.ijk_to_index(ijk, cumulative=True).jdata)], np.concatenate(members)
    )
    assert on.get(batch.ijk_to_index(ijk).jdata)[100:].min() == 0
    wide = batch.dilated_grid()
    assert on.voxels(wide[-1]) == on.voxels(batch[2].dilated_grid())
    counts = wide.inject_from(batch, batch.count_points(ijk))
    assert counts.joffsets == wide.joffsets and on.get(counts.jdata).sum() == 150
    assert GridBatch.from_cat([batch[::2], batch[[1]], batch[0]]).voxel_sizes[:, 0].tolist() == [1, 3, 2, 1]
    assert batch[[False, False, True]].voxel_sizes.tolist() == [[3, 3, 3]]
    with pytest.raises(IndexError):
        batch[3]
    with pytest.raises(TypeError, match="whose rows are whose"):
        batch.ijk_to_index(ijk.jdata)
    with pytest.raises(ValueError, match="members of src have"):
        wide.inject_from(batch, JaggedArray(batch.ijk.jdata, [0, 0, 0, batch.total_voxels]))
    on.needs_arithmetic()
    centres = batch.voxel_to_world(list(ijk))
    again = GridBatch.from_points(centres, transform=list(batch.transforms))
    assert_array_equal(on.get(again.sample_nearest(centres, again.ijk).jdata), np.concatenate(members))
    assert on.get(ijk.jidx).tolist() == [0] * 100 + [2] * 50


def contents(grid: Grid | GridBatch) -> bytes:
    return np.asarray(grid.cpu().buffer).tobytes()


def test_pickles_and_copies_keep_every_byte(on: Target) -> None:
    grid = on.grid(random_voxels(), name="a")
    grid = grid.with_channel("ijk", grid.ijk)
    for original in (grid, GridBatch.from_cat([grid]), GridBatch.from_cat([grid, grid.dilated_grid()])):
        for twin in (pickle.loads(pickle.dumps(original)), copy.deepcopy(original), original.cpu().to(on.device)):
            assert (type(twin), twin.device, contents(twin)) == (type(original), on.device, contents(original))
            twin.close()
    assert_array_equal(on.get(pickle.loads(pickle.dumps(grid)).channel("ijk")), on.get(grid.ijk))
    assert grid.channels == [ChannelInfo("ijk", "int32", 3)]
    assert contents(grid) == contents(Grid.from_ijk(random_voxels(), name="a").with_channel("ijk", on.get(grid.ijk)))
    assert pickle.loads(pickle.dumps(grid.transform)) == grid.transform


def test_blind_data(on: Target) -> None:
    grid = on.grid(random_voxels()).with_blind_data("note", np.arange(5, dtype=np.int32), data_class=2)
    assert grid.blind_data == [BlindInfo("note", "Int32", 2, 0, 5, 4, grid.blind_data[0].offset)]
    assert on.get(grid.read_blind_data(0)).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("extension", ["nvdb", "vdb"])
def test_files(on: Target, tmp_path: Path, extension: str) -> None:
    grid, path = on.grid(random_voxels()), tmp_path / f"grids.{extension}"
    fog = [grid.to_value_grid(np.full(grid.num_voxels, n, np.float32), name=f"é{n}") for n in (1, 2)]
    voxtree.save(path, fog, codec="blosc")
    assert [each.name for each in voxtree.load(path)] == ["é1", "é2"]
    for (second,) in (voxtree.load(path, name="é2", **on.place), voxtree.load(path.read_bytes(), index=1, **on.place)):
        assert on.voxels(second) == on.voxels(grid) and set(on.get(second.to_index_grid()[0])) == {2}
    data = voxtree.to_bytes(GridBatch.from_cat(fog), format=extension)
    assert len(voxtree.load(data)) == 2
    with pytest.raises(voxtree.InvalidGridError):
        voxtree.load(data[:-100])
    with pytest.raises(FileNotFoundError):
        voxtree.load(tmp_path / "missing.nvdb")
    with pytest.raises(FileNotFoundError):
        voxtree.save(tmp_path / "missing" / path.name, grid)
