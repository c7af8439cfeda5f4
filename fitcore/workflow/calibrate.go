package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/parts"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Limits on a calibration.
const (
	DefaultSimulations             = 200
	MinSimulations, MaxSimulations = 20, 100_000
	mostCalibrated                 = 60 // variables, unless the user chooses
)

const calibrationEntry = "calibration"

// CalibrationOptions steer simulation-based calibration.
type CalibrationOptions struct {
	Simulations int // 0 is DefaultSimulations
	Seed        uint64
	// Variables holds patterns; by default the parameters are ranked.
	Variables []string
	// Generator, if given, is another Stan program that takes the same data and
	// makes the truth and the observations. A program agrees with itself on its
	// priors, so it takes another to find a mistyped one.
	Generator fitcore.File
}

// Calibration tells whether fits to data from the prior recover their truth as
// often as they claim to.
type Calibration struct {
	Verdict  fitcore.Verdict `json:"verdict"`
	Headline string          `json:"headline"`
	Notes    []string        `json:"notes,omitempty"`
	// Simulations counts those that were fitted, and Draws the draws among which
	// each truth is ranked.
	Simulations int                  `json:"simulations"`
	Draws       int                  `json:"draws"`
	Seed        uint64               `json:"seed"`
	Variables   []CalibratedVariable `json:"variables"`
	// Generator is the program that made the truth and the data, or empty if the
	// model itself did. It is nil in a calibration that did not record it.
	Generator *string `json:"generator,omitempty"`
}

// Method says how the calibration was run.
func (c *Calibration) Method() string {
	from := ""
	switch {
	case c.Generator == nil:
	case *c.Generator == "":
		from = " from the model's own prior"
	default:
		from = " from a separate generator"
	}
	return fmt.Sprintf("%d simulations%s, with seed %d, each ranked among %d draws.", c.Simulations, from, c.Seed, c.Draws)
}

// CalibratedVariable holds the rank of one variable's truth in each simulation.
type CalibratedVariable struct {
	Name string `json:"name"`
	// Fault is empty if the ranks are uniform, and otherwise says how they are not.
	Fault string `json:"fault"`
	Ranks []int  `json:"ranks"`
}

type calibrationInput struct {
	Request fitcore.Request
	Options CalibrationOptions
}

type calibrationPart struct {
	Trial   checks.Trial
	Failure string
}

var calibrationTask = parts.Define("calibration", prepareTrials)

func prepareTrials(ctx context.Context, in calibrationInput) (func(context.Context, int) (calibrationPart, error), error) {
	calibrator, _, err := newCalibrator(ctx, in)
	return func(ctx context.Context, n int) (part calibrationPart, _ error) {
		trial, err := calibrator.Run(ctx, checks.Stream(in.Options.Seed, n))
		part.Trial = trial
		if err != nil {
			part.Failure = err.Error()
		}
		return part, ctx.Err()
	}, err
}

// Calibrate simulates from the prior of a request's model, fits, and ranks the
// truth among the draws, many times over. progress may be nil.
func Calibrate(ctx context.Context, r fitcore.Request, options CalibrationOptions, progress func(done, total int)) (*Calibration, error) {
	options.Simulations = cmp.Or(options.Simulations, DefaultSimulations)
	if options.Simulations < MinSimulations || options.Simulations > MaxSimulations {
		return nil, fmt.Errorf("simulations is %d, but must be from %d to %d", options.Simulations, MinSimulations, MaxSimulations)
	}
	if err := r.Complete(); err != nil {
		return nil, err
	}
	in := calibrationInput{r, options}
	calibrator, names, err := newCalibrator(ctx, in)
	if err != nil {
		return nil, err
	}
	parts, err := calibrationTask.Run(ctx, in, options.Simulations, progress)
	if err != nil {
		return nil, err
	}
	c, err := judgeCalibration(names, parts, options.Seed)
	if err != nil {
		return nil, err
	}
	c.Generator = new(string(options.Generator.Content))
	if calibrator.Misstated != nil {
		c.blameJacobians(calibrator.Misstated)
	}
	return c, nil
}

// blameJacobians fails a calibration whatever its ranks, which many observations keep uniform.
func (c *Calibration) blameJacobians(statements []source.Span) {
	quoted := lists.Map(statements, func(s source.Span) string { return "`" + strings.Join(strings.Fields(s.Text()), " ") + "`" })
	c.Notes = append(c.Notes, "A density of a function of a parameter needs the log of that function's absolute derivative added to target. "+
		"Add it, or put the distribution on the parameter itself.")
	if c.Verdict != fitcore.VerdictFailed {
		c.Notes = append(c.Notes, "The ranks look uniform all the same: these data outweigh the prior, or there are too few simulations to show it.")
	}
	c.Verdict = fitcore.VerdictFailed
	c.Headline = "Not calibrated: a Jacobian is missing or wrong, so the prior is not the one stated in " + strings.Join(quoted, " and ")
}

