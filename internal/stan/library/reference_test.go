package library_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/stan/library"
)

//go:generate go test -run TestReferencePageIsFresh -update-reference

var updateReference = flag.Bool("update-reference", false, "rewrite "+referencePath)

const referencePath = "../../../docs/functions.md"

const referenceHead = `# Stan functions

<!-- Written by go generate ./internal/stan/library. Do not edit. -->

Every built-in function, with its forms. They mean what the Stan Functions Reference says. A program
that calls any other function is refused, by name and line, before sampling starts.
Each ~_lpdf~ and ~_lpmf~ can also be called as ~_lupdf~ or ~_lupmf~. Old names are in [stan.md](stan.md).

| In a signature | Stands for |
|---|---|
| ~reals~ | a real, or a vector, row vector or array of them |
| ~ints~ | an int or an array of them |
| ~vectors~, ~row_vectors~ | one, or an array of them; ~vectors~ admits row vectors |
| a capital letter | any one type, or one of those after ~where~ |
| ~data~ | an argument that must not depend on parameters |
| ~...~ | further arguments, passed on to the function given first |

An int can be passed for a real, and a real for a complex number.
`

func referencePage() string {
	page, initial := strings.ReplaceAll(referenceHead, "~", "`"), ""
	names := library.Table.Names()
	slices.SortStableFunc(names, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	for _, name := range names {
		letter := strings.ToUpper(name[:1])
		if letter != initial {
			if initial != "" {
				page += "```\n"
			}
			page, initial = page+"\n## "+letter+"\n\n```text\n", letter
		}
		var forms []string
		for _, o := range library.Table.Overloads(name) {
			forms = append(forms, name+o.Signature+"\n")
		}
		slices.SortStableFunc(forms, func(a, b string) int {
			return min(1, strings.Count(a, "complex")) - min(1, strings.Count(b, "complex"))
		})
		page += strings.Join(slices.Compact(forms), "")
	}
	return page + "```\n"
}

func TestReferencePageIsFresh(t *testing.T) {
	want := referencePage()
	if *updateReference {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(referencePath); err != nil || string(got) != want {
		t.Errorf("%s is stale (%v); run go generate ./internal/stan/library", referencePath, err)
	}
}

func TestEverySignatureParses(t *testing.T) {
	for _, name := range library.Table.Names() {
		for _, o := range library.Table.Overloads(name) {
			if err := o.Validate(); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
