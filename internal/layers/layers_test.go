// Package layers_test holds the imports of the module to docs/architecture.md.
package layers_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/voxtree/voxtree/"

var root = os.DirFS("../..")

// graph lists what each folder imports, under any build tags. Packages of the
// module go by their folders, and a folder's tests by that with testsSuffix.
type graph map[string][]string

const testsSuffix = " (tests)"

func readGraph(t *testing.T) graph {
	g := graph{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata" || name == "build"):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		from := path.Dir(name)
		if strings.HasSuffix(name, "_test.go") {
			from += testsSuffix
		}
		for _, spec := range file.Imports {
			if imported, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); isOurs || imported == "testing" {
				g[from] = append(g[from], imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// reached lists all that a package imports, directly or not.
func (g graph) reached(from string) []string {
	all := []string{from}
	for i := 0; i < len(all); i++ {
		for _, imported := range g[all[i]] {
			if !slices.Contains(all, imported) {
				all = append(all, imported)
			}
		}
	}
	return all[1:]
}

// layer is a folder that the table names, with all below it. Row 0 is the top.
type layer struct {
	folder string
	row    int
}

func readLayers(t *testing.T) (layers []layer) {
	page, err := fs.ReadFile(root, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Packages")
	section, _, _ = strings.Cut(section, "\n## ")
	for row, cell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(section, -1) {
		for _, quoted := range regexp.MustCompile("`[^`]*`").FindAllString(cell, -1) {
			folder := strings.Trim(quoted, "`/.")
			if _, err := fs.Stat(root, folder); err != nil {
				t.Errorf("the table names what is not there: %v", err)
			}
			layers = append(layers, layer{folder, row})
		}
	}
	if len(layers) == 0 {
		t.Fatal("the section Packages has no table")
	}
	return layers
}

func layerOf(layers []layer, folder string) (layer, bool) {
	for _, l := range layers {
		if strings.HasPrefix(folder+"/", l.folder+"/") {
			return l, true
		}
	}
	return layer{}, false
}

// Helpers that the table leaves out count for whoever imports them.
func TestImportsRunDownTheTable(t *testing.T) {
	g, layers := readGraph(t), readLayers(t)
	for from := range g {
		upper, isListed := layerOf(layers, from)
		if !isListed || strings.HasSuffix(from, testsSuffix) {
			continue
		}
		for _, to := range g.reached(from) {
			if lower, isListed := layerOf(layers, to); isListed && lower != upper && lower.row <= upper.row {
				t.Errorf("%s depends on %s, which is not below it", from, to)
			}
		}
	}
}

func TestTheProductLinksNoTestCode(t *testing.T) {
	g := readGraph(t)
	for _, program := range []string{"cmd/voxtree", "capi", "beam/cmd/voxtree-beam"} {
		if reached := g.reached(program); !slices.Contains(reached, "grid") || slices.Contains(reached, "testing") || slices.Contains(reached, "internal/model") {
			t.Errorf("%s must depend on grid, and on neither testing nor internal/model; it has %v", program, reached)
		}
	}
}

func TestTheModelSharesNoLayerWithTheEngines(t *testing.T) {
	layers := readLayers(t)
	for _, to := range readGraph(t).reached("internal/model") {
		if _, isListed := layerOf(layers, to); isListed {
			t.Errorf("internal/model depends on %s, which it is to judge", to)
		}
	}
}

func TestBeamUsesThePublicAPIAlone(t *testing.T) {
	for from, imports := range readGraph(t) {
		for _, to := range imports {
			if strings.HasPrefix(from, "beam/") && !strings.HasSuffix(from, testsSuffix) && !strings.HasPrefix(to, "beam/") && strings.Contains(to, "internal/") {
				t.Errorf("%s imports %s", from, to)
			}
		}
	}
}

// Any other importer would have "go test ./..." compile the largest package twice.
// The GPU's tests of it are behind their tag.
func TestOnlyEnginesAreTestedWithConformance(t *testing.T) {
	for from, imports := range readGraph(t) {
		if slices.Contains(imports, "conformance") && from != "conformance"+testsSuffix && from != "cuda"+testsSuffix {
			t.Errorf("%s imports conformance; use internal/resourcetest or internal/alloctest", from)
		}
	}
}
