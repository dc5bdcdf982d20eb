package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/bytesize"
)

// choiceFlag is one of a few words.
type choiceFlag struct {
	value   *string
	choices []string
}

// addChoice adds a flag whose default is its first choice.
func addChoice(verb *cobra.Command, value *string, name, usage string, choices ...string) {
	*value = choices[0]
	verb.Flags().Var(choiceFlag{value, choices}, name, usage)
	complete(verb, name, choices...)
}

// complete has a shell offer these words for a flag's value, and no files.
func complete(verb *cobra.Command, flag string, words ...string) {
	_ = verb.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // it fails only for a flag that has its words
}

func (f choiceFlag) String() string { return *f.value }
func (f choiceFlag) Type() string   { return strings.Join(f.choices, "|") }

func (f choiceFlag) Set(text string) error {
	if !slices.Contains(f.choices, text) {
		return fmt.Errorf("choose from %s", strings.Join(f.choices, ", "))
	}
	*f.value = text
	return nil
}

// sizeFlag is a number of bytes above 0, or 0 if it was not given.
type sizeFlag int

func (f *sizeFlag) String() string { return strconv.Itoa(int(*f)) }
func (f *sizeFlag) Type() string   { return "SIZE" }

func (f *sizeFlag) Set(text string) error {
	size, err := bytesize.Parse(text)
	if err == nil && size == 0 {
		return errors.New("give a size above 0, or leave the flag out for no limit")
	}
	*f = sizeFlag(size)
	return err
}

// threadsFlag is a number of threads, or 0 if it was not given.
type threadsFlag int

const mostThreads = 4096

func (f *threadsFlag) String() string { return strconv.Itoa(int(*f)) }
func (f *threadsFlag) Type() string   { return "N" }

func (f *threadsFlag) Set(text string) error {
	threads, err := strconv.Atoi(text)
	if err != nil || threads < 1 || threads > mostThreads {
		return fmt.Errorf("give a whole number from 1 to %d", mostThreads)
	}
	*f = threadsFlag(threads)
	return nil
}

// pathFlag is the name of a file, or empty if it was not given.
type pathFlag string

func (f *pathFlag) String() string { return string(*f) }
func (f *pathFlag) Type() string   { return "FILE" }

func (f *pathFlag) Set(text string) error {
	if text == "" || text == "-" {
		return errors.New("give the name of a file")
	}
	*f = pathFlag(text)
	return nil
}

// positionFlag is a point in world units.
type positionFlag grid.Vec3

func (f *positionFlag) String() string { return formatFloats(f[:]) }
func (f *positionFlag) Type() string   { return "X,Y,Z" }

func (f *positionFlag) Set(text string) error {
	return setAxes(f[:], parseFloats(text), "give three finite numbers, such as 10,-2.5,0")
}

// setAxes takes a value for each axis, or fails with the remedy.
func setAxes[T any](axes, values []T, remedy string) error {
	if len(values) != len(axes) {
		return errors.New(remedy)
	}
	copy(axes, values)
	return nil
}

// onEachAxis lets one value stand for three.
func onEachAxis[T any](values []T) []T {
	if len(values) == 1 {
		return slices.Repeat(values, 3)
	}
	return values
}

// voxelSizeFlag is a voxel's three edges, or zero if it was not given.
type voxelSizeFlag grid.Vec3

func (f *voxelSizeFlag) Type() string { return "S[,S,S]" }
func (f *voxelSizeFlag) isSet() bool  { return f[0] != 0 }

func (f *voxelSizeFlag) String() string {
	if !f.isSet() {
		return ""
	}
	return formatFloats(f[:])
}

func (f *voxelSizeFlag) Set(text string) error {
	values := onEachAxis(parseFloats(text))
	if len(values) != 3 || grid.PerAxis(grid.Vec3(values)).Validate() != nil {
		return errors.New("give one finite size above 0, or three, such as 0.1 or 0.1,0.1,0.5")
	}
	*f = voxelSizeFlag(values)
	return nil
}

// parseFloats returns nil unless text is finite numbers between commas.
func parseFloats(text string) []float64 {
	return parseList(text, func(field string) (float64, bool) {
		v, err := strconv.ParseFloat(field, 64)
		return v, err == nil && !math.IsNaN(v) && !math.IsInf(v, 0)
	})
}

// parseList returns nil unless parse accepts all that lies between the commas.
func parseList[T any](text string, parse func(field string) (T, bool)) (values []T) {
	for field := range strings.SplitSeq(text, ",") {
		v, ok := parse(strings.TrimSpace(field))
		if !ok {
			return nil
		}
		values = append(values, v)
	}
	return values
}

// takes checks the number of a verb's arguments; most is -1 for any number.
func takes(least, most int, what string) cobra.PositionalArgs {
	return func(verb *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("%s takes %s, and got %d", verb.Name(), what, len(args))
		}
		return nil
	}
}

var takesNothing = takes(0, 0, "no arguments")
