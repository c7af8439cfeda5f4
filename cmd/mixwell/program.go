package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/present"
)

// programFlags go with a Stan program.
type programFlags struct {
	Data        string   `help:"Data of the program: Stan JSON, an R dump or a table." placeholder:"FILE"`
	IncludePath []string `help:"Folder to look in for #include files, after the program's own. May be repeated." placeholder:"DIR" sep:"none"`
}

// read returns a request with the program at path, its includes and its data.
func (f programFlags) read(path string) (r fitcore.Request, err error) {
	r.Program, err = fitcore.ReadFile(path)
	if err != nil {
		return r, err
	}
	r.Includes, err = fitcore.ReadIncludes(r.Program, f.IncludePath...)
	if err != nil {
		return r, err
	}
	r.Data, err = fitcore.ReadFile(f.Data)
	return r, err
}

type checkCommand struct {
	Program string `arg:"" help:"A Stan program."`
	programFlags
	Graph string `help:"With data, print the compiler's graph after this pass on standard error, such as trace or emit." placeholder:"PASS"`
}

func (checkCommand) Help() string { return example("mixwell check schools.stan --data schools.json") }

func (c *checkCommand) Run(a *app) error {
	r, err := c.read(c.Program)
	if err != nil {
		return err
	}
	if c.Graph != "" && !slices.Contains(graph.PassNames(), c.Graph) {
		return fmt.Errorf("--graph: there is no pass %q; choose from %s", c.Graph, strings.Join(graph.PassNames(), ", "))
	}
	checked, err := workflow.Check(graph.WithInspector(a.ctx, func(s graph.Snapshot) {
		if s.Pass == c.Graph {
			a.note("%s", s)
		}
	}), r)
	if err != nil {
		return err
	}
	for _, warning := range checked.Warnings {
		a.note("warning: %v", warning)
	}
	result := present.Keyed()
	result.Say("%s has no errors.", c.Program)
	if checked.Bound {
		result.Say("With these data it has %s and %s.", present.Count(checked.Dimension, "free parameter"), present.Count(checked.Variables, "variable"))
	}
	return a.print(checked, result)
}

type callCommand struct {
	Program  string `arg:"" help:"A Stan program."`
	Function string `arg:"" help:"A function of its functions block. --data gives the arguments, by name."`
	programFlags
	Seed *uint64 `help:"Seed of the random numbers. By default a fresh one."`
}

func (callCommand) Help() string {
	return example("mixwell call simulate.stan fake_rng --data arguments.json --seed 1")
}

func (c *callCommand) Run(a *app) error {
	r, err := c.read(c.Program)
	if err != nil {
		return err
	}
	r.Settings.Seed = seedOrFresh(c.Seed)
	called, err := workflow.Call(a.ctx, r, c.Function)
	if err != nil {
		return err
	}
	a.noteAll(present.Remarks(fitcore.Details{Output: called.Output}))
	result := present.Keyed("element", "value")
	for name, x := range target.Elements(c.Function, called.Value) {
		result.Add(present.Text(name), present.Figure(x))
	}
	return a.print(called, result)
}

type densityCommand struct {
	Program string `arg:"" help:"A Stan program."`
	programFlags
	At       string `help:"Points on the unconstrained scale, as {\"params_r\": [[…], …]}." required:"" placeholder:"FILE"`
	Jacobian bool   `help:"Include the Jacobian of the constraints." default:"true" negatable:""`
}

func (densityCommand) Help() string {
	return example("mixwell density schools.stan --data schools.json --at points.json")
}

func (c *densityCommand) Run(a *app) error {
	r, err := c.read(c.Program)
	if err != nil {
		return err
	}
	at, err := fitcore.ReadFile(c.At)
	if err != nil {
		return err
	}
	density, err := workflow.Evaluate(a.ctx, r, at, c.Jacobian)
	if err != nil {
		return err
	}
	a.noteAll(present.Remarks(fitcore.Details{Output: density.Output}))
	result := present.Keyed("point", "lp", "coordinate", "gradient")
	for i, point := range density.Points {
		if point.Rejected != "" {
			a.note("Point %d was rejected: %s", i+1, point.Rejected)
		}
		if len(point.Gradient) == 0 {
			result.Add(present.Int(i+1), present.Figure(point.LP), present.Cell{}, present.Cell{})
		}
		for j, slope := range point.Gradient {
			result.Add(present.Int(i+1), present.Figure(point.LP), present.Int(j+1), present.Figure(slope))
		}
	}
	return a.print(density, result)
}
