// Generate compiles each stale csrc/*.cu to a fatbin in cuda/internal/kernels.
// Run it from the repository's root, with a CUDA 12 nvcc on PATH or named by
// NVCC. With -check it only reports stale fatbins, and needs no nvcc.
//
// Fatbins are not reproducible, so each has a .sha256 file with a hash of the
// sources and flags that made it.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"hash"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

const sourceDir, outputDir = "csrc", "cuda/internal/kernels"

// A cubin serves later minor versions too, and the PTX serves later GPUs.
var nvccFlags = strings.Fields(`-std=c++17 -O3 -fatbin -Xfatbin -compress-all -Werror all-warnings
	-gencode arch=compute_75,code=[sm_75,compute_75] -gencode arch=compute_80,code=sm_80
	-gencode arch=compute_90,code=sm_90 -gencode arch=compute_100,code=sm_100 -gencode arch=compute_120,code=sm_120`)

var localInclude = regexp.MustCompile(`(?m)^#include "(.+)"`)

func main() {
	check := flag.Bool("check", false, "fail if a fatbin is stale, and compile nothing")
	flag.Parse()
	if err := run(*check); err != nil {
		fmt.Fprintln(os.Stderr, "kernels:", err)
		os.Exit(1)
	}
}

func run(check bool) error {
	sources, _ := filepath.Glob(sourceDir + "/*.cu")
	if len(sources) == 0 {
		return errors.New("no csrc/*.cu here; run this from the repository's root")
	}
	var jobs errgroup.Group
	jobs.SetLimit(runtime.NumCPU())
	for _, source := range sources {
		jobs.Go(func() error { return renew(source, check) })
	}
	if err := jobs.Wait(); err != nil {
		return err
	}
	fatbins, _ := filepath.Glob(outputDir + "/*.fatbin")
	if len(fatbins) != len(sources) {
		return fmt.Errorf("%s has a fatbin whose source is gone; delete it and its .sha256", outputDir)
	}
	return nil
}

func renew(source string, check bool) error {
	digest := sha256.New()
	fmt.Fprintln(digest, nvccFlags)
	if err := hashSource(digest, filepath.Base(source), map[string]bool{}); err != nil {
		return err
	}
	want := fmt.Appendf(nil, "%x\n", digest.Sum(nil))
	output := filepath.Join(outputDir, strings.TrimSuffix(filepath.Base(source), ".cu"))
	have, _ := os.ReadFile(output + ".sha256") // missing counts as stale
	if _, err := os.Stat(output + ".fatbin"); err == nil && bytes.Equal(have, want) {
		return nil
	}
	if check {
		return fmt.Errorf("%s.fatbin is older than %s or a header of it; run `make kernels`", output, source)
	}
	fmt.Println("nvcc", source)
	args := append([]string{"-ccbin", cmp.Or(os.Getenv("NVCC_CCBIN"), "/usr/bin/g++"), "-o", output + ".fatbin", source}, nvccFlags...)
	nvcc := exec.Command(cmp.Or(os.Getenv("NVCC"), "nvcc"), args...)
	nvcc.Stdout, nvcc.Stderr = os.Stdout, os.Stderr
	if err := nvcc.Run(); err != nil {
		return fmt.Errorf("%s: %w (this needs nvcc 12.8 or 12.9, such as conda-forge's cuda-nvcc=12.9, on PATH or in NVCC)", source, err)
	}
	return os.WriteFile(output+".sha256", want, 0o644)
}

func hashSource(digest hash.Hash, name string, seen map[string]bool) error {
	if seen[name] {
		return nil
	}
	seen[name] = true
	text, err := os.ReadFile(filepath.Join(sourceDir, name))
	if err != nil {
		return err
	}
	digest.Write(text)
	for _, include := range localInclude.FindAllSubmatch(text, -1) {
		if err := hashSource(digest, string(include[1]), seen); err != nil {
			return err
		}
	}
	return nil
}
