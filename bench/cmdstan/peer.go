//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/bench/internal/programs"
	"github.com/mixwell/mixwell/fitcore"
)

// build compiles a program to the executable stem.
func (o options) build(ctx context.Context, stem string, text []byte) (usage, error) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(stem), 0o755), os.WriteFile(stem+".stan", text, 0o644)); err != nil {
		return usage{}, err
	}
	return execute(ctx, nil, "make", "-C", o.cmdstan, "PRECOMPILED_HEADERS=true", "STANCFLAGS=--O1", stem)
}

func (o options) measureCmdStan(ctx context.Context, m *model) (*result, error) {
	r, record := &result{}, m.path(fmt.Sprint("cmdstan", m.seed, ".json"))
	if kept, err := os.ReadFile(record); err == nil {
		return r, json.Unmarshal(kept, r)
	}
	if m.compiling == 0 {
		text, err := os.ReadFile(m.program)
		if err != nil {
			return nil, err
		}
		compiling, err := o.build(ctx, m.path("model"), text)
		if err != nil {
			return nil, err
		}
		m.compiling = compiling.CPU
	}
	sample := func(output string, method []string, general ...string) (usage, error) {
		return execute(ctx, nil, slices.Concat([]string{m.path("model"), "sample"}, method, general,
			[]string{"data", "file=" + m.path("data.json"), "random", fmt.Sprint("seed=", m.seed), "output", "file=" + m.path(output)})...)
	}
	first, err := sample("short.csv", []string{"num_warmup=0", "num_samples=1", "adapt", "engaged=0"})
	if err != nil {
		return nil, err
	}
	var files []string
	for chain := 1; chain <= 4; chain++ {
		name := fmt.Sprint("chain", chain, ".csv")
		u, err := sample(name, nil, fmt.Sprint("id=", chain))
		if err != nil {
			return nil, err
		}
		r.Sampling.add(u)
		files = append(files, m.path(name))
	}
	command := append([]string{filepath.Join(o.cmdstan, "bin", "stansummary")}, files...)
	for _, name := range m.Columns() {
		if base, _, _ := strings.Cut(name, "["); slices.Contains(programs.ParameterNames(m.Model), base) {
			command = append(command, "--include_param", name)
		}
	}
	summarising, err := execute(ctx, nil, command...)
	if err != nil {
		return nil, err
	}
	r.FirstDraw, r.Summary = m.compiling+first.CPU, m.compiling+r.Sampling.CPU+summarising.CPU

	workspace := m.path("imported")
	defer os.RemoveAll(workspace)
	if _, err := execute(ctx, nil, append([]string{o.mixwell, "--workspace", workspace, "import", "--name", "fit", "--replace"}, files...)...); err != nil {
		return nil, err
	}
	err = r.judge(ctx, m, workspace, func(fit *fitcore.Fit) error {
		point, err := m.lastDraw(ctx, fit)
		return errors.Join(err, os.WriteFile(m.path("point.json"), point, 0o644))
	})
	if err != nil {
		return nil, err
	}

	// One trajectory of tiny steps from a posterior draw is gradients and little else.
	// Rounding the draw to the digits of CmdStan's output can break a constraint; it then starts at 0.
	steps := max(100, int(r.Gradients/r.Sampling.CPU))
	for _, start := range []string{m.path("point.json"), "0"} {
		var short, long usage
		glide := func(steps int) (usage, error) {
			return sample("short.csv", []string{"num_warmup=0", "num_samples=1", "adapt", "engaged=0", "algorithm=hmc",
				"stepsize=1e-10", "engine=static", fmt.Sprintf("int_time=%de-10", steps)}, "init="+start)
		}
		short, err = glide(1)
		if err == nil {
			long, err = glide(steps + 1)
		}
		r.Gradient = (long.CPU - short.CPU) / float64(steps)
		if err == nil {
			break
		}
	}
	kept, encodeErr := json.Marshal(r)
	for _, file := range files {
		_ = os.Remove(file) // only to save space
	}
	if err = errors.Join(err, encodeErr); err != nil {
		return nil, err
	}
	return r, os.WriteFile(record, kept, 0o644)
}
