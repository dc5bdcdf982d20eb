//go:build tools

// List prints the exported API of the modules in the folders named, one promise
// a line, such that a compatible change only adds lines. Its tag spares
// "go test ./..." from compiling the type checker.
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
)

func main() {
	for _, folder := range os.Args[1:] {
		if err := listModule(folder); err != nil {
			log.Fatal(err)
		}
	}
}

func listModule(folder string) error {
	list := exec.Command("go", "list", "-C", folder, "-export", "-deps",
		"-f", "{{.ImportPath}} {{.Name}} {{.DepOnly}} {{.Export}}", "./...")
	list.Stderr = os.Stderr
	rows, err := list.Output()
	if err != nil {
		return err
	}
	compiled := map[string]string{}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	for row := range strings.Lines(string(rows)) {
		fields := strings.SplitN(strings.TrimSuffix(row, "\n"), " ", 4)
		path, name, isDependency := fields[0], fields[1], fields[2] == "true"
		compiled[path] = fields[3]
		if isDependency || name == "main" || strings.Contains(path+"/", "/internal/") || compiled[path] == "" {
			continue
		}
		p, err := packages.Import(path)
		if err != nil {
			return err
		}
		_, short, _ := strings.Cut(path, "/voxtree/")
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				for _, promise := range promises(object) {
					fmt.Printf("%s.%s%s\n", short, name, promise)
				}
			}
		}
	}
	return nil
}

// promises returns what follows the object's name in each of its lines.
func promises(object types.Object) []string {
	switch o := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf(" const %s = %s", spell(o.Type()), o.Val().ExactString())}
	case *types.Func:
		return []string{signature(o.Signature())}
	case *types.TypeName:
		return append(shape(o.Type()), methods(o.Type())...)
	default:
		return []string{" var " + spell(o.Type())}
	}
}

func shape(t types.Type) (lines []string) {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		lines = []string{" struct"}
		allExported := true
		for i := range u.NumFields() {
			field := u.Field(i)
			if field.Exported() {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf(".%s %s %s", field.Name(), spell(field.Type()), u.Tag(i))))
			}
			allExported = allExported && field.Exported()
		}
		if allExported && types.Comparable(t) {
			lines = append(lines, " comparable")
		}
		return lines
	case *types.Interface:
		// One line, since a new method breaks those who implement it.
		var all []string
		for method := range u.Methods() {
			all = append(all, method.Name()+signature(method.Signature()))
		}
		if !u.IsMethodSet() {
			return []string{" " + spell(u)}
		}
		return []string{" interface{" + strings.Join(all, "; ") + "}"}
	case *types.Signature:
		return []string{" func"} // an option, whose parameter is private
	default:
		return []string{" " + spell(u)}
	}
}

func methods(t types.Type) (lines []string) {
	ofValue := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method := selection.Obj().(*types.Func); method.Exported() {
			line := "." + method.Name() + signature(method.Signature())
			if ofValue.Lookup(nil, method.Name()) != nil {
				line += " by value"
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// signature leaves out the names of parameters, which no caller depends on.
func signature(s *types.Signature) string {
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var all []*types.Var
		for v := range tuple.Variables() {
			all = append(all, types.NewParam(token.NoPos, nil, "", v.Type()))
		}
		return types.NewTuple(all...)
	}
	text := ""
	for parameter := range s.TypeParams().TypeParams() {
		text += fmt.Sprintf("[%s %s]", parameter, spell(parameter.Constraint()))
	}
	return text + strings.TrimPrefix(spell(types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())), "func")
}

func spell(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }
