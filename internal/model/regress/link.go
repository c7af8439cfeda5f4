package regress

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/special"
)

// link joins a parameter of a family to its linear predictor.
type link struct {
	// inverse is Stan code, with %s for the linear predictor.
	inverse string
	// apply is the link itself, which places the default priors.
	apply func(x float64) float64
	// unitless means that it takes away the units of the response.
	unitless bool
}

const identity = "identity"

var links = map[string]link{
	identity:  {"%s", func(x float64) float64 { return x }, false},
	"inverse": {"inv(%s)", func(x float64) float64 { return 1 / x }, false},
	"sqrt":    {"square(%s)", math.Sqrt, false},
	"log":     {"exp(%s)", math.Log, true},
	"logm1":   {"(1 + exp(%s))", func(x float64) float64 { return math.Log(x - 1) }, true},
	"logit":   {"inv_logit(%s)", func(p float64) float64 { return math.Log(p / (1 - p)) }, true},
	"probit":  {"Phi(%s)", special.InvPhi, true},
	"cloglog": {"inv_cloglog(%s)", func(p float64) float64 { return math.Log(-math.Log1p(-p)) }, true},
}
