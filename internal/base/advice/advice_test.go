package advice

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestForPage(t *testing.T) {
	for message, want := range map[string]string{
		"check the data, or give initial values (--init)":                 "check the data, or give initial values",
		"name both variables (--observed, --predicted) of y (the data)":   "name both variables of y (the data)",
		"\"a\" was cancelled; `mixwell retry` runs it again":              `"a" was cancelled`,
		"Its Pareto k is 0.9. Use --algorithm nuts.":                      "Its Pareto k is 0.9. Use the algorithm nuts.",
		"give proper ones with --prior. Then fit again":                   "give proper ones. Then fit again",
		"It is too large. `mixwell simulate --output` writes it. Or not.": "It is too large. Or not.",
		"too large; --memory-limit sets it, and `mixwell fit` has none":   "too large; --memory-limit sets it",
		`there is a fit called "a; --init (--x)" (--replace replaces it)`: `there is a fit called "a; --init (--x)"`,
		"1:9: bad\n  y = 1; x = a --beta;\n      ^^^\nhint: see (--data)": "1:9: bad\n  y = 1; x = a --beta;\n      ^^^\nhint: see",
	} {
		if got := ForPage(message); got != want {
			t.Errorf("%q\nbecomes %q,\nwant    %q", message, got, want)
		}
	}
}

// Any message outside the commands may reach a page.
func TestEveryMessageSuitsAPage(t *testing.T) {
	root, seen := os.DirFS("../../.."), 0
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if slices.Contains([]string{"cmd", "bench", "internal/base/advice"}, path) || entry.IsDir() && entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, "_templ.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../../"+path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.BasicLit)
			if !ok || literal.Kind != token.STRING {
				continue
			}
			text, _ := strconv.Unquote(literal.Value) // the parser has checked it
			if ForTerminal(text) {
				seen++
			}
			// One that opens with its command or flag is all advice, for the end of another.
			allAdvice := strings.HasPrefix(text, "`mixwell") || strings.HasPrefix(text, "--")
			if shown := ForPage(text); ForTerminal(shown) && !allAdvice {
				t.Errorf("%s: a page would show %q as %q", path, text, shown)
			}
		}
		return nil
	})
	if err != nil || seen == 0 {
		t.Fatalf("found %d messages with advice for the terminal: %v", seen, err)
	}
}
