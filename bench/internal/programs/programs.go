// Package programs reads the benchmarks' Stan programs and their data.
package programs

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// In lists a folder's programs, without those that simulate data or are another's twin.
func In(folder string) ([]string, error) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.stan"))
	return slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(Name(path), ".") }), err
}

// Name returns the name of the program at path.
func Name(path string) string { return strings.TrimSuffix(filepath.Base(path), ".stan") }

// Bind compiles the program at path and gives it its data.
func Bind(ctx context.Context, path string, set data.Set) (*lower.Model, error) {
	read := func(name string) (*source.File, error) {
		text, err := os.ReadFile(filepath.Join(filepath.Dir(path), name))
		return &source.File{Name: name, Text: string(text)}, err
	}
	file, err := read(filepath.Base(path))
	if err != nil {
		return nil, err
	}
	program, err := lower.Compile(file, read)
	if err != nil {
		return nil, err
	}
	return program.Bind(ctx, set, lower.Options{})
}

// Data returns the data of NAME.stan, also as JSON: NAME.json, or else the transformed data of NAME.data.stan.
func Data(ctx context.Context, path string) (set data.Set, content []byte, err error) {
	stem := strings.TrimSuffix(path, ".stan")
	content, err = os.ReadFile(stem + ".json")
	if errors.Is(err, fs.ErrNotExist) {
		content, err = simulate(ctx, stem+".data.stan")
	}
	if err != nil {
		return nil, nil, err
	}
	set, err = data.Read("data.json", content)
	return set, content, err
}

func simulate(ctx context.Context, path string) ([]byte, error) {
	m, err := Bind(ctx, path, nil)
	if err != nil {
		return nil, err
	}
	return json.Marshal(m.TransformedData())
}

// ParameterNames lists the variables of the parameters block.
func ParameterNames(m *lower.Model) (names []string) {
	for _, v := range m.Variables() {
		if v.Block == syntax.Parameters && v.Size > 0 {
			names = append(names, v.Name)
		}
	}
	return names
}