// CalibrateFit is [Calibrate] for the fit's model. The result is kept with the fit.
func CalibrateFit(ctx context.Context, f *fitcore.Fit, options CalibrationOptions, progress func(done, total int)) (*Calibration, error) {
	r, err := ModelOf(ctx, f)
	if err != nil {
		return nil, err
	}
	result, err := Calibrate(contents.Of(f).Keeper.Lend(ctx), r, options, progress)
	if err != nil {
		return nil, err
	}
	return result, contents.Of(f).Attach(ctx, calibrationEntry, result)
}

// LastCalibration returns the result of the last [CalibrateFit], or nil.
func LastCalibration(ctx context.Context, f *fitcore.Fit) (*Calibration, error) {
	c, err := kept[Calibration](ctx, f, calibrationEntry)
	if c != nil && (len(c.Variables) == 0 || c.Simulations < 1 || slices.ContainsFunc(c.Variables, func(v CalibratedVariable) bool { return len(v.Ranks) != c.Simulations })) {
		return nil, fmt.Errorf("the calibration kept with %q is damaged: run it again", f.Name)
	}
	return c, err
}

func newCalibrator(ctx context.Context, in calibrationInput) (*checks.Calibrator, []string, error) {
	s, err := newSubject(ctx, in.Request)
	if err != nil {
		return nil, nil, err
	}
	return s.calibrator(ctx, in.Options)
}

// calibrated returns the variables to rank: those chosen, or else the parameters,
// of which long arrays give only their first elements.
func calibrated(all []fitcore.Variable, patterns []string) ([]fitcore.Variable, error) {
	variables, err := draws.NewIndex(all).Select(patterns...)
	if err != nil || len(variables) > 0 {
		return variables, err
	}
	variables = lists.Filter(all, func(v fitcore.Variable) bool { return v.Block == fitcore.Parameter || v.Block == fitcore.Group })
	for each := mostCalibrated; len(variables) > mostCalibrated && each > 0; each /= 2 {
		seen := map[string]int{}
		variables = slices.DeleteFunc(variables, func(v fitcore.Variable) bool {
			seen[v.Base]++
			return seen[v.Base] > each
		})
	}
	return variables, nil
}

func judgeCalibration(names []string, parts []calibrationPart, seed uint64) (*Calibration, error) {
	c := &Calibration{Verdict: fitcore.VerdictOK, Draws: checks.RankedDraws, Seed: seed, Variables: make([]CalibratedVariable, len(names))}
	failure, diverged, unmixed := "", 0, 0
	for _, part := range parts {
		failure = cmp.Or(failure, part.Failure)
		if part.Failure != "" {
			continue
		}
		c.Simulations++
		for i, rank := range part.Trial.Ranks {
			c.Variables[i].Ranks = append(c.Variables[i].Ranks, rank)
		}
		if part.Trial.Diverged {
			diverged++
		}
		if part.Trial.Unmixed {
			unmixed++
		}
	}
	failed := len(parts) - c.Simulations
	if 2*failed > len(parts) {
		return nil, fmt.Errorf("%d of %d simulations could not be made or fitted. The first: %s\nNarrower priors may help", failed, len(parts), failure)
	}
	for _, trouble := range []struct {
		count int
		what  string
	}{
		{failed, "could not be made or fitted, and are left out. The first: " + failure},
		{unmixed, "mixed too slowly to give independent draws, which can make a right model fail."},
		{diverged, "had divergences."},
	} {
		if trouble.count > 0 {
			c.Notes = append(c.Notes, fmt.Sprintf("%d of %d simulations %s", trouble.count, len(parts), trouble.what))
		}
		if 10*trouble.count > len(parts) {
			c.Verdict = fitcore.VerdictWarning
		}
	}

	var faulty []string
	band := checks.RankBand(c.Simulations, len(names))
	for i, name := range names {
		v := &c.Variables[i]
		v.Name = name
		if curve := checks.RankCurve(v.Ranks, band); curve.Short || curve.Over {
			v.Fault, faulty = checks.ReadRanks(v.Ranks), append(faulty, name)
		}
	}
	c.Headline = fmt.Sprintf("Calibrated: in %d simulations the ranks of the truth are uniform for every variable.", c.Simulations)
	if c.Verdict == fitcore.VerdictWarning {
		c.Headline = fmt.Sprintf("The ranks are uniform in %d simulations, but many fits had trouble.", c.Simulations)
	}
	if faulty != nil {
		c.Verdict = fitcore.VerdictFailed
		c.Headline = fmt.Sprintf("Not calibrated: the ranks of the truth are not uniform for %s. The fits do not match the process that made the data.", table.Quote(faulty))
	}
	return c, nil
}
