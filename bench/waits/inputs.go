//go:build linux

package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

//go:embed wide.stan
var wideProgram []byte

// An input's folder holds its files, a workspace with its fits a and b, and a
// copy of that for the thing being timed.
const (
	original    = "workspace"
	workingCopy = "copy"
)

type input struct {
	name         string
	rows, groups int
	// model, check and truth are the arguments of fit, a command that only prepares, and known values.
	model, check, truth string
	// settings shorten a run.
	settings, folder string
}

func (in input) path(name string) string { return filepath.Join(in.folder, name) }

func (in input) expand(args, out string) []string {
	words := strings.Fields(strings.NewReplacer("MODEL", in.model, "SETTINGS", in.settings, "CHECK", in.check).Replace(args))
	for i, word := range words {
		words[i] = strings.NewReplacer("./", in.folder+"/", "OUT", out).Replace(word)
	}
	return words
}

func (b bench) prepare(ctx context.Context) ([]input, error) {
	const formula, program = "./table.csv --formula y~x+z+f+(1|g)", "./wide.stan --data ./data.json"
	inputs := []input{
		{name: "small", rows: 200, groups: 10, model: formula, check: "design " + formula, truth: `{"sigma": 1}`},
		{name: "long", rows: 20_000, groups: 50, model: formula, check: "design " + formula, truth: `{"sigma": 1}`},
		{name: "wide", rows: 2000, groups: 1000, model: program, check: "check " + program, truth: `{"sigma": 1, "beta": 0.5}`},
	}
	if b.memory {
		long, wide, widest := inputs[1], inputs[2], inputs[2]
		long.name, long.rows = "100k-rows", 100_000
		wide.name, wide.rows, wide.groups, wide.settings = "10k-parameters", 10_000, 10_000, "--warmup 40 --draws 250 --max-depth 5"
		widest.name, widest.rows, widest.groups, widest.settings = "100k-parameters", 10_000, 100_000, "--warmup 20 --draws 30 --max-depth 5"
		inputs = []input{long, wide, widest}
	}
	for i := range inputs {
		in := &inputs[i]
		in.folder = filepath.Join(b.work, in.name)
		if _, err := os.Stat(in.path("bundle.zip")); err == nil {
			continue
		}
		if err := errors.Join(os.RemoveAll(in.folder), in.write()); err != nil {
			return nil, err
		}
		for _, args := range []string{
			"fit MODEL SETTINGS --name a --seed 1 --truth ./truth.json", "fit MODEL SETTINGS --name b --seed 2",
			"export a --to stan-csv --output ./stan-csv", "export a --to csv --output ./draws.csv",
			"export a --to parquet --output ./draws.parquet", "export a --to bundle --output ./bundle.zip",
		} {
			if printed, err := b.command(ctx, in.path(original), in.expand(args, "")...).CombinedOutput(); err != nil {
				return nil, fmt.Errorf("%s: %w: %s", args, err, printed)
			}
		}
	}
	return inputs, nil
}

// write simulates the data, and writes it both as a table and as Stan JSON.
func (in input) write() error {
	rng := rand.New(rand.NewPCG(1, 2))
	effects := make([]float64, in.groups)
	for i := range effects {
		effects[i] = rng.NormFloat64()
	}
	table, columns := []byte("y,x,z,f,g\n"), map[string][]float64{}
	for i := range in.rows {
		x, g := rng.NormFloat64(), i%in.groups
		y := effects[g] + x/2 + rng.NormFloat64()
		table = fmt.Appendf(table, "%.4f,%.4f,%.4f,%c,g%d\n", y, x, rng.NormFloat64(), 'a'+rng.IntN(3), g+1)
		columns["y"], columns["x"], columns["g"] = append(columns["y"], y), append(columns["x"], x), append(columns["g"], float64(g+1))
	}
	data, err := json.Marshal(map[string]any{"N": in.rows, "J": in.groups, "g": columns["g"], "x": columns["x"], "y": columns["y"]})
	err = errors.Join(err, os.MkdirAll(in.folder, 0o755))
	for name, content := range map[string][]byte{"table.csv": table, "data.json": data, "wide.stan": wideProgram, "truth.json": []byte(in.truth)} {
		err = errors.Join(err, os.WriteFile(in.path(name), content, 0o644))
	}
	return err
}

// copyWorkspace copies the database, where results are cached, and links the files that never change.
func (in input) copyWorkspace() error {
	from, to := in.path(original), in.path(workingCopy)
	database, err := os.Open(filepath.Join(from, "mixwell.db"))
	if err != nil {
		return err
	}
	defer database.Close()
	if err := errors.Join(os.RemoveAll(to), os.MkdirAll(filepath.Join(to, "draws"), 0o700)); err != nil {
		return err
	}
	copied, err := os.Create(filepath.Join(to, "mixwell.db"))
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, database)
	err = errors.Join(err, copied.Close())
	files, _ := filepath.Glob(filepath.Join(from, "draws", "*")) // fails only for a bad pattern
	for _, file := range append(files, filepath.Join(from, "spare")) {
		err = errors.Join(err, os.Link(file, to+strings.TrimPrefix(file, from)))
	}
	return err
}
