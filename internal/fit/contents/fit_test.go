package contents

import (
	"slices"
	"testing"

	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Arrays that are computed on demand are found without the index of all variables, and must agree with it.
func TestComputedVariablesAreThoseOfTheFullList(t *testing.T) {
	f := &Fit{shared: newShared([]draws.Variable{draws.NewVariable("mu", draws.Parameter)}, []target.Array{{Name: "log_lik", Length: 3}, {Name: "y_rep", Length: 2, Integer: true}})}
	all := f.Variables()
	for _, want := range all {
		if got, _ := f.Variable(want.Name); got != want {
			t.Errorf("%s is %+v, want %+v", want.Name, got, want)
		}
	}
	if got, err := f.Select("y_rep"); !slices.Equal(got, all[4:]) {
		t.Errorf("y_rep is %+v: %v", got, err)
	}
	for _, name := range []string{"y_rep", "y_rep[0]", "y_rep[3]", "y_rep[01]", "y_rep[+1]", "y_rep[1,1]", "y_rep[]"} {
		if v, ok := f.Variable(name); ok {
			t.Errorf("%s is taken for %s", name, v.Name)
		}
	}
}
