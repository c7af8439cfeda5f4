package workflow

import "testing"

func TestFormulasAreEditedInPlace(t *testing.T) {
	const plain, several = formulaText("y | cens(c) ~ `a + b` + log(x+1) + (1|g)"), formulaText("bf(y ~ x * z, sigma ~ g) + bf(x ~ w)")
	for _, tc := range [][2]formulaText{
		{plain.with("z"), "y | cens(c) ~ `a + b` + log(x+1) + (1|g) + z"},
		{plain.replacing("(1 | g)", "(x | g)"), "y | cens(c) ~ `a + b` + log(x+1) + (x | g)"},
		{plain.without("log(x + 1)"), "y | cens(c) ~ `a + b` + (1|g)"},
		{plain.predicting("sigma", "x"), plain + "; sigma ~ x"},
		{several.with("s(w)"), "bf(y ~ x * z + s(w), sigma ~ g) + bf(x ~ w)"},
		{several.without("x:z"), "bf(y ~ x * z - x:z, sigma ~ g) + bf(x ~ w)"},
		{several.predicting("sigma", "x"), "bf(y ~ x * z, sigma ~ g + x) + bf(x ~ w)"},
		{several.predicting("nu", "x"), "bf(y ~ x * z, nu ~ x, sigma ~ g) + bf(x ~ w)"},
		{formulaText("y ~ x").without("x"), "y ~ 1"},
	} {
		if tc[0] != tc[1] {
			t.Errorf("got %s, want %s", tc[0], tc[1])
		}
	}
}
