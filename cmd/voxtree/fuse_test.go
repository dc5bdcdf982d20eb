package main

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/corpus"
	"github.com/voxtree/voxtree/internal/gputest"
	"github.com/voxtree/voxtree/internal/gridfile"
)

var frameBounds = image.Rect(0, 0, 16, 12)

func pngOf(t *testing.T, picture draw.Image, c color.Color) []byte {
	draw.Draw(picture, picture.Bounds(), image.NewUniform(c), image.Point{}, draw.Src)
	var file bytes.Buffer
	must(t, png.Encode(&file, picture))
	return file.Bytes()
}

// putFrames writes some views of an orange wall at z = 2.03, from 0.1 apart, with weights of 0.2.
func putFrames(t *testing.T, folder string, from, to int) {
	must(t, os.Mkdir(folder, 0o755))
	put(t, folder+"/camera-intrinsics.txt", []byte("15 0 8\n0 15 6\n0 0 1\n"))
	for i := from; i < to; i++ {
		stem := fmt.Sprintf("%s/frame-%d", folder, i)
		put(t, stem+".depth.png", pngOf(t, image.NewGray16(frameBounds), color.Gray16{Y: 2030}))
		put(t, stem+".weight.png", pngOf(t, image.NewGray(frameBounds), color.Gray{Y: 51}))
		put(t, stem+".color.png", pngOf(t, image.NewRGBA(frameBounds), color.RGBA{255, 102, 0, 255}))
		put(t, stem+".pose.txt", fmt.Appendf(nil, "1 0 0 %g\n0 1 0 0\n0 0 1 0\n0 0 0 1\n", 0.1*float64(i)))
	}
}

// putScans writes scans of a post at x = 20 and one at y = 5, from a metre apart.
func putScans(t *testing.T, folder string, from, to int) {
	must(t, os.Mkdir(folder, 0o755))
	poses := []byte("# sensor to world\n\n")
	for i := from; i < to; i++ {
		put(t, fmt.Sprintf("%s/%d.ply", folder, i), plyOf(grid.Vec3{20 - float64(i), 0, 0}, grid.Vec3{-float64(i), 5, 0}))
		poses = fmt.Appendf(poses, "1 0 0 %d 0 1 0 0 0 0 1 0\r\n", i)
	}
	put(t, folder+"/poses.txt", poses)
}

// valuesAt returns what each grid of out.nvdb has at a voxel, to three decimals.
func valuesAt(t *testing.T, at grid.Coord) string {
	t.Helper()
	grids, err := readGrids(t.Context(), "out.nvdb", 0, gridfile.ReadSettings{})
	must(t, err)
	defer func() { must(t, closeAll(grids)) }()
	var values []string
	for _, g := range grids {
		accessor, err := g.Accessor()
		must(t, err)
		value, err := grid.Background[float32](accessor)
		must(t, err)
		_, err = grid.ValueAt(accessor, at, value)
		must(t, err)
		values = append(values, fmt.Sprintf("%s %.3f", g.Name(), value))
		must(t, accessor.Close())
	}
	return strings.Join(values, ", ")
}

func TestFuseFrames(t *testing.T) {
	inEmptyFolder(t)
	putFrames(t, "all", 0, 3)
	const fuse = "fuse all --backend cpu --voxel-size 0.1 -o out.nvdb "
	s := parsed[fuseSummary](voxtree(t, fuse+"--json --alloc-log log.csv"))
	equal(t, "counts", [...]int{s.Frames, s.Scans, s.Points, s.Ignored}, [...]int{3, 0, 3 * 16 * 12, 0})
	balancedLog(t)
	for flags, want := range map[string]string{
		"":                   "tsdf [0.030], weight [3.000]",
		"--weights --colors": "tsdf [0.030], weight [0.600], color [1.000 0.400 0.000]",
		"--decay 0.5":        "tsdf [0.030], weight [1.750]",
		"--prune 3":          "tsdf [0.300], weight [0.000]",
		"--truncation 0.02":  "tsdf [0.020], weight [3.000]",
		"--origin 0,0,0.05":  "tsdf [-0.020], weight [3.000]",
		"--depth-scale 9e-4": "tsdf [-0.173], weight [3.000]",
		"--window 1":         "tsdf [0.300], weight [0.000]",
		"--min-range 2.1":    "tsdf [0.300], weight [0.000]",
		"--mode occupancy":   "occupancy [1.700]", // the third frame has no pixel there
	} {
		voxtree(t, fuse+flags).succeeds("3 frames with 576 pixels")
		equal(t, flags, valuesAt(t, grid.Coord{Z: 20}), want)
	}
	mentions(t, voxtree(t, fuse+"--max-range 2").succeeds("576 ignored, 0 voxels").stderr, "no measurement was in range")

	var photo bytes.Buffer
	must(t, jpeg.Encode(&photo, image.NewGray(frameBounds), nil))
	put(t, "all/frame-1.color.jpg", photo.Bytes())
	voxtree(t, fuse+"--colors").succeeds()
	mentions(t, valuesAt(t, grid.Coord{Z: 20}), "color [0.667 0.267 0.000]")
}

