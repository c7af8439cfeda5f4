package fitcore_test

import (
	"bytes"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
)

// A selection is transposed in strips, here three through a file, and the stored rows are not.
func TestExportingEveryVariableByNameGivesTheStoredRows(t *testing.T) {
	const program = `generated quantities { array[700] int x = poisson_rng(rep_vector(50, 700)); }`
	request := fitcore.Request{Program: fitcore.File{Content: []byte(program)}, Settings: fitcore.DefaultSettings()}
	request.Settings.Chains, request.Settings.Seed = 2, 1
	fit, err := fitcore.Sample(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	var stored, selected bytes.Buffer
	if err := fit.Export(t.Context(), &stored, fitcore.CSV); err != nil {
		t.Fatal(err)
	}
	if err := fit.Export(t.Context(), &selected, fitcore.CSV, "*"); err != nil || !bytes.Equal(stored.Bytes(), selected.Bytes()) {
		t.Errorf("the selection has %d bytes and the stored rows %d, or others: %v", selected.Len(), stored.Len(), err)
	}
}
