//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/mixwell/mixwell/bench/internal/cputime"
	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/stan/data"
)

// fit runs mixwell in an empty workspace, which like CmdStan's header is made once and not timed.
func (o options) fit(ctx context.Context, m *model, environment []string, flags ...string) (usage, error) {
	if err := os.RemoveAll(m.path("workspace")); err != nil {
		return usage{}, err
	}
	if _, err := execute(ctx, nil, o.mixwell, "--workspace", m.path("workspace"), "list"); err != nil {
		return usage{}, err
	}
	return execute(ctx, environment, append([]string{o.mixwell, "--workspace", m.path("workspace"), "fit", m.program,
		"--data", m.path("data.json"), "--name", "fit", "--seed", fmt.Sprint(m.seed)}, flags...)...)
}

// sampleMixwell times one process from the program's text to the printed
// summary. All of it is charged to sampling too.
func (o options) sampleMixwell(ctx context.Context, m *model, environment ...string) (r *result, err error) {
	r = &result{}
	r.Sampling, err = o.fit(ctx, m, environment)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(m.path("workspace"))
	r.Summary = r.Sampling.CPU
	return r, r.judge(ctx, m, m.path("workspace"), func(*fitcore.Fit) error { return nil })
}

func (o options) measureMixwell(ctx context.Context, m *model) (*result, error) {
	first, err := o.fit(ctx, m, nil, "--chains", "1", "--warmup", "0", "--draws", "1")
	if err != nil {
		return nil, err
	}
	r, err := o.sampleMixwell(ctx, m)
	if err != nil {
		return nil, err
	}
	r.FirstDraw = first.CPU
	r.Gradient, err = timeGradient(ctx, m)
	return r, err
}

// timeGradient does in this process what CmdStan's trajectory of tiny steps does.
func timeGradient(ctx context.Context, m *model) (float64, error) {
	content, err := os.ReadFile(m.path("point.json"))
	if err != nil {
		return 0, err
	}
	point, err := data.Read("point.json", content)
	if err != nil {
		return 0, err
	}
	x, momentum, gradient := make([]float64, m.Dim()), make([]float64, m.Dim()), make([]float64, m.Dim())
	if m.Initialize(point, x) != nil {
		clear(x) // as CmdStan did
	}
	density, steps := m.NewDensity(ctx, true), 0
	runtime.GC()
	start := cputime.Own()
	for batch := 1; cputime.Own()-start < 300*time.Millisecond; batch *= 2 {
		for range batch {
			vec.AddScaled(x, x, 1e-10, momentum)
			if _, err := density.Gradient(x, gradient); err != nil {
				return 0, err
			}
			vec.AddScaled(momentum, momentum, 1e-10, gradient)
		}
		steps += batch
	}
	return (cputime.Own() - start).Seconds() / float64(steps), nil
}
