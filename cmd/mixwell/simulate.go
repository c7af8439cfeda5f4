package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
)

// subjectFlags give the model that a check runs: as fit takes one, or as a fit.
type subjectFlags struct {
	Model string `arg:"" help:"A fit; a Stan program; or with --formula, a table."`
	programFlags
	formulaFlags
	Seed *uint64 `help:"Seed of the random numbers. By default a fresh one."`
}

// open returns the model's request, and its fit if it was named by one.
func (f subjectFlags) open(a *app) (r fitcore.Request, fit *fitcore.Fit, err error) {
	info, err := os.Stat(f.Model)
	if err == nil && !info.IsDir() || f.Data != "" || f.Formula != "" || extension(f.Model) == "stan" {
		r, err = modelFlags{f.Model, f.programFlags, f.formulaFlags}.request()
		r.Settings = fitcore.DefaultSettings()
		r.Settings.Seed = seedOrFresh(f.Seed)
		return r, nil, err
	}
	if _, err := f.formula(); err != nil {
		return r, nil, err
	}
	fit, err = a.fit(f.Model)
	if err == nil {
		r, err = workflow.ModelOf(a.ctx, fit)
	}
	return r, fit, err
}

type simulateCommand struct {
	subjectFlags
	nameFlags
	Truth     string `help:"True values of parameters, as Stan JSON. The others are drawn from the prior. For a fit, by default its posterior medians." placeholder:"FILE"`
	FromPrior bool   `help:"For a fit, draw all the true values from the prior."`
	Function  string `help:"Draw the data with this function of the program, whose arguments come from --data and --truth." placeholder:"NAME_rng"`
	As        string `help:"The data variable that the function draws." default:"y"`
	Output    string `help:"Write the data here, and the truth beside them, instead of fitting." short:"o" placeholder:"FILE"`
}

func (simulateCommand) Help() string {
	return example("mixwell simulate cars --name fake-cars", "mixwell simulate model.stan --data x.json --truth truth.json --output fake.json",
		"mixwell simulate process.stan --function fake_rng --data x.json --truth truth.json --output fake.json")
}

func (c *simulateCommand) Run(a *app) error {
	if c.Function != "" && c.Output == "" {
		return usagef("--function needs --output: fit any model to that file, and it is judged against the truth")
	}
	r, fit, err := c.open(a)
	if err != nil {
		return err
	}
	how := workflow.Simulation{Function: c.Function, As: c.As, Seed: seedOrFresh(c.Seed)}
	how.Values, err = c.values(a, fit)
	if err != nil {
		return err
	}
	simulated, err := workflow.Simulate(a.ctx, r, how)
	if err != nil {
		return err
	}
	a.note("Simulated %s %s, with seed %d.", strings.Join(simulated.Observations.Names(), " and "), simulated.Method, how.Seed)
	if c.Output != "" {
		return c.write(a, simulated)
	}
	ws, err := a.workspace()
	if err != nil {
		return err
	}
	r = simulated.Request
	r.Name, r.Replace = c.Name, c.Replace
	if r.Name == "" && fit != nil {
		r.Name, err = ws.FreeName(a.ctx, fit.Name+"-simulated")
		if err != nil {
			return err
		}
	}
	fit, err = a.withProgress(func(progress func(fitcore.Progress)) (*fitcore.Fit, error) { return ws.Fit(a.ctx, r, progress) })
	if err != nil {
		return err
	}
	a.note("Saved the fit to them as %q.", fit.Name)
	diagnosis, err := fit.Diagnose(a.ctx)
	if err == nil && diagnosis.Verdict != fitcore.VerdictOK {
		a.note("warning: %s See `mixwell diagnose %s`.", diagnosis.Detail, fit.Name)
	}
	return a.printRecovery(fit, nil)
}

func (c *simulateCommand) values(a *app, fit *fitcore.Fit) (fitcore.File, error) {
	switch {
	case c.FromPrior && c.Truth != "":
		return fitcore.File{}, usagef("give --truth or --from-prior, not both")
	case c.FromPrior || c.Truth != "" || fit == nil:
		return fitcore.ReadFile(c.Truth)
	}
	typical, err := workflow.TypicalValues(a.ctx, fit)
	a.note("The true values are the posterior medians of %q; --from-prior draws them instead.", fit.Name)
	return fitcore.File{Name: "the posterior medians", Content: []byte(typical)}, err
}

