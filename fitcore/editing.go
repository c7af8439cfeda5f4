package fitcore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/derive"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stats/checks"
)

// RequestWithoutData is [Fit.Request] without the content of the data, which may be
// large, and with the known values of [Fit.TruthFile].
func (f *Fit) RequestWithoutData(ctx context.Context) (r Request, err error) {
	if f.ws == nil {
		r, err = f.request(ctx)
		r.Data.Content = nil
		return r, err
	}
	if r, err = f.ws.loadRequest(ctx, f.ID, dataEntry); err != nil {
		return r, err
	}
	r.Truth, err = f.TruthFile(ctx)
	return r, err
}

func (r *Request) analyze() (*checks.Program, error) {
	file, err := source.Decode(r.programName(), r.Program.Content)
	if err != nil {
		return nil, err
	}
	return checks.Compile(file, r.include(), r.Settings.Seed)
}

// Describe suggests a name and a title for a program that has no file name, from
// its likelihood or else its last density: y-normal, and y ~ normal(mu, sigma).
// Both are empty if it has neither.
func (r *Request) Describe() (name, title string) {
	const longest = 80
	program, err := r.analyze()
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
func (r *Request) AddCheckQuantities() error {
	program, err := r.analyze()
	if err != nil {
		return err
	}
	generated := slices.Concat(program.Declared(syntax.TransformedParameters), program.Declared(syntax.GeneratedQuantities))
	var logLikErr, replicatesErr error
	if !slices.Contains(generated, LogLik) {
		logLikErr = r.addGenerated(LogLik, derive.LogLikelihood, LogLik)
	}
	if pairsAmong(generated, program.Declared(syntax.Data)) == nil {
		replicatesErr = r.addGenerated("replicates of the data", derive.Replicates, predictiveSuffixes[0])
	}
	return errors.Join(replicatesErr, logLikErr)
}

// addGenerated changes the program only if the result compiles: a family may have no _rng, or a name be taken.
func (r *Request) addGenerated(what string, write func(*flow.Model, string) ([]string, error), name string) error {
	program, err := r.analyze()
	if err != nil {
		return err
	}
	var file *source.File
	lines, err := write(program.Flow, name)
	if err == nil {
		file, err = derive.WithGenerated(program.File, program.Flow, lines)
	}
	if err == nil {
		_, err = checks.Compile(file, r.include(), r.Settings.Seed)
	}
	if err != nil {
		return fmt.Errorf("%s could not be written for you:\n%w", what, err)
	}
	r.Program.Content = []byte(file.Text)
	return nil
}
