package workflow

import (
	"slices"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

func TestCalibrationRanksTheFirstElementsOfALongArray(t *testing.T) {
	all := []fitcore.Variable{draws.NewVariable("mu", fitcore.Parameter)}
	for i := range 100 {
		all = append(all, draws.NewVariable(draws.Element("theta", i+1), fitcore.Parameter))
	}
	got, err := calibrated(all, nil)
	want := draws.Names(all[:1+mostCalibrated/2])
	if err != nil || !slices.Equal(draws.Names(got), want) {
		t.Errorf("ranked %v (%v), want %v", draws.Names(got), err, want)
	}
}