func TestFuseScans(t *testing.T) {
	inEmptyFolder(t)
	putScans(t, "drive", 0, 4)
	const fuse = "fuse drive --backend cpu --allocator pool --voxel-size 1 -o out.nvdb "
	equal(t, "notes", voxtree(t, fuse).succeeds("4 scans with 8 points, 0 ignored").stderr, "")
	equal(t, "before the post", valuesAt(t, grid.Coord{X: 18}), "tsdf [2.000], weight [4.000]")
	voxtree(t, fuse+"--carving").succeeds()
	equal(t, "carved", valuesAt(t, grid.Coord{X: 16}), "tsdf [3.000], weight [4.000]")

	put(t, "drive/1.ply", plyOf())
	put(t, "drive/2.ply", plyOf(grid.Vec3{}, grid.Vec3{1e7, 0, 0}, grid.Vec3{math.NaN(), 0, 0}))
	voxtree(t, fuse+"--mode occupancy --max-range 30").succeeds("7 points, 1 ignored, 1 dropped as not finite")
	for x, want := range map[int32]string{20: "1.300", 10: "-1.200", 32: "-0.400", 33: "0.000"} {
		equal(t, fmt.Sprint("x = ", x), valuesAt(t, grid.Coord{X: x}), "occupancy ["+want+"]")
	}

	put(t, "drive/3.ply", plyOf(slices.Repeat([]grid.Vec3{{17, 0, 0}}, 300_000)...))
	must(t, os.Rename("drive/0.ply", "drive/10.ply"))
	mentions(t, voxtree(t, fuse).succeeds("300,005 points").stderr, "drive/10.ply comes before drive/2.ply")
}

func TestFuseResumesExactly(t *testing.T) {
	for flags, putSome := range map[string]func(*testing.T, string, int, int){"--colors --decay 0.9": putFrames, "--mode occupancy": putScans} {
		inEmptyFolder(t)
		putSome(t, "all", 0, 4)
		putSome(t, "early", 0, 2)
		putSome(t, "late", 2, 4)
		voxtree(t, "fuse all --voxel-size 0.125 -o whole.nvdb "+flags).succeeds()
		for _, saved := range []string{"half.nvdb", "half.vdb"} {
			voxtree(t, "fuse early --voxel-size 0.125 "+flags+" -o "+saved).succeeds()
			voxtree(t, "fuse late -o resumed.nvdb "+flags+" --resume "+saved).succeeds()
			sameFiles(t, "whole.nvdb", "resumed.nvdb")
		}
		const placed = " --voxel-size 0.125 --shift 1024,0,0 --crs EPSG:25832 "
		voxtree(t, "fuse all -o whole.nvdb"+placed+flags).succeeds()
		voxtree(t, "fuse early -o half.nvdb"+placed+flags).succeeds()
		voxtree(t, "fuse late --resume half.nvdb -o resumed.nvdb "+flags).succeeds()
		voxtree(t, "diff whole.nvdb resumed.nvdb").succeeds()

		voxtree(t, "fuse late --resume half.nvdb --voxel-size 1 -o no.nvdb "+flags).fails(exitFailure, "half.nvdb", "voxel size 0.125")
		voxtree(t, "fuse late --resume half.nvdb -o no.nvdb").fails(exitFailure, "half.nvdb", strings.Fields(flags)[0])
	}
}

