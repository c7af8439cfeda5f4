package syntax

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/base/source"
)

func parse(text string, include Include) (*Program, error) {
	return Parse(&source.File{Name: "main.stan", Text: text}, include)
}

// grouping shows how e is bracketed.
func grouping(e Expr) string {
	var parts []string
	if call, ok := e.(*Call); ok {
		parts = append(parts, call.Name)
	}
	for _, operand := range Operands(e) {
		parts = append(parts, grouping(operand))
	}
	if parts == nil {
		return e.Info().Span.Text()
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func TestPrecedence(t *testing.T) {
	for text, want := range map[string]string{
		"a - b - c * d":     "(subtract (subtract a b) (multiply c d))",
		"-a ^ b ^ c":        "(minus (pow a (pow b c)))",
		"a ^ -b * c":        "(multiply (pow a (minus b)) c)",
		`a * b \ c'`:        "(multiply a (mdivide_left b (transpose c)))",
		"a * b %/% c":       "(multiply a (divide b c))",
		"a / b .* c":        "(elt_multiply (divide a b) c)",
		"a ? b : c ? d : e": "(a b (c d e))",
		"a || b && !c == d": "(a (b (logical_eq (logical_negation c) d)))",
		"a\u00A0+ b":        "(add a b)",
		"a<-1":              "(logical_lt a (minus 1))",
		"t.1.2[i] * .5":     "(multiply (((t)) i) .5)",
		"x[a ? b : c:d, ]":  "(x (a b c) d)",
		"1_000 + 2.e-3i":    "(add 1_000 2.e-3i)",
	} {
		p, err := parse("model { target += "+text+"; }", nil)
		if err != nil {
			t.Fatal(err)
		}
		exprs, _ := Parts(p.Blocks[Model][0])
		if grouping(exprs[0]) != want {
			t.Errorf("%s groups as %s, want %s", text, grouping(exprs[0]), want)
		}
	}
}

func TestSpansCoverBlocksAndStatements(t *testing.T) {
	p, err := parse("data { } // none\nmodel { (y) ~ normal(0, 1) T[0, ]; }", nil)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%q %q %q", p.Spans[Data].Text(), p.Bodies[Data].Text(), p.Blocks[Model][0].Pos().Text())
	want := `"data { }" " " "(y) ~ normal(0, 1) T[0, ];"`
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestInclude(t *testing.T) {
	files := map[string]string{"a.stan": "real a;\n#include <b.stan>", "b.stan": "real b;", "bad": "\nreal;", "loop": "#include loop"}
	include := func(name string) (*source.File, error) {
		if text, ok := files[name]; ok {
			return &source.File{Name: name, Text: text}, nil
		}
		return nil, fs.ErrNotExist
	}
	p, err := parse("data {\n#include \"a.stan\" // both\n}", include)
	if err != nil || len(p.Variables(Data)) != 2 {
		t.Fatalf("got %v, %v", p, err)
	}
	for name, want := range map[string]string{"bad": "bad:2:5", "loop": "includes itself", "absent": "does not exist"} {
		if _, err := parse("data {\n#include "+name+"\n}", include); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
	if _, err := parse("#include a.stan", nil); err == nil || !strings.Contains(err.Error(), "only in programs given on the command line") {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	for text, want := range map[string]string{
		"model { target += " + strings.Repeat("(", 1e5):                                         "nests more than",
		"model " + strings.Repeat("{", 1e5):                                                     "nests more than",
		"data { " + strings.Repeat("tuple(", 2e3) + "real" + strings.Repeat(")", 2e3) + " x; }": "nests more than",
		"model { target += 1" + strings.Repeat("+1", 1e5) + "; }":                               "operators",
		strings.Repeat(" ", MaxProgramBytes+1):                                                  "longer than",
		"m\x00o\x00":                                                                            "not UTF-8",
	} {
		if _, err := parse(text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %.200v, want %s", text, err, want)
		}
	}
	_, err := parse(strings.Repeat("$", 1e5), nil)
	list, _ := errors.AsType[source.Errors](err)
	if len(list) != MaxErrors {
		t.Errorf("got %d errors, want %d", len(list), MaxErrors)
	}
}
