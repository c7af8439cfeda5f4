package regress

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
)

// link joins the mean to the linear predictor.
type link struct {
	// stan is the inverse link as Stan code, with %s for the linear predictor.
	stan    string
	inverse func(b *graph.Builder, eta graph.Real) graph.Real
	apply   func(mean float64) float64
}

var links = map[string]link{
	"identity": {"%s", func(_ *graph.Builder, eta graph.Real) graph.Real { return eta }, func(mean float64) float64 { return mean }},
	"log":      {"exp(%s)", (*graph.Builder).Exp, math.Log},
	"inverse":  {"inv(%s)", (*graph.Builder).Inv, func(mean float64) float64 { return 1 / mean }},
	"sqrt":     {"square(%s)", (*graph.Builder).Square, math.Sqrt},
	"logit":    {"inv_logit(%s)", (*graph.Builder).InvLogit, func(p float64) float64 { return math.Log(p / (1 - p)) }},
	"probit":   {"Phi(%s)", (*graph.Builder).Phi, special.InvPhi},
	"cloglog": {
		"inv_cloglog(%s)",
		func(b *graph.Builder, eta graph.Real) graph.Real { return b.Neg(b.Expm1(b.Neg(b.Exp(eta)))) },
		func(p float64) float64 { return math.Log(-math.Log1p(-p)) },
	},
}
