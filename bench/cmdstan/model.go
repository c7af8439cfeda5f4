//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/mixwell/mixwell/bench/internal/programs"
	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

// model is a program with its data, and a folder for everything made from them.
type model struct {
	*lower.Model
	program, folder string
	seed            int     // of the run in hand
	compiling       float64 // CmdStan's CPU seconds, once it has compiled the program
}

func (m *model) path(name string) string { return filepath.Join(m.folder, name) }

func loadModel(ctx context.Context, program, folder string) (*model, error) {
	set, content, err := programs.Data(ctx, program)
	if err != nil {
		return nil, err
	}
	bound, err := programs.Bind(ctx, program, set)
	if err != nil {
		return nil, err
	}
	m := &model{Model: bound, program: program, folder: folder}
	return m, errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(m.path("data.json"), content, 0o644))
}

// lastDraw returns the parameters of a fit's last draw, as initial values.
func (m *model) lastDraw(ctx context.Context, fit *fitcore.Fit) ([]byte, error) {
	variables, err := fit.Select(programs.ParameterNames(m.Model)...)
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
