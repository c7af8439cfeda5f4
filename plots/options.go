package plots

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/engine/special"
)

// Limits on a figure's size, in pixels, and on the length of a user's text.
const (
	minWidth, minHeight, maxSize = 280, 120, 4000
	maxText                      = 300
)

// Options chooses what a figure shows and how it looks. The zero value gives
// a good figure of every kind. Each field's comment starts with its query key.
type Options struct {
	Variables  []string          // variables: names and patterns
	Page       int               // page: from 1, when the variables do not fit one figure
	Hidden     []int             // hide: chains, from 1
	Warmup     bool              // warmup: include the warm-up
	From, To   *int              // from, to: iterations; those of the warm-up count up to 0
	Level      float64           // level: of intervals; 0 is 0.95
	Transforms map[string]string // transform=log:tau, by whole or base name
	Brushes    []Brush           // brush: the draws inside all of these are marked
	Color      string            // color: the variable that colours a scatter
	Prior      bool              // prior: overlay it, or in a check predict from it
	SharedAxis bool              // shared: keep variables of all sizes on one axis

	Observed, Predicted string // observed, predicted: the data and its predictive draws
	Group               string // group: the data variable that splits a check into panels
	X                   string // x: the data variable along the horizontal axis
	Stat                string // stat: a test statistic or a sampler column

	Set          []string // set=age=50: columns that a formula's effects hold at a value
	Parameter    string   // parameter: what effects show in place of the expected response
	Survival     string   // survival: the time that effects show the chance of outliving
	Typical      bool     // typical: hold the others at usual values, and do not average over them
	Exponentiate bool     // exponentiate: a forest plot's response is the logarithm of a ratio
	Ahead        int      // ahead: the steps of a forecast beyond the data

	Width, Height  int               // width, height: pixels, 96 to the inch
	Title          string            // title: "-" leaves it out
	XLabel, YLabel string            // xlabel, ylabel
	Labels         map[string]string // label=beta[1]=Slope, by whole or base name
	Greek          bool              // greek: write beta[1] as β₁
	Theme          string            // theme: light, dark or grey
}

// Brush selects the draws at which a quantity lies between Low and High. By is
// the token that a panel carries for its axis: "iteration:", or a variable's
// name after its transformation, if any, and a colon.
type Brush struct {
	Low, High float64
	By        string
}

var themes = map[string]chart.Theme{"": chart.Light, "light": chart.Light, "dark": chart.Dark, "grey": chart.Grey}

func (o *Options) texts() map[string]*string {
	return map[string]*string{
		"color": &o.Color, "observed": &o.Observed, "predicted": &o.Predicted, "group": &o.Group, "x": &o.X,
		"stat": &o.Stat, "title": &o.Title, "xlabel": &o.XLabel, "ylabel": &o.YLabel, "theme": &o.Theme,
		"parameter": &o.Parameter, "survival": &o.Survival,
	}
}

func (o *Options) counts() map[string]*int {
	return map[string]*int{"page": &o.Page, "width": &o.Width, "height": &o.Height, "ahead": &o.Ahead}
}

func (o *Options) switches() map[string]*bool {
	return map[string]*bool{"warmup": &o.Warmup, "greek": &o.Greek, "shared": &o.SharedAxis, "prior": &o.Prior, "typical": &o.Typical, "exponentiate": &o.Exponentiate}
}

// ParseOptions reads options from a URL's query. It ignores empty values and
// keys that are not its own, so a page can pass its whole query. With an error
// it still returns the options that it could read.
func ParseOptions(query url.Values) (Options, error) {
	var o Options
	var faults []error
	for _, key := range slices.Sorted(maps.Keys(query)) {
		for _, value := range query[key] {
			if value == "" {
				continue
			}
			if err := o.set(key, value); err != nil {
				faults = append(faults, fmt.Errorf("plot option %s=%.40q: %w", key, value, err))
			}
		}
	}
	return o, cmp.Or(append(faults, o.validate())...)
}

func (o *Options) set(key, value string) (err error) {
	if text, ok := o.texts()[key]; ok {
		*text = value
	}
	if count, ok := o.counts()[key]; ok {
		*count, err = parseWhole(value)
	}
	if flag, ok := o.switches()[key]; ok {
		*flag, err = strconv.ParseBool(strings.Replace(value, "on", "1", 1))
		if err != nil {
			return errors.New("write 1 or 0")
		}
	}
	switch key {
	case "variables":
		o.Variables = append(o.Variables, value)
	case "set":
		o.Set = append(o.Set, value)
	case "level":
		o.Level, err = parseNumber(value)
	case "from":
		o.From = new(int)
		*o.From, err = parseWhole(value)
	case "to":
		o.To = new(int)
		*o.To, err = parseWhole(value)
	case "hide":
		return o.hide(value)
	case "brush":
		return o.brush(value)
	case "transform":
		function, name, ok := strings.Cut(value, ":")
		if !ok {
			return errors.New("write a function and a variable, as in log:tau")
		}
		o.Transforms = with(o.Transforms, strings.TrimSpace(name), strings.TrimSpace(function))
	case "label":
		return o.relabel(value)
	}
	return err
}

