package winding

import (
	"context"
	"math"

	"github.com/voxtree/voxtree/internal/parallel"
)

// facesPerNode is the most faces of a node without children.
const facesPerNode = 4

// MostNodes returns the room that Build needs for the nodes of so many faces.
func MostNodes(faces int) int { return faces + 2 }

// Item is scratch for Build: one for each face.
type Item struct {
	centroid [3]int64 // in steps of 2⁻¹⁶ voxel, as whole numbers compare without branches
	face     int
}

// worthAThread is the least faces that are shared between two threads, or get a look at the context.
const worthAThread = 2 << 10

type builder struct {
	ctx   context.Context
	tree  *Tree
	items []Item
	face  func(*Face, int)
}

// run is items [from, to), and how many threads may work on them.
type run struct{ from, to, threads int }

// Build fills the Faces of a tree by face(to, 0) and so on, in an order of its own, and
// sets its Nodes, which have room for MostNodes. No result depends on the threads.
func (t *Tree) Build(ctx context.Context, threads int, items []Item, face func(to *Face, i int)) error {
	pieces := (len(items) + worthAThread - 1) / worthAThread
	err := parallel.Each(ctx, min(threads, pieces), pieces, func(_, piece int) error {
		var f Face
		for i := piece * worthAThread; i < min((piece+1)*worthAThread, len(items)); i++ {
			face(&f, i)
			c := f.Centroid().Times(1 << 16)
			items[i] = Item{[3]int64{int64(c.X), int64(c.Y), int64(c.Z)}, i}
		}
		return nil
	})
	b, end := builder{ctx: ctx, tree: t, items: items, face: face}, uint32(0)
	if t.Nodes = t.Nodes[:MostNodes(len(items))]; err == nil && len(items) > 0 {
		_, err = b.addNode(0, run{0, len(items), threads})
		end = t.Nodes[0].Next
	}
	if err == nil {
		t.Nodes = append(t.Nodes[:end], Node{First: uint32(len(items))})
	}
	return err
}

// addNode writes the node of a run at a place, and all below it after that. It returns its area.
func (b *builder) addNode(at int, r run) (area float64, err error) {
	nodes := b.tree.Nodes
	n := &nodes[at]
	if r.to-r.from <= facesPerNode {
		for i := r.from; i < r.to; i++ {
			b.face(&b.tree.Faces[i], b.items[i].face)
		}
		*n = Node{First: uint32(r.from), Next: uint32(at + 1), Bounds: NoBounds()}
		return n.sumFaces(b.tree.Faces[r.from:r.to]), nil
	}
	if r.to-r.from > worthAThread && b.ctx.Err() != nil {
		return 0, b.ctx.Err()
	}
	var areas [2]float64
	middle := r.from + split(b.items[r.from:r.to])
	if r.threads > 1 && min(middle-r.from, r.to-middle) >= worthAThread/2 {
		areas, err = b.addSideBySide(at+1, r, middle)
	} else if areas[0], err = b.addNode(at+1, run{r.from, middle, r.threads}); err == nil {
		areas[1], err = b.addNode(int(nodes[at+1].Next), run{middle, r.to, r.threads})
	}
	if err != nil {
		return 0, err
	}
	area, second := areas[0]+areas[1], &nodes[nodes[at+1].Next]
	n.First, n.Next = uint32(r.from), second.Next
	n.join(&nodes[at+1], second, areas[1]/area)
	return area, nil
}

// addSideBySide adds the two parts of a run at once. The second starts after the most
// nodes that the first may have, which is one less than its faces, and then moves up to it.
func (b *builder) addSideBySide(at int, r run, middle int) (areas [2]float64, err error) {
	threads := min(max((2*r.threads*(middle-r.from)/(r.to-r.from)+1)/2, 1), r.threads-1)
	parts, places := [2]run{{r.from, middle, threads}, {middle, r.to, r.threads - threads}}, [2]int{at, at + middle - r.from - 1}
	err = parallel.Each(b.ctx, 2, 2, func(_, k int) (err error) {
		areas[k], err = b.addNode(places[k], parts[k])
		return err
	})
	if err != nil {
		return areas, err
	}
	nodes := b.tree.Nodes
	start, unused := nodes[at].Next, uint32(places[1])-nodes[at].Next
	moved := nodes[start:][:copy(nodes[start:], nodes[places[1]:nodes[places[1]].Next])]
	for i := range moved {
		moved[i].Next -= unused
	}
	return areas, nil
}

// split orders items about the middle of their longest axis, and returns how many come
// before it. Each side gets at least two, which bounds the number of nodes.
func split(items []Item) int {
	first := &items[0].centroid
	x0, y0, z0, x1, y1, z1 := first[0], first[1], first[2], first[0], first[1], first[2]
	for i := range items {
		c := &items[i].centroid
		x0, y0, z0, x1, y1, z1 = min(x0, c[0]), min(y0, c[1]), min(z0, c[2]), max(x1, c[0]), max(y1, c[1]), max(z1, c[2])
	}
	axis, twiceMiddle := 0, x0+x1
	switch x, y, z := x1-x0, y1-y0, z1-z0; {
	case z > x && z > y:
		axis, twiceMiddle = 2, z0+z1
	case y > x:
		axis, twiceMiddle = 1, y0+y1
	}
	before := 0
	for i := range items {
		isBefore := int(uint64(2*items[i].centroid[axis]-twiceMiddle) >> 63)
		items[i], items[before] = items[before], items[i]
		before += isBefore
	}
	if before == 0 {
		return len(items) / 2
	}
	return min(max(before, 2), len(items)-2)
}

func (n *Node) sumFaces(faces []Face) (area float64) {
	var moment, normal Vec
	base := faces[0].Triangle[0]
	for i := range faces {
		f := &faces[i]
		own := f.Area() + 1e-30 // so that faces without area have a centre
		area, moment, normal = area+own, moment.Plus(f.Centroid().Minus(base).Times(own)), normal.Plus(f.Normal())
		for edge := range f.OpenEdges {
			n.rim += edge[1].Minus(edge[0]).Length()
		}
	}
	n.Centre, normal = base.Plus(moment.Times(1/area)), normal.Times(1/(8*math.Pi))
	n.Dipole = [3]float32{float32(normal.X), float32(normal.Y), float32(normal.Z)}
	square := 0.0
	for i := range faces {
		for _, corner := range &faces[i].Triangle {
			n.Bounds.Include(corner)
			square = max(square, corner.Minus(n.Centre).Dot(corner.Minus(n.Centre)))
		}
	}
	n.Radius = float32(math.Sqrt(square))
	return area
}

// join makes n the parent of two nodes, of whose area the second has the given share.
func (n *Node) join(a, b *Node, share float64) {
	n.Centre, n.rim, n.Bounds = a.Centre.Plus(b.Centre.Minus(a.Centre).Times(share)), a.rim+b.rim, a.Bounds
	n.Bounds.Include(b.Bounds.Low)
	n.Bounds.Include(b.Bounds.High)
	for axis := range n.Dipole {
		n.Dipole[axis] = a.Dipole[axis] + b.Dipole[axis]
	}
	around := func(child *Node) float64 { return child.Centre.Minus(n.Centre).Length() + float64(child.Radius) }
	low, high := n.Centre.Minus(n.Bounds.Low), n.Bounds.High.Minus(n.Centre)
	corner := Vec{max(low.X, high.X), max(low.Y, high.Y), max(low.Z, high.Z)}
	n.Radius = float32(min(max(around(a), around(b)), corner.Length()))
}
