package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
)

// ErrUnknownTable is wrapped by the error for a name that is not in TableKinds.
var ErrUnknownTable = errors.New("there is no such table")

// TableKinds lists the names that Tabulate knows.
func TableKinds() []string {
	return []string{"summary", "recovery", "loo", "compare", "coefficients", "estimate"}
}

// Tabulate makes a table of one fit or, for "compare" and "coefficients", of several. From the
// query it reads a plot's variables, hide, title, label, greek and level, for the
// coefficients also exponentiate, and for the summary all, lp, digits, sort, order and columns, a list of the keys of [present.Statistics].
func Tabulate(ctx context.Context, fits []*fitcore.Fit, kind string, query url.Values) (r present.Result, err error) {
	options, err := plots.ParseOptions(query)
	if err != nil {
		return r, err
	}
	switch {
	case !slices.Contains(TableKinds(), kind):
		err = fmt.Errorf("%w: %.40q; the tables are %s", ErrUnknownTable, kind, strings.Join(TableKinds(), ", "))
	case kind == "compare":
		r, err = comparisonTable(ctx, fits)
	case kind == "coefficients":
		var coefficients *workflow.Coefficients
		coefficients, err = Coefficients(ctx, fits, query)
		if err == nil {
			r = present.Coefficients(coefficients)
		}
	case len(fits) != 1:
		err = fmt.Errorf("the %s table shows one fit, not %d", kind, len(fits))
	case kind == "summary":
		r, err = summaryTable(ctx, fits[0], &options, query)
	case kind == "estimate":
		r, err = estimateTable(ctx, fits[0], options.Variables, options.Labels)
	case kind == "recovery":
		r, err = recoveryTable(ctx, fits[0])
	default:
		r, err = looTable(ctx, fits[0])
	}
	r.Title = cmp.Or(options.Title, r.Title)
	if kind != "compare" {
		r.Table = Relabel(r.Table, &options)
	}
	return r, err
}

// Relabel gives a table's variables the names that the options ask for.
func Relabel(t present.Table, options *plots.Options) present.Table {
	return t.Named(func(c *present.Cell) {
		// A row that has a readable label keeps it, unless the user gave another for that or for its name.
		if _, given := options.Labels[c.Name]; given || c.Text == c.Name {
			c.Text = options.Label(c.Name)
		} else {
			c.Text = cmp.Or(options.Labels[c.Text], c.Text)
		}
	})
}

// estimateTable shows the saved estimate that is named, or else the last. Its definition follows it into its files.
func estimateTable(ctx context.Context, fit *fitcore.Fit, names []string, labels present.Names) (present.Result, error) {
	name := strings.Join(names, ",")
	for _, q := range workflow.Questions(fit) {
		if q.Estimate != nil && len(names) == 0 {
			name = q.Name
		}
	}
	if name == "" {
		return present.Result{}, fmt.Errorf("%q has no saved estimate: save one first (`mixwell estimate --save`)", fit.Name)
	}
	estimates, err := workflow.SavedEstimate(ctx, fit, name)
	if err != nil {
		return present.Result{}, err
	}
	r := present.Estimates(labels.Estimates(estimates))
	r.Headline, r.Notes = "", append([]string{r.Headline}, r.Notes...)
	return r, nil
}

func recoveryTable(ctx context.Context, fit *fitcore.Fit) (present.Result, error) {
	recovery, err := workflow.RecoveryFromPrior(ctx, fit, nil)
	if err != nil {
		return present.Result{}, err
	}
	return present.Recovery(recovery), nil
}

func looTable(ctx context.Context, fit *fitcore.Fit) (present.Result, error) {
	loo, err := workflow.LooOf(ctx, fit)
	if err != nil {
		return present.Result{}, err
	}
	return present.Loo(ctx, fit, loo)
}

func comparisonTable(ctx context.Context, fits []*fitcore.Fit) (present.Result, error) {
	comparison, err := workflow.Compare(ctx, fits...)
	if err != nil {
		return present.Result{}, err
	}
	return present.Comparison(comparison), nil
}

// Coefficients gives the estimates of fits side by side, with a query's variables, level and exponentiate.
func Coefficients(ctx context.Context, fits []*fitcore.Fit, query url.Values) (*workflow.Coefficients, error) {
	level, err := levelOf(query)
	if err != nil {
		return nil, err
	}
	exponentiate, _ := strconv.ParseBool(query.Get("exponentiate")) // anything else is no
	return workflow.CoefficientsOf(ctx, fits, workflow.CoefficientOptions{Level: level, Exponentiate: exponentiate, Variables: query["variables"]})
}
