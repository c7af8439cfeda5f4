// Package plots draws the figures of a fit. One registry of kinds serves the
// pages, the command line and reports, and one set of options, which reads
// from and writes to a URL's query, configures them all.
//
// A kind is one entry in a table and one function that fills a sheet with
// panels of marks (see internal/chart), the numbers behind them, and the facts
// that make its text alternative.
package plots

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
)

// The groups of kinds.
const (
	Mixing     = "mixing"
	Sampler    = "sampler"
	Estimates  = "estimates"
	Explore    = "explore"
	Checks     = "checks"
	Comparison = "comparison" // of several fits; see DrawComparison
)

// Kind is one kind of figure.
type Kind struct {
	Name    string
	Title   string
	Group   string
	Help    string   // how to read it
	Options []Option // what it reads, besides Appearance
	// ShowsData says that single observations can be read off the figure.
	ShowsData bool
	// Ranks says that it sorts variables, by default all those that the verdict checks.
	Ranks bool

	applies func(context.Context, *fitcore.Fit) bool // nil is always
	draw    func(*view) error
	compare func(*sheet, []*fitcore.Fit) error // instead of draw
}

// Option describes one key of the query, so that a form can offer it.
type Option struct {
	Key, Label string
	// Type is switch, number, choice, text, lines (of text), variables (names
	// and patterns), variable (one name), data (the name of a data variable),
	// or predictor, response, parameter or time (as far as a formula has them).
	Type    string
	Default string
	Choices []string
}

var (
	variablesOption = Option{Key: "variables", Label: "Variables", Type: "variables"}
	hideOption      = Option{Key: "hide", Label: "Hide chains", Type: "text"}
	fromOption      = Option{Key: "from", Label: "From iteration", Type: "number"}
	toOption        = Option{Key: "to", Label: "To iteration", Type: "number"}
	warmupOption    = Option{Key: "warmup", Label: "Show warm-up", Type: "switch"}
	levelOption     = Option{Key: "level", Label: "Interval level", Type: "number", Default: "0.95"}
	transformOption = Option{Key: "transform", Label: "Transform, as log:tau", Type: "text"}
	sharedOption    = Option{Key: "shared", Label: "One axis for all", Type: "switch"}
)

// drawOptions returns the options of a kind that shows the draws of chosen variables.
func drawOptions(more ...Option) []Option {
	return append([]Option{variablesOption, hideOption, transformOption}, more...)
}

// Appearance lists the options that every kind reads.
func Appearance() []Option {
	return []Option{
		{Key: "title", Label: "Title", Type: "text"},
		{Key: "xlabel", Label: "Horizontal label", Type: "text"},
		{Key: "ylabel", Label: "Vertical label", Type: "text"},
		{Key: "width", Label: "Width in pixels", Type: "number", Default: fmt.Sprint(chart.DefaultWidth)},
		{Key: "height", Label: "Height in pixels", Type: "number"},
		{Key: "theme", Label: "Theme", Type: "choice", Default: "light", Choices: []string{"light", "grey", "dark"}},
		{Key: "greek", Label: "Greek letters and subscripts", Type: "switch"},
		{Key: "label", Label: "Names, one per line, as beta[1]=Slope", Type: "lines"},
	}
}

// Kinds lists every kind, group by group.
func Kinds() []Kind {
	return slices.Concat(
		mixingKinds,
		efficiencyKinds,
		samplerKinds,
		estimateKinds,
		effectKinds,
		exploreKinds,
		predictiveKinds,
		workflowKinds,
		comparisonKinds,
	)
}

// ErrUnknownKind is wrapped by the error for a name that is not in Kinds.
var ErrUnknownKind = errors.New("there is no such kind of plot")

// Lookup returns the kind with the given name.
func Lookup(name string) (Kind, error) {
	kinds := Kinds()
	i := slices.IndexFunc(kinds, func(k Kind) bool { return k.Name == name })
	if i >= 0 {
		return kinds[i], nil
	}
	names := lists.Map(kinds, func(k Kind) string { return k.Name })
	return Kind{}, fmt.Errorf("%w: %.40q; the kinds are %s", ErrUnknownKind, name, strings.Join(names, ", "))
}

// Applies reports whether the fit has what this kind shows.
func (k Kind) Applies(ctx context.Context, fit *fitcore.Fit) bool {
	return k.applies == nil || k.applies(ctx, fit)
}

// Reads reports whether the kind has the option with the given key.
func (k Kind) Reads(key string) bool {
	return slices.ContainsFunc(k.Options, func(o Option) bool { return o.Key == key })
}

// Draw makes a figure of one fit.
func Draw(ctx context.Context, fit *fitcore.Fit, kind string, options Options) (*Figure, error) {
	return DrawComparison(ctx, []*fitcore.Fit{fit}, kind, options)
}

// DrawComparison makes a figure of several fits, for the kinds in the group
// Comparison. Every other kind takes exactly one fit.
func DrawComparison(ctx context.Context, fits []*fitcore.Fit, kind string, options Options) (*Figure, error) {
	k, err := Lookup(kind)
	if err != nil {
		return nil, err
	}
	if err := options.validate(); err != nil {
		return nil, err
	}
	s := newSheet(ctx, k, options)
	switch {
	case k.compare != nil && len(fits) > 1:
		err = k.compare(s, fits)
	case k.compare != nil:
		err = errors.New("it compares fits: name two or more")
	case len(fits) != 1:
		err = fmt.Errorf("it shows one fit, not %d", len(fits))
	default:
		err = s.drawFit(fits[0])
	}
	if err != nil {
		return nil, fmt.Errorf("%s plot: %w", kind, err)
	}
	return s.finish(), nil
}

// Stylesheet returns the CSS for pages that inline figures as SVG. It follows
// the page's color-scheme, and defines --chain-1 to --chain-8.
func Stylesheet() string { return chart.Stylesheet() }