func TestFuseNamesTheBadFile(t *testing.T) {
	const pose = "1 0 0 0 0 1 0 0 0 0 1 0\n"
	depth := pngOf(t, image.NewGray16(frameBounds), color.Gray16{Y: 9})
	for _, c := range []struct{ file, contents, says string }{
		{"frames/frame-1.pose.txt", "", "is missing"},
		{"frames/frame-1.pose.txt", "1 0 0 0\n1 0 0 0\n0 0 1 0\n0 0 0 1", "is singular"},
		{"frames/frame-1.pose.txt", strings.Repeat("-inf ", 16), "not finite"},
		{"frames/frame-1.pose.txt", "1 0 0 0\n0 1 0 0\n0 0 1 0\n5 0 0 1", "row by row"},
		{"frames/frame-1.pose.txt", "1 0 0 0\n0 one", `line 2: "one" is not a number`},
		{"frames/frame-0.depth.png", string(pngOf(t, image.NewGray16(image.Rect(0, 0, 12, 16)), color.Black)), "wrong size: 12 by 16"},
		{"frames/frame-2.depth.png", string(pngOf(t, image.NewGray(frameBounds), color.Black)), "wrong bit depth"},
		{"frames/frame-2.depth.png", string(pngOf(t, image.NewPaletted(frameBounds, color.Palette{color.Black}), color.Black)), "a palette"},
		{"frames/frame-2.depth.png", string(depth[:len(depth)-20]), "cannot be decoded"},
		{"frames/frame-2.color.png", "", "cannot be read"},
		{"frames/frame-2.color.png", string(pngOf(t, image.NewRGBA(image.Rect(0, 0, 32, 24)), color.Black)), "wrong size"},
		{"frames/camera-intrinsics.txt", "", "is missing"},
		{"frames/camera-intrinsics.txt", "15 0 0 0 15 0 8 6 1", "no pinhole camera"},
		{"frames/camera-intrinsics.txt", "30 0 16 0 30 12 0 0 1", "for images of this size"},
		{"scans/poses.txt", "", "is missing"},
		{"scans/poses.txt", pose + pose, "poses for 2 of the 3 scans, and none for scans/2.ply"},
		{"scans/poses.txt", strings.Repeat(pose, 4), "4 poses"},
		{"scans/poses.txt", pose + strings.Repeat("0 ", 12), "line 2: the pose"},
		{"scans/poses.txt", "0.1 0 0 0 0 0 0 1", "8 numbers"},
		{"scans/1.ply", "ply\n", "truncated"},
	} {
		t.Run(c.says, func(t *testing.T) {
			inEmptyFolder(t)
			putFrames(t, "frames", 0, 3)
			putScans(t, "scans", 0, 3)
			if put(t, c.file, []byte(c.contents)); c.contents == "" {
				must(t, os.Remove(c.file))
			}
			folder, name, _ := strings.Cut(c.file, "/")
			voxtree(t, "fuse --voxel-size 0.1 -o out.nvdb "+folder+map[string]string{"frames": " --colors"}[folder]).fails(exitFailure, name, c.says)
			folderHolds(t, "frames", "scans")
		})
	}
}

func TestFuseRefusesWrongCalls(t *testing.T) {
	inEmptyFolder(t)
	putScans(t, "scans", 0, 1)
	voxtree(t, "fuse scans -o out.nvdb").fails(exitWrongCall, "give --voxel-size")
	for flags, says := range map[string]string{
		"--mode occupancy --carving": "--carving is for --mode tsdf", "--truncation 0": "above 0", "--window -1": "not negative", "--decay 2": "from 0 to 1",
		"--min-range 5 --max-range 4": "below", "--max-range 1e9": "65536 voxels", "--truncation 5000": "world units",
		"--colors --weights": "leave out --colors and --weights", "--resume out.nvdb": "would replace", "-o scans/poses.txt": "would replace",
	} {
		voxtree(t, "fuse scans --voxel-size 1 -o out.nvdb "+flags).fails(exitWrongCall, says)
	}
	voxtree(t, "fuse . --voxel-size 1 -o out.nvdb").fails(exitFailure, "no depth frames and no poses.txt")
	voxtree(t, "fuse scans/0.ply --voxel-size 1 -o out.nvdb").fails(exitFailure, "scans/0.ply", "as a folder")
	voxtree(t, "fuse scans --voxel-size 0.01 --truncation 5 --memory-limit 64MiB -o out.nvdb").fails(exitFailure, "scans/0.ply", "larger --voxel-size")
	folderHolds(t, "scans")
}

func TestFuseGivesOneKitchenOnBothBackends(t *testing.T) {
	gputest.Device(t)
	kitchen := corpus.Path(t, "data/rgbd/kitchen")
	inEmptyFolder(t)
	for _, backend := range []string{"cpu", "cuda"} {
		voxtree(t, "fuse --voxel-size 0.02 --backend "+backend+" -o "+backend+".nvdb", kitchen).succeeds("20 frames with 6,144,000 pixels, 633,459 ignored")
	}
	sameFiles(t, "cpu.nvdb", "cuda.nvdb")
}
