package workflow

import (
	"cmp"
	"context"
	"maps"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stats/checks"
)

// Simulation says how to make fake data.
type Simulation struct {
	// Values holds true values of parameters, as Stan JSON. Those that it lacks
	// are drawn from the prior.
	Values fitcore.File
	// Function, if set, names the function of the program that draws the data
	// variable As (by default y). Its arguments come from the data and Values.
	Function, As string
	Seed         uint64
}

// Simulated is fake data with its truth.
type Simulated struct {
	// Request fits the model to the data, and has the truth. It has no name.
	Request fitcore.Request `json:"-"`
	// Method says how the data were drawn.
	Method string `json:"method"`
	Seed   uint64 `json:"seed"`
	// Observations holds the simulated variables, and Truth the values behind them.
	Observations Values `json:"data"`
	Truth        Values `json:"truth"`
}

// Simulate draws data from a request's model, in the shape of its data. A Stan
// program's data need not have the observations yet.
func Simulate(ctx context.Context, r fitcore.Request, how Simulation) (*Simulated, error) {
	simulate := simulateModel
	if how.Function != "" {
		simulate = simulateByFunction
	}
	result := &Simulated{Request: r, Seed: how.Seed}
	if err := simulate(ctx, result, how); err != nil {
		return nil, err
	}
	var err error
	result.Request.Truth, err = dataFile("truth.json", result.Truth)
	result.Request.Name, result.Request.RerunOf = "", ""
	if r.Init.Given() && !initializes(ctx, result.Request) {
		result.Request.Init = fitcore.File{}
	}
	return result, err
}

// initializes reports whether a request's initial values are allowed. Bounds that depend on the data may exclude them.
func initializes(ctx context.Context, r fitcore.Request) bool {
	t, err := sourceOf(r).Prepare(ctx)
	return err == nil && t.Initialize != nil && t.Initialize(make([]float64, t.Dim)) == nil
}

// setData gives the request the simulated data, as Stan JSON.
func (s *Simulated) setData(set data.Set) (err error) {
	s.Request.Data, err = dataFile(simulatedName(s.Request.Data.Name, ".json"), set)
	return err
}

func simulatedName(original, extension string) string {
	stem, _, _ := strings.Cut(filepath.Base(cmp.Or(original, "data")), ".")
	return strings.TrimSuffix(stem, "-simulated") + "-simulated" + extension
}

func simulateByFunction(ctx context.Context, result *Simulated, how Simulation) error {
	r := result.Request
	set, err := sourceOf(r).ReadData()
	if err != nil {
		return err
	}
	result.Truth, err = target.ReadValues(target.File(how.Values))
	if err != nil {
		return err
	}
	arguments := maps.Clone(set)
	maps.Copy(arguments, result.Truth)
	r.Data, err = dataFile("the data and the true values", arguments)
	if err != nil {
		return err
	}
	r.Settings.Seed = how.Seed
	called, err := Call(ctx, r, how.Function)
	if err != nil {
		return err
	}
	result.Observations, result.Method = data.Set{cmp.Or(how.As, "y"): called.Value}, "by the function "+how.Function
	maps.Copy(set, result.Observations)
	return result.setData(set)
}

func simulateModel(ctx context.Context, result *Simulated, how Simulation) error {
	s, err := newSubject(ctx, result.Request)
	if err != nil {
		return err
	}
	known, err := ReadTruth(how.Values)
	if err != nil {
		return err
	}
	return s.simulate(ctx, known, checks.Stream(how.Seed, 0), result)
}

// TypicalValues returns true values for [Simulate] that lie in the middle of the
// posterior, as Stan JSON with a line for each parameter.
func TypicalValues(ctx context.Context, f *fitcore.Fit) (string, error) {
	s, err := subjectOf(ctx, f)
	if err != nil {
		return "", err
	}
	summary, err := f.Summary(ctx)
	if err != nil {
		return "", err
	}
	medians := Truth{}
	for _, v := range summary.Variables {
		medians[v.Name] = float64(v.Median)
		if v.SD > 0 {
			decimals := max(1-int(math.Floor(math.Log10(float64(v.SD)))), 0)
			medians[v.Name], _ = strconv.ParseFloat(strconv.FormatFloat(float64(v.Median), 'f', decimals, 64), 64)
		}
	}
	values := s.typicalValues(medians)
	var lines []string
	for _, name := range values.Names() {
		line, err := data.Set{name: values[name]}.MarshalJSON()
		if err != nil {
			return "", err
		}
		lines = append(lines, "  "+strings.Replace(string(line[1:len(line)-1]), `":`, `": `, 1))
	}
	return "{\n" + strings.Join(lines, ",\n") + "\n}", nil
}