func with(m map[string]string, key, value string) map[string]string {
	if m == nil {
		m = map[string]string{}
	}
	m[key] = value
	return m
}

func parseNumber(text string) (float64, error) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !special.IsFinite(v) {
		return 0, errors.New("write a number")
	}
	return v, nil
}

// parseWhole rounds, because a zoom dragged with the mouse ends anywhere.
func parseWhole(text string) (int, error) {
	v, err := parseNumber(text)
	return int(math.Round(min(max(v, math.MinInt32), math.MaxInt32))), err
}

func (o *Options) hide(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		chain, err := strconv.Atoi(strings.TrimSpace(item))
		if err != nil || chain < 1 {
			return errors.New("write chain numbers from 1, as in 2,3")
		}
		o.Hidden = append(o.Hidden, chain)
	}
	return nil
}

func (o *Options) brush(value string) error {
	parts := strings.SplitN(value, ":", 3)
	if len(parts) == 3 && strings.Contains(parts[2], ":") {
		a, errA := parseNumber(parts[0])
		b, errB := parseNumber(parts[1])
		if errA == nil && errB == nil {
			o.Brushes = append(o.Brushes, Brush{Low: min(a, b), High: max(a, b), By: parts[2]})
			return nil
		}
	}
	return errors.New("write LOW:HIGH:TRANSFORM:VARIABLE, as in 0:1::tau or -3:0:log:tau")
}

// relabel reads lines of NAME=LABEL. A name may itself start with "=".
func (o *Options) relabel(lines string) error {
	for line := range strings.Lines(lines) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		at := strings.Index(line[1:], "=") + 1
		if at == 0 {
			return errors.New("write a variable and its label, as in beta[1]=Slope")
		}
		o.Labels = with(o.Labels, strings.TrimSpace(line[:at]), strings.TrimSpace(line[at+1:]))
	}
	return nil
}

func (o *Options) validate() error {
	_, knownTheme := themes[o.Theme]
	switch {
	case !(o.Level >= 0 && o.Level < 1):
		return fmt.Errorf("a level of %g is not between 0 and 1: write 0.9 for 90%%", o.Level)
	case o.Width != 0 && (o.Width < minWidth || o.Width > maxSize):
		return fmt.Errorf("a figure's width is from %d to %d pixels, not %d", minWidth, maxSize, o.Width)
	case o.Height != 0 && (o.Height < minHeight || o.Height > maxSize):
		return fmt.Errorf("a figure's height is from %d to %d pixels, not %d", minHeight, maxSize, o.Height)
	case o.Ahead < 0 || o.Ahead > mostAhead:
		return fmt.Errorf("a forecast goes from 1 to %d steps ahead, not %d", mostAhead, o.Ahead)
	case o.Page < 0:
		return fmt.Errorf("there is no page %d: pages count from 1", o.Page)
	case o.From != nil && o.To != nil && *o.From > *o.To:
		return fmt.Errorf("the iterations run from %d to %d: put the smaller first", *o.From, *o.To)
	case !knownTheme:
		return fmt.Errorf("there is no theme %.40q: use light, dark or grey", o.Theme)
	}
	for _, text := range append(slices.Collect(maps.Values(o.Labels)), o.Title, o.XLabel, o.YLabel) {
		if utf8.RuneCountInString(text) > maxText {
			return fmt.Errorf("the label %.40q… is longer than %d characters: shorten it", text, maxText)
		}
	}
	for _, function := range o.Transforms {
		if _, err := transformNamed(function); err != nil {
			return err
		}
	}
	return nil
}

// Query returns the options as ParseOptions reads them, without the defaults.
func (o Options) Query() url.Values {
	query := url.Values{}
	for key, text := range o.texts() {
		if *text != "" {
			query.Set(key, *text)
		}
	}
	for key, count := range o.counts() {
		if *count != 0 {
			query.Set(key, strconv.Itoa(*count))
		}
	}
	for key, flag := range o.switches() {
		if *flag {
			query.Set(key, "1")
		}
	}
	for key, iteration := range map[string]*int{"from": o.From, "to": o.To} {
		if iteration != nil {
			query.Set(key, strconv.Itoa(*iteration))
		}
	}
	if o.Level != 0 {
		query.Set("level", fmt.Sprint(o.Level))
	}
	for _, pattern := range o.Variables {
		query.Add("variables", pattern)
	}
	for _, setting := range o.Set {
		query.Add("set", setting)
	}
	for _, chain := range o.Hidden {
		query.Add("hide", strconv.Itoa(chain))
	}
	for _, b := range o.Brushes {
		query.Add("brush", fmt.Sprintf("%g:%g:%s", b.Low, b.High, b.By))
	}
	for _, name := range slices.Sorted(maps.Keys(o.Transforms)) {
		query.Add("transform", o.Transforms[name]+":"+name)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Labels)) {
		query.Add("label", name+"="+o.Labels[name])
	}
	return query
}

func (o *Options) level() float64 { return cmp.Or(o.Level, 0.95) }
