package main

import (
	"archive/zip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

// The workspace has a fit for each table or formula that format 1 read otherwise than today.
// results.json holds what the release of that format printed for them.
func TestFitsOfFormat1KeepTheirReading(t *testing.T) {
	fixture := os.DirFS(filepath.Join(filepath.Dir(format1), "format1-readings"))
	t.Chdir(t.TempDir())
	t.Setenv("MIXWELL_WORKSPACE", "workspace")
	t.Setenv("MIXWELL_DATABASE", "")
	succeed(t, os.CopyFS(".", fixture))
	archive, err := zip.OpenReader("workspace.zip")
	succeed(t, err)
	defer archive.Close()
	succeed(t, os.CopyFS("workspace", archive))

	ws := openDefault(t)
	for name := range strings.FieldsSeq("labels dates total thousands parquet excel arguments bound words counts weights gamma program") {
		t.Run(name, func(t *testing.T) {
			wantFormat1Results(t, name)
			fit, err := ws.Get(t.Context(), name)
			succeed(t, err)
			if fit.Formula != nil {
				outline, err := workflow.OutlineOf(t.Context(), fit)
				succeed(t, err)
				same := func(a, b fitcore.Prior) bool { return a.Name == b.Name && a.Prior == b.Prior }
				if !slices.EqualFunc(outline.Priors, fit.Priors, same) {
					t.Errorf("the model has the priors %v, and was fitted with %v", outline.Priors, fit.Priors)
				}
			}

			expectLine(t, "export "+name+" --to bundle --output "+name+".mixwell", 0)
			t.Setenv("MIXWELL_WORKSPACE", t.TempDir())
			expectLine(t, "import "+name+".mixwell", 0)
			wantFormat1Results(t, name)
		})
	}
}
