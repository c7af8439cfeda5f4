package check_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/check"
	"github.com/mixwell/mixwell/internal/stan/library"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

func compile(file *source.File) (*syntax.Program, error) {
	p, err := syntax.Parse(file, nil)
	if err != nil {
		return nil, err
	}
	return p, check.Program(p, library.Table)
}

// programs returns the programs in testdata, where a line of --- separates
// those of one file. Each is padded so that its lines keep their numbers.
func programs(t testing.TB) []*source.File {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.stan")
	var files []*source.File
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		padding := ""
		for program := range strings.SplitSeq(string(text), "\n---\n") {
			files = append(files, &source.File{Name: path, Text: padding + program})
			padding += strings.Repeat("\n", strings.Count(program, "\n")+2)
		}
	}
	if len(files) == 0 {
		t.Fatal("no programs in testdata")
	}
	return files
}

var expectation = regexp.MustCompile(`// (error|warning): (.*)`)

// A line that must be reported ends in "// error: text" or "// warning: text",
// with part of the message or the hint. No other line may be reported.
func TestProgramsReportWhatTheirCommentsSay(t *testing.T) {
	for _, file := range programs(t) {
		p, err := compile(file)
		kind := "error"
		reports, _ := errors.AsType[source.Errors](err)
		if err == nil {
			kind, reports = "warning", p.Warnings
		}
		for _, at := range expectation.FindAllStringSubmatchIndex(file.Text, -1) {
			comment, want := source.Span{File: file, Start: at[0]}, file.Text[at[4]:at[5]]
			i := slices.IndexFunc(reports, func(e *source.Error) bool {
				return e.Line() == comment.Line() && strings.Contains(e.Message+"\n"+e.Hint, want)
			})
			if i < 0 || file.Text[at[2]:at[3]] != kind {
				t.Errorf("%s: not reported: %s", comment, want)
				continue
			}
			reports = slices.Delete(reports, i, i+1)
		}
		for _, e := range reports {
			t.Errorf("unexpected %s: %v", kind, e)
		}
	}
}

func TestLevelsFollowTypes(t *testing.T) {
	p, err := compile(&source.File{Text: `
		functions { void f(real a, data real b, int c, vector d) { real local = b; print(a, b, c, d, local, rows(d)); } }
		data { real x; }
		parameters { real p; }
		model { real local = x; int n = p > 0; print(x, p, local, n, x * n, x + p, (n, p).1); }
		generated quantities { print(p); }`})
	if err != nil {
		t.Fatal(err)
	}
	const parameter, a, d = syntax.Parameter, 1 << 0, 1 << 3
	want := []syntax.Level{a, 0, 0, d, a | d, 0, 0, parameter, parameter, 0, 0, parameter, 0, 0}
	var got []syntax.Level
	syntax.WalkStmts(slices.Concat(p.Functions[0].Body.Stmts, p.Blocks[syntax.Model], p.Blocks[syntax.GeneratedQuantities]), func(s syntax.Stmt) {
		if printed, ok := s.(*syntax.Print); ok {
			for _, arg := range printed.Args {
				got = append(got, arg.Info().Level)
			}
		}
	})
	if !slices.Equal(got, want) {
		t.Errorf("levels are %x, want %x", got, want)
	}
}

func TestLimitsEndTheSearch(t *testing.T) {
	overloads := ""
	for depth := range check.MaxOverloads + 1 {
		overloads += "void f(array[" + strings.Repeat(",", depth) + "] real x) { }\n"
	}
	if _, err := compile(&source.File{Text: "functions {" + overloads + "}"}); err == nil || !strings.Contains(err.Error(), "overloads") {
		t.Errorf("got %v", err)
	}
	_, err := compile(&source.File{Text: "data {" + strings.Repeat("real x;\n", 1000) + "}"})
	list, _ := errors.AsType[source.Errors](err)
	if len(list) != syntax.MaxErrors {
		t.Errorf("got %d errors, want %d", len(list), syntax.MaxErrors)
	}
}

func FuzzParseAndCheck(f *testing.F) {
	for _, file := range programs(f) {
		f.Add(strings.TrimSpace(expectation.ReplaceAllString(file.Text, "")))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := compile(&source.File{Name: "f", Text: text}); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
