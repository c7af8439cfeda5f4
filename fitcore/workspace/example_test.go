package workspace_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
)

// A fit is kept under a name, and opened again by this program or by the mixwell command.
func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "workspace")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	ws, err := workspace.Open(ctx, workspace.Options{Workspace: folder})
	if err != nil {
		log.Fatal(err)
	}
	defer ws.Close()

	program := fitcore.File{Name: "normal.stan", Content: []byte(`parameters { real x; } model { x ~ std_normal(); }`)}
	if _, err := ws.Fit(ctx, fitcore.Request{Name: "first", Program: program}, nil); err != nil {
		log.Fatal(err)
	}
	fit, err := ws.Get(ctx, "first")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fit.Status, "with", fit.Chains(), "chains of", fit.Length())
	// Output: done with 4 chains of 1000
}
