package formula

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/model/table"
)

// statistic summarises the fitted rows, also when it is asked about new rows.
// It skips missing values, unless na.rm = FALSE is spelt out.
func statistic(signature string, compute func(ev *evaluator, args arguments) *table.Column) function {
	return function{signature, func(ev *evaluator, call *expr, args arguments) value {
		return learn(ev, call.String(), func() value {
			if !ev.released && !ev.flag(args["na.rm"], true) {
				ev.requireComplete(call, args)
			}
			return vector(compute(ev, args), true)
		})
	}}
}

func (ev *evaluator) requireComplete(call *expr, args arguments) {
	operands := []*expr{args["x"], args["y"]}
	if args[dots] != nil {
		operands = args[dots].args
	}
	for _, e := range operands {
		if e != nil && hasMissing(ev.numeric(e).columns[0]) {
			refuse(args["na.rm"], "%s has missing values, so %s has no value; write na.rm = TRUE", e, call)
		}
	}
}

// present returns the observed values of e, of which there must be some.
func (ev *evaluator) present(e *expr) []float64 {
	x := observed(ev.numeric(e).columns[0].Numbers)
	if len(x) == 0 {
		refuse(e, "%s has no values", e)
	}
	return x
}

// located returns values that are dates if e is: the mean of some dates is a date, and their spread is not.
func (ev *evaluator) located(e *expr, values ...float64) *table.Column {
	return &table.Column{Kind: measureKind(ev.numeric(e)), Numbers: values}
}

// reduction takes the values of all its arguments together.
func reduction(f func([]float64) float64) function {
	return statistic("... na.rm?", func(ev *evaluator, args arguments) *table.Column {
		var all []float64
		for _, e := range args[dots].args {
			all = append(all, ev.present(e)...)
		}
		return ev.located(args[dots].args[0], f(all))
	})
}

// mean leaves out the share trim of the values at each end.
func (ev *evaluator) mean(args arguments) *table.Column {
	x, trim := ev.present(args["x"]), ev.number(args["trim"], 0)
	if args["trim"] != nil && ev.numeric(args["trim"]).columns[0].Kind != table.Number {
		refuse(args["trim"], "the second argument of mean() is trim, a number; to skip missing values, write na.rm = TRUE")
	}
	if trim >= 0.5 {
		return ev.median(args)
	}
	if trim > 0 {
		slices.Sort(x)
		ends := int(float64(len(x)) * trim)
		x = x[ends : len(x)-ends]
	}
	return ev.located(args["x"], stat.Mean(x, nil))
}

func (ev *evaluator) median(args arguments) *table.Column {
	return ev.located(args["x"], ev.quantiles(args, 0.5)...)
}

func (ev *evaluator) quantile(args arguments) *table.Column {
	probabilities := []float64{0, 0.25, 0.5, 0.75, 1}
	if args["probs"] != nil {
		probabilities = ev.list(args["probs"])
	}
	if floats.Min(probabilities) < 0 || floats.Max(probabilities) > 1 {
		refuse(args["probs"], "probabilities lie between 0 and 1")
	}
	return ev.located(args["x"], ev.quantiles(args, probabilities...)...)
}

func (ev *evaluator) interquartileRange(args arguments) *table.Column {
	q := ev.quantiles(args, 0.25, 0.75)
	return numbers([]float64{q[1] - q[0]})
}

func (ev *evaluator) quantiles(args arguments, probabilities ...float64) []float64 {
	if ev.number(args["type"], 7) != 7 {
		refuse(args["type"], "quantiles are computed only as R's default, type = 7")
	}
	return quantiles(ev.present(args["x"]), probabilities)
}

// quantiles sorts x and interpolates as R does by default.
func quantiles(x, probabilities []float64) []float64 {
	slices.Sort(x)
	return mapNumbers(probabilities, func(p float64) float64 { return special.Quantile(x, p) })
}

func (ev *evaluator) standardDeviation(args arguments) *table.Column {
	return numbers([]float64{stat.StdDev(ev.present(args["x"]), nil)})
}

// variance of two columns is their covariance, over the rows that have both.
func (ev *evaluator) variance(args arguments) *table.Column {
	if args["y"] == nil {
		return numbers([]float64{stat.Variance(ev.present(args["x"]), nil)})
	}
	x, y := ev.numeric(args["x"]).columns[0].Numbers, ev.numeric(args["y"]).columns[0].Numbers
	if len(x) != len(y) {
		refuse(args["y"], "the second argument of var() must have as many values as the first; to skip missing values, write na.rm = TRUE")
	}
	var complete []int
	for i := range x {
		if !math.IsNaN(x[i]) && !math.IsNaN(y[i]) {
			complete = append(complete, i)
		}
	}
	return numbers([]float64{stat.Covariance(table.Pick(x, complete), table.Pick(y, complete), nil)})
}

func (ev *evaluator) scale(call *expr, args arguments) value {
	moments := learn(ev, call.String(), func() [2]float64 {
		x := ev.present(args["x"])
		center := ev.scaleSetting(args["center"], 0, stat.Mean(x, nil))
		floats.AddConst(-center, x)
		spread := ev.scaleSetting(args["scale"], 1, floats.Norm(x, 2)/math.Sqrt(max(1, float64(len(x)-1))))
		if spread == 0 {
			refuse(args["x"], "%s is constant, so it cannot be scaled", args["x"])
		}
		return [2]float64{center, spread}
	})
	return ev.apply(args["x"], func(x float64) float64 { return (x - moments[0]) / moments[1] })
}

// scaleSetting reads an argument of scale, which is TRUE, FALSE or a number.
func (ev *evaluator) scaleSetting(e *expr, ifFalse, ifTrue float64) float64 {
	switch {
	case e != nil && ev.numeric(e).columns[0].Kind == table.Number:
		return ev.number(e, 0)
	case ev.flag(e, true):
		return ifTrue
	}
	return ifFalse
}
