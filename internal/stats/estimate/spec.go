// Package estimate computes the expected response of a formula fit over some rows,
// with some columns set, averaged and compared, for every draw. This is standardisation,
// or g-computation: see Hernán and Robins (2020), "Causal Inference: What If", chapter 13.
//
// Rows are evaluated one at a time and added to running sums, so memory goes with the
// rows plus the draws of the answer, never with rows times draws.
package estimate

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/model/table"
)

// Scale is how two averages are compared.
type Scale string

// The scales. The empty one is a difference.
const (
	Difference Scale = "difference"
	Ratio      Scale = "ratio"
	OddsRatio  Scale = "odds-ratio"
)

// IsRatio reports whether 1 means no difference.
func (s Scale) IsRatio() bool { return s == Ratio || s == OddsRatio }

// Null is the value of a comparison that means no difference.
func (s Scale) Null() float64 {
	if s.IsRatio() {
		return 1
	}
	return 0
}

// Groups says which group effects rows have.
type Groups string

// The choices of group effects. The empty one is as fitted for each term whose columns the rows have, and none for the rest.
const (
	Fitted Groups = "fitted"
	None   Groups = "none"
	New    Groups = "new"
)

// Equal is the Weights that counts each row once, whatever weights the formula has.
const Equal = "equal"

// Spec says what to estimate. The zero value is the expected response averaged over the fitted rows.
type Spec struct {
	// Contrast is a column that is set to each of Values in every row; by default to each of its
	// levels. The later values are compared with the first, or with Pairs each with each.
	Contrast string   `json:"contrast,omitempty"`
	Values   []string `json:"values,omitempty"`
	Pairs    bool     `json:"pairs,omitempty"`
	Scale    Scale    `json:"scale,omitempty"`
	// Slope is a column along which to take the derivative.
	Slope string `json:"slope,omitempty"`
	// By splits the rows by columns. Between splits them by one more, and compares its groups.
	By      []string `json:"by,omitempty"`
	Between string   `json:"between,omitempty"`
	// Set holds COLUMN=VALUE. A column with several values gives an answer for each.
	Set []string `json:"set,omitempty"`

	// Newdata is the file of a table whose rows replace the fitted ones. File is its name, and Sheet a sheet of a workbook.
	Newdata []byte `json:"-"`
	File    string `json:"file,omitempty"`
	Sheet   string `json:"sheet,omitempty"`
	// Weights is a column, or [Equal]. By default fitted rows have the formula's weights.
	Weights string `json:"weights,omitempty"`
	Groups  Groups `json:"groups,omitempty"`

	// In place of the expected response: the chance of outliving each of some times, the time that half
	// outlive, the mean time lived up to a limit, or a parameter of the family, such as sigma.
	Survival       []float64 `json:"survival,omitempty"`
	MedianSurvival bool      `json:"median_survival,omitempty"`
	RestrictedMean float64   `json:"restricted_mean,omitempty"`
	Parameter      string    `json:"parameter,omitempty"`
	// Response chooses among those of a model with several.
	Response string `json:"response,omitempty"`

	// Level is that of the intervals; 0 is 0.95. Above is the value to exceed, by default that of
	// no difference, and Rope the two ends of a range of practical equivalence.
	Level float64   `json:"level,omitempty"`
	Above *float64  `json:"above,omitempty"`
	Rope  []float64 `json:"rope,omitempty"`
}

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

// Check refuses choices that cannot go together, whatever the fit.
func (s *Spec) Check() error {
	compares := s.Contrast != "" || s.Between != ""
	notTime := func(t float64) bool { return !(t >= 0) || math.IsInf(t, 0) }
	switch {
	case !slices.Contains([]Scale{"", Difference, Ratio, OddsRatio}, s.Scale):
		return fmt.Errorf("there is no scale %.40q: use difference, ratio or odds-ratio", s.Scale)
	case !slices.Contains([]Groups{"", Fitted, None, New}, s.Groups):
		return fmt.Errorf("group effects are fitted, none or new, not %.40q", s.Groups)
	case s.Contrast != "" && s.Slope != "":
		return errors.New("an estimate is a contrast or a slope, not both")
	case len(s.Values) > 0 && s.Contrast == "":
		return errors.New("values belong to a contrast: name its column (--contrast)")
	case len(s.Values) == 1:
		return errors.New("a contrast needs two values or more, the reference first, as in 110,140")
	case (s.Scale.IsRatio() || s.Pairs) && !compares:
		return errors.New("nothing is compared: name a column to contrast, or one to compare between (--contrast or --between)")
	case s.Slope != "" && (s.Scale.IsRatio() || s.MedianSurvival):
		return errors.New("a slope is a difference per unit in an average; for a ratio or a median, contrast two values")
	case count(len(s.Survival) > 0, s.MedianSurvival, s.RestrictedMean != 0, s.Parameter != "") > 1:
		return errors.New("choose one of survival at given times, its median, its restricted mean, and a parameter")
	case slices.ContainsFunc(s.Survival, notTime) || notTime(s.RestrictedMean):
		return errors.New("a survival time is a number of 0 or more")
	case !(s.Level >= 0 && s.Level < 1):
		return fmt.Errorf("the level is %g, but must lie between 0 and 1, such as 0.95", s.Level)
	case s.Above != nil && !(math.Abs(*s.Above) < math.Inf(1)):
		return errors.New("the value to exceed must be a finite number")
	case len(s.Rope) > 0 && !(len(s.Rope) == 2 && s.Rope[0] < s.Rope[1] && s.Rope[1]-s.Rope[0] < math.Inf(1)):
		return errors.New("a range of practical equivalence has a lower and an upper end, as in -0.05,0.05")
	}
	return nil
}