func (c *simulateCommand) write(a *app, simulated *workflow.Simulated) error {
	r := simulated.Request
	want := extension(r.Data.Name)
	if extension(c.Output) != want {
		return usagef("the output %q must end in .%s", c.Output, want)
	}
	// Simulated data look just like real ones, which they must not replace unasked.
	for _, path := range []string{c.Output, truthBeside(c.Output)} {
		if _, err := os.Stat(path); err == nil && !c.Replace {
			return fmt.Errorf("%s exists: choose another name, or add --replace", path)
		}
	}
	if err := cmp.Or(os.WriteFile(c.Output, r.Data.Content, 0o666), os.WriteFile(truthBeside(c.Output), r.Truth.Content, 0o666)); err != nil {
		return err
	}
	result := present.Keyed("name", "n", "mean", "sd", "q2.5", "median", "q97.5")
	for _, name := range simulated.Observations.Names() {
		values := simulated.Observations[name].Reals
		s := diag.Summarize([][]float64{values})
		row := []present.Cell{present.Text(name), present.Int(len(values))}
		for _, x := range []float64{s.Mean, s.SD, s.Q2_5, s.Median, s.Q97_5} {
			row = append(row, present.AtScale(x, s.SD))
		}
		result.Add(row...)
	}
	result.Say("Wrote %s and %s. A fit to those data finds their truth by itself.", c.Output, truthBeside(c.Output))
	if r.Formula != nil {
		result.Say("Their formula is: %s", r.Formula.Text)
	}
	return a.print(simulated, result)
}

// truthBeside names the file that holds the truth of simulated data.
func truthBeside(data string) string {
	return strings.TrimSuffix(data, filepath.Ext(data)) + ".simulated-truth.json"
}

// readTruth reads the given known values, or else any that lie beside the data.
func (a *app) readTruth(path, data string) (fitcore.File, error) {
	if path != "" || data == "" {
		return fitcore.ReadFile(path)
	}
	file, err := fitcore.ReadFile(truthBeside(data))
	if errors.Is(err, fs.ErrNotExist) {
		return fitcore.File{}, nil
	}
	a.note("note: the known values come from %s", file.Name)
	return file, err
}

type calibrateCommand struct {
	subjectFlags
	selectionFlags
	Simulations int    `help:"How many data sets to simulate and fit." default:"200"`
	Generator   string `help:"Another Stan program that makes the truth and the data. It takes one to find a wrong prior or a missing Jacobian." placeholder:"FILE"`
	Output      string `help:"Also draw the ranks: .svg, .png or .pdf." short:"o" placeholder:"FILE"`
}

func (calibrateCommand) Help() string {
	return example("mixwell calibrate cars", "mixwell calibrate model.stan --data x.json --generator process.stan --output ranks.svg")
}

func (c *calibrateCommand) Run(a *app) error {
	if c.Output != "" && plots.ContentType(extension(c.Output)) == "" {
		return usagef("the output %q must end in .svg, .png, .pdf or .csv", c.Output)
	}
	r, fit, err := c.open(a)
	if err != nil {
		return err
	}
	options := workflow.CalibrationOptions{Simulations: c.Simulations, Seed: seedOrFresh(c.Seed), Variables: c.Variables}
	options.Generator, err = fitcore.ReadFile(c.Generator)
	if err != nil {
		return err
	}
	result, err := counting(a, "simulations", func(progress func(done, total int)) (*workflow.Calibration, error) {
		if fit != nil {
			return workflow.CalibrateFit(a.ctx, fit, options, progress)
		}
		if a.hasWorkspace() { // for its workers
			if _, err := a.workspace(); err != nil {
				return nil, err
			}
		}
		return workflow.Calibrate(a.opened.Lend(a.ctx), r, options, progress)
	})
	if err != nil {
		return err
	}
	if err := a.print(result, present.Calibration(result)); err != nil || c.Output == "" {
		return err
	}
	figure := plots.DrawCalibration(a.ctx, result)
	return writeFile(c.Output, func(w io.Writer) error { return figure.Write(w, extension(c.Output)) })
}
