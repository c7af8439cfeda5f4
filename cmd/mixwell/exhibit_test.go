package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPresentingAFormulaFit(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := "height,dose,plot\n"
	for i := range 40 {
		rows += fmt.Sprintf("%g,%d,%s\n", 2*float64(i%10)+float64(i*7%11)/5, i%10, []string{"north", "south"}[i/20])
	}
	if err := os.WriteFile("plants.csv", []byte(rows), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		command string
		status  int
		want    []string // in the output file, or in the message of a refusal
	}{
		{"fit plants.csv --formula height~dose --name plants --seed 1 --warmup 200 --draws 200", 0, nil},
		{"plot plants posterior --prior --greek --label dose=Dose -o a.SVG", 0, []string{">Prior<", ">σ<", ">Dose<"}},
		{"plot plants ppc-intervals --group plot --x dose -o b.svg", 0, []string{">north<", ">south<", ">height<", "in sample"}},
		{"plot plants ppc-density --prior -o c.svg", 0, []string{"from the prior"}},
		{"ask plants b_dose*10 --save per_ten", 0, nil},
		{"ask plants per_tem>0", 1, []string{"question:1:1", "did you mean per_ten?"}},
		{"table plants --variables per_ten --columns mean --digits 0 -o e.md", 0, []string{"| 20 |"}},
		{"ask plants --remove per_ten", 0, nil},
		{"table plants --variables per_ten", 1, []string{"no variable matches"}},
		{"table plants --columns median,mad -o d.tex", 0, []string{"Variable & Median & MAD-{}SD", "(Intercept) & $"}},
		{"report plants -o e.html", 0, []string{"gaussian family and the identity link", "40 rows of plants.csv", "<code>sigma ~ ", "seed 1,"}},
		{"plot plants trace -o f.jpg", exitUsage, []string{".svg, .png"}},
		{"plot plants pie -o f.svg", exitUsage, []string{"violin"}},
		{"plot plants trace --variables doze -o f.svg", exitFailed, []string{`"dose"`}},
	} {
		args := strings.Fields(tc.command)
		var message strings.Builder
		status := run(t.Context(), append([]string{"--workspace", "fits"}, args...), io.Discard, &message)
		content, _ := os.ReadFile(filepath.Base(args[len(args)-1]))
		if status != tc.status || (status != 0 && content != nil) {
			t.Fatalf("%s: status %d, %d bytes written: %s", tc.command, status, len(content), &message)
		}
		for _, want := range tc.want {
			if !strings.Contains(string(content)+message.String(), want) {
				t.Errorf("%s: no %q", tc.command, want)
			}
		}
	}
}
