package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stan/derive"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stats/checks"
)

// RerunRequest returns the request that repeats the fit with a remedy's settings.
// It has no name, so that one is chosen.
func RerunRequest(ctx context.Context, f *fitcore.Fit, remedy fitcore.Rerun) (fitcore.Request, error) {
	if !f.CanRerun() {
		return fitcore.Request{}, fmt.Errorf("%q was made elsewhere: run it again there", f.Name)
	}
	r, err := f.Request(ctx)
	s := &r.Settings
	s.AdaptDelta, s.MaxDepth = cmp.Or(remedy.AdaptDelta, s.AdaptDelta), cmp.Or(remedy.MaxDepth, s.MaxDepth)
	s.Warmup, s.Draws = cmp.Or(remedy.Warmup, s.Warmup), cmp.Or(remedy.Draws, s.Draws)
	s.Plain = s.Plain && !remedy.Recentre
	r.RerunOf = f.Ref()
	return r, err
}

// RequestWithoutData is [fitcore.Fit.Request] without the content of the data, which may be
// large, and with the known values of [TruthFile].
func RequestWithoutData(ctx context.Context, f *fitcore.Fit) (r fitcore.Request, err error) {
	err = contents.Of(f).ReadRequest(ctx, &r, &r.Program.Content, nil, &r.Init.Content, nil)
	if err == nil {
		r.Truth, err = TruthFile(ctx, f)
	}
	return r, err
}

// Describe suggests a name and a title for a program that has no file name, from
// its likelihood or else its last density: y-normal, and y ~ normal(mu, sigma).
// Both are empty if it has neither.
func Describe(r *fitcore.Request) (name, title string) {
	const longest = 80
	program, err := sourceOf(*r).Analyze()
	if err != nil || len(program.Flow.Terms) == 0 {
		return "", ""
	}
	terms := program.Flow.Terms
	term := terms[len(terms)-1]
	if i := slices.IndexFunc(terms, func(t flow.Term) bool { return t.Likelihood }); i >= 0 {
		term = terms[i]
	}
	words := program.Parameters()
	if v := term.Variable(); v != nil {
		words = []string{v.Name, term.Family()}
	}
	title = strings.TrimSuffix(strings.Join(strings.Fields(term.Stmt.Pos().Text()), " "), ";")
	if letters := []rune(title); len(letters) > longest {
		title = string(letters[:longest-1]) + "…"
	}
	return strings.Join(words[:min(len(words), 3)], "-"), title
}

// AddCheckQuantities gives the request's program the generated quantities that the
// checks need, where it lacks them: replicates such as y_rep, and [LogLik]. It
// derives them from the likelihood. The error says which it could not, and why.
func AddCheckQuantities(r *fitcore.Request) error {
	program, err := sourceOf(*r).Analyze()
	if err != nil {
		return err
	}
	generated := slices.Concat(program.Declared(syntax.TransformedParameters), program.Declared(syntax.GeneratedQuantities))
	var logLikErr, replicatesErr error
	if !slices.Contains(generated, LogLik) {
		logLikErr = addGenerated(r, LogLik, derive.LogLikelihood, LogLik)
	}
	if pairsAmong(generated, program.Declared(syntax.Data)) == nil {
		replicatesErr = addGenerated(r, "replicates of the data", derive.Replicates, predictiveSuffixes[0])
	}
	return errors.Join(replicatesErr, logLikErr)
}

// addGenerated changes the program only if the result compiles: a family may have no _rng, or a name be taken.
func addGenerated(r *fitcore.Request, what string, write func(*flow.Model, string) ([]string, error), name string) error {
	program, err := sourceOf(*r).Analyze()
	if err != nil {
		return err
	}
	var file *source.File
	lines, err := write(program.Flow, name)
	if err == nil {
		file, err = derive.WithGenerated(program.File, program.Flow, lines)
	}
	if err == nil {
		_, err = checks.Compile(file, sourceOf(*r).Include(), r.Settings.Seed)
	}
	if err != nil {
		return fmt.Errorf("%s could not be written for you:\n%w", what, err)
	}
	r.Program.Content = []byte(file.Text)
	return nil
}