// Parse reads a spec, but for its new rows, from a URL's query, whose keys are the command's flags. It ignores
// empty values and other keys. A list is a repeated key, or has commas between its items, as [List] reads them.
func Parse(query url.Values) (s Spec, err error) {
	query = maps.Clone(query)
	for key, values := range query {
		query[key] = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return strings.TrimSpace(value) == "" })
	}
	numbers := func(key string, most int) (all []float64) {
		for _, text := range List(query[key]...) {
			x, problem := strconv.ParseFloat(strings.ReplaceAll(text, "−", "-"), 64)
			if problem != nil || len(all) == most {
				err = fmt.Errorf("%s is %.40q: write a number, with a point for decimals", key, query.Get(key))
			}
			all = append(all, x)
		}
		return all
	}
	on := func(key string) bool { return slices.Contains([]string{"1", "true", "on"}, query.Get(key)) }
	s = Spec{
		Contrast: query.Get("contrast"), Values: List(query["values"]...), Pairs: on("pairs"), Scale: Scale(query.Get("scale")),
		Slope: query.Get("slope"), By: List(query["by"]...), Between: query.Get("between"), Set: query["set"], Sheet: query.Get("sheet"),
		Weights: query.Get("weights"), Groups: Groups(query.Get("groups")), Survival: numbers("survival", -1), MedianSurvival: on("median-survival"),
		Parameter: query.Get("parameter"), Response: query.Get("response"), Rope: numbers("rope", -1),
	}
	for _, x := range numbers("restricted-mean", 1) {
		s.RestrictedMean = x
	}
	for _, x := range numbers("level", 1) {
		s.Level = x
	}
	for _, x := range numbers("above", 1) {
		s.Above = &x
	}
	return s, err
}

// List splits texts at their commas. A comma within an item has a backslash before it.
func List(texts ...string) (items []string) {
	for _, text := range texts {
		for item := range strings.SplitSeq(strings.ReplaceAll(text, `\,`, "\x00"), ",") {
			items = append(items, strings.ReplaceAll(strings.TrimSpace(item), "\x00", ","))
		}
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// Query is the inverse of [Parse].
func (s *Spec) Query() url.Values {
	list := func(items ...string) string {
		items = slices.Clone(items)
		for i := range items {
			items[i] = strings.ReplaceAll(items[i], ",", `\,`)
		}
		return strings.Join(items, ",")
	}
	numbers := func(given bool, values ...float64) string {
		var items []string
		for i := 0; given && i < len(values); i++ {
			items = append(items, table.FormatNumber(values[i]))
		}
		return list(items...)
	}
	on := map[bool]string{true: "1"}
	query := url.Values{
		"contrast": {s.Contrast}, "values": {list(s.Values...)}, "pairs": {on[s.Pairs]}, "scale": {string(s.Scale)}, "slope": {s.Slope},
		"between": {s.Between}, "set": s.Set, "sheet": {s.Sheet}, "weights": {s.Weights}, "groups": {string(s.Groups)},
		"survival": {numbers(true, s.Survival...)}, "median-survival": {on[s.MedianSurvival]}, "parameter": {s.Parameter}, "response": {s.Response},
		"restricted-mean": {numbers(s.RestrictedMean != 0, s.RestrictedMean)}, "level": {numbers(s.Level != 0, s.Level)}, "rope": {numbers(true, s.Rope...)},
	}
	for _, column := range s.By {
		query.Add("by", list(column))
	}
	if s.Above != nil {
		query.Set("above", numbers(true, *s.Above))
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return strings.Join(values, "") == "" })
	return query
}
