//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// model is a program with its data, and a folder for everything made from them.
type model struct {
	*lower.Model
	program, folder string
}

func (m *model) path(name string) string { return filepath.Join(m.folder, name) }

func bind(ctx context.Context, path string, set data.Set) (*lower.Model, error) {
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

func loadModel(ctx context.Context, program, folder string) (*model, error) {
	m, stem := &model{program: program, folder: folder}, strings.TrimSuffix(program, ".stan")
	content, err := os.ReadFile(stem + ".json")
	if errors.Is(err, fs.ErrNotExist) {
		content, err = simulate(ctx, stem+".data.stan")
	}
	if err != nil {
		return nil, err
	}
	set, err := data.Read("data.json", content)
	if err != nil {
		return nil, err
	}
	if m.Model, err = bind(ctx, program, set); err != nil {
		return nil, err
	}
	return m, errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(m.path("data.json"), content, 0o644))
}

// simulate returns the transformed data of a program that needs no data.
func simulate(ctx context.Context, program string) ([]byte, error) {
	m, err := bind(ctx, program, nil)
	if err != nil {
		return nil, err
	}
	return json.Marshal(m.TransformedData())
}

// parameterNames lists the variables of the parameters block.
func (m *model) parameterNames() (names []string) {
	for _, v := range m.Variables() {
		if v.Block == syntax.Parameters && v.Size > 0 {
			names = append(names, v.Name)
		}
	}
	return names
}

// lastDraw returns the parameters of a fit's last draw, as initial values.
func (m *model) lastDraw(ctx context.Context, fit *fitcore.Fit) ([]byte, error) {
	variables, err := fit.Select(m.parameterNames()...)
	if err != nil {
		return nil, err
	}
	columns, err := fit.DrawsOf(ctx, variables)
	if err != nil {
		return nil, err
	}
	var row []float64
	for _, chains := range columns {
		row = append(row, chains[0][len(chains[0])-1])
	}
	return json.Marshal(m.Values(row))
}
