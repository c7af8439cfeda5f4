package formula

import (
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
)

// foreign lists what brms, mgcv and survival have and formulas here do not, with the nearest thing that works.
var foreign = map[string]string{
	"t2 te ti":                             "write s(x, z), with scale(x) and scale(z) if their units differ",
	"gp pspline":                           "write s(x) for a smooth curve",
	"me":                                   "for a predictor that has missing values, write bf(y ~ mi(x)) + bf(x | mi() ~ z); for known errors of the response, y | se(s, sigma = TRUE)",
	"cs cse":                               "the categorical family gives each category its own coefficients",
	"mm mmc":                               "give each membership its own term, (1 | g1) + (1 | g2), or edit the fit as Stan",
	"gr":                                   "gr() names the groups of a term, as in (1 | gr(g, cor = FALSE))",
	"ma arma acformula":                    "add ar(p = 2, time = t, gr = id) to the formula for the mean",
	"cosy unstr frailty cluster":           "write (1 | id) for rows that share a group",
	"sar car fcor":                         "write s(x, y) for a smooth surface, or (1 | area)",
	"strata":                               "add the column as a predictor, or fit each stratum with --subset",
	"tt":                                   "split the rows in time, and write Surv(start, stop, event)",
	"bhaz":                                 "leave it out; the size of the baseline hazard follows from the number of events",
	"nlf set_nl":                           "write the whole curve in the first formula: bf(y ~ a * exp(b * x), a + b ~ 1, nl = TRUE)",
	"set_mecor":                            "leave it out",
	"rate":                                 "add offset(log(exposure)) to the terms",
	"subset index":                         "choose the rows with --subset, or keep incomplete ones with mi()",
	"thres cat":                            "leave it out; the categories are those that occur",
	"dec vreal vint mixture custom_family": "fit the nearest family, and edit the fit as Stan",
}

// refuseForeign refuses e if it calls one of those.
func refuseForeign(e *expr) {
	for names, hint := range foreign {
		for name := range strings.FieldsSeq(names) {
			if e.isCall(name) || e.isCall("resp_"+name) {
				panic(source.Errorf(e.span, "%s() is not available here", e.function()).WithHint("%s", hint))
			}
		}
	}
}
