package api

import (
	"context"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestNilAndZeroReceiversGiveErrors(t *testing.T) {
	// These have nothing to complain of: they end a use, or the zero value is an empty one.
	content := regexp.MustCompile(`\.(Close|Err|Leaks)$|Buffer\.Free$|geometry\.Mesh\.Validate$`)
	for _, handle := range handles() {
		for _, receiver := range []reflect.Value{reflect.Zero(handle), reflect.New(handle.Elem())} {
			for method, call := range receiver.Methods() {
				name := fmt.Sprintf("%v.%s", handle.Elem(), method.Name)
				results := newScene(t, name).callWithSamples(call, func([]reflect.Value) {})
				if n := len(results); n > 0 && results[n-1].Type() == reflect.TypeFor[error]() && results[n-1].IsNil() && !content.MatchString(name) {
					t.Errorf("%s gives no error for the receiver %#v", name, receiver)
				}
			}
		}
	}
}

func TestNilAndZeroArgumentsNeverPanic(t *testing.T) {
	for _, function := range functions {
		tryEachArgument(t, nameOf(function), func(*scene) reflect.Value { return reflect.ValueOf(function) })
	}
	for _, handle := range handles() {
		for method := range handle.Methods() {
			name := fmt.Sprintf("%v.%s", handle.Elem(), method.Name)
			tryEachArgument(t, name, func(s *scene) reflect.Value { return s.sample(handle).Method(method.Index) })
		}
	}
}

// The record is complete, so this keeps the two tests above complete.
func TestEveryFunctionAndHandleIsTried(t *testing.T) {
	var tried []string
	for _, function := range functions {
		tried = append(tried, nameOf(function))
	}
	for _, handle := range handles() {
		tried = append(tried, handle.Elem().String())
	}
	record := string(must(os.ReadFile("go.txt")))
	takesAHandle := `(?m)^\S*?(\w+\.\w+)(?:\[.*?\])?\([^)]*(?:\*|Resource|Stream|io\.|Option|func)`
	hasPointerMethods := `(?m)^\S*?(\w+\.\w+)\.\w+\(.*$`
	for _, found := range slices.Concat(regexp.MustCompile(takesAHandle).FindAllStringSubmatch(record, -1),
		regexp.MustCompile(hasPointerMethods).FindAllStringSubmatch(record, -1)) {
		line, name := found[0], found[1]
		isMethodOfValue := strings.HasSuffix(line, " by value") || name[0] < 'a'
		if !isMethodOfValue && !notTried.MatchString(name) && !slices.Contains(tried, name) {
			t.Errorf("%s is not tried with nil; add it to samples_test.go", name)
			tried = append(tried, name)
		}
	}
}

func nameOf(function any) string {
	full := runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name()
	return strings.TrimSuffix(full[strings.LastIndex(full, "/")+1:], "[...]")
}

// tryEachArgument spoils one argument at a time, so that no check hides behind an earlier one.
func tryEachArgument(t *testing.T, name string, find func(*scene) reflect.Value) {
	t.Helper()
	first := newScene(t, name)
	signature := find(first).Type()
	first.end()
	for i := range signature.NumIn() {
		for _, spoilt := range spoil(signature.In(i)) {
			s := newScene(t, fmt.Sprintf("%s with argument %d as %#v", name, i, spoilt))
			s.callWithSamples(find(s), func(arguments []reflect.Value) { arguments[i] = spoilt })
		}
	}
}

// spoil returns the nil and zero forms of a type. A nil context is a fault of the program, as in all of Go.
func spoil(kind reflect.Type) []reflect.Value {
	forms := []reflect.Value{reflect.Zero(kind)}
	switch kind.Kind() {
	case reflect.Pointer:
		forms = append(forms, reflect.New(kind.Elem()))
	case reflect.Slice:
		for _, element := range spoil(kind.Elem()) {
			forms = append(forms, reflect.Append(reflect.Zero(kind), element))
		}
	case reflect.Interface:
		if kind == reflect.TypeFor[context.Context]() {
			return nil
		}
		for _, handle := range handles() {
			if handle.Implements(kind) {
				forms = append(forms, spoil(handle)...)
			}
		}
	default:
	}
	return forms
}

// callWithSamples also uses the results, since a constructor may only keep what it is given. It ends the scene.
func (s *scene) callWithSamples(function reflect.Value, change func(arguments []reflect.Value)) []reflect.Value {
	defer s.end()
	defer func() {
		if cause := recover(); cause != nil {
			s.t.Errorf("%s panics: %v", s.name, cause)
		}
	}()
	var arguments []reflect.Value
	for parameter := range function.Type().Ins() {
		arguments = append(arguments, s.sample(parameter))
	}
	change(arguments)
	call := function.Call
	if function.Type().IsVariadic() {
		call = function.CallSlice
	}
	results := call(arguments)
	for _, result := range results {
		if closer, ok := reflect.TypeAssert[io.Closer](result); ok {
			s.made = append(s.made, closer)
		}
		s.use(result.Interface())
	}
	return results
}
