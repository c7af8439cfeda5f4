package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	shellWord  = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+`)
	quotedPart = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
	// absent is how a command says that it was given a file or a fit that is not there.
	absent = regexp.MustCompile(`no such file|cannot find the|fit "[^"]*" not found`)
)

// commandLines returns the arguments of each mixwell command in a page.
func commandLines(page string) (lines [][]string) {
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", " ")) {
			words := shellWord.FindAllString(line, -1)
			if end := slices.IndexFunc(words, func(w string) bool { return strings.ContainsAny(w[:1], "#&|>") }); end >= 0 {
				words = words[:end]
			}
			if len(words) == 0 || words[0] != "mixwell" {
				continue
			}
			var args []string
			for _, word := range words[1:] {
				if files, _ := filepath.Glob(word); len(files) > 0 {
					args = append(args, files...)
				} else {
					args = append(args, quotedPart.ReplaceAllString(word, "$1$2"))
				}
			}
			lines = append(lines, args)
		}
	}
	return lines
}

// Every command in the manual must be understood. Those that end by themselves
// are run too, unless they name a file or a fit that the reader is to supply.
func TestTheCommandsOfTheManual(t *testing.T) {
	root, err := filepath.Abs(filepath.Join("..", ".."))
	if err != nil {
		t.Fatal(err)
	}
	read := func(path string) []byte {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	fixture := t.TempDir()
	t.Chdir(fixture)
	for name, content := range map[string][]byte{
		"cars.csv":     read(filepath.Join(root, "examples", "files", "mtcars.csv")),
		"schools.stan": read(filepath.Join(root, "examples", "files", "schools-centred.stan")),
		"schools.json": []byte(`{"J": 3, "y": [28, 8, -3], "se": [15, 10, 16]}`),
		"output_1.csv": read(filepath.Join(root, "fitcore", "workspace", "testdata", "cmdstan", "plain_1.csv")),
	} {
		if err := os.WriteFile(name, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, model := range []string{
		"cars.csv --formula mpg~. --name cars", "schools.stan --data schools.json",
		"cars.csv --formula mpg~wt --name normal", "cars.csv --formula mpg~wt --family student --name student",
	} {
		if status, _, stderr := runLine(t, "fit --seed 1 --warmup 200 --draws 200 "+model); status != 0 {
			t.Fatal(stderr)
		}
	}
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	readme, _ := filepath.Glob(filepath.Join(root, "*.md"))
	ran := 0
	for _, page := range append(pages, readme...) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := os.CopyFS(".", os.DirFS(fixture)); err != nil {
				t.Fatal(err)
			}
			for _, args := range commandLines(string(read(page))) {
				if runManualLine(t, args) {
					ran++
				}
			}
		})
	}
	if ran < 10 {
		t.Errorf("only %d commands of the manual were run", ran)
	}
}

func runManualLine(t *testing.T, args []string) (ran bool) {
	if slices.Contains(args, "--help") {
		return false
	}
	parsed, err := newParser(&commands{}).Parse(args)
	if err != nil {
		t.Errorf("mixwell %q: %v", args, err)
		return false
	}
	elsewhere := func(word string) bool { return slices.Contains([]string{"--watch", "--queue", "--database"}, word) }
	if name := parsed.Selected().Name; name == "serve" || name == "worker" || slices.ContainsFunc(args, elsewhere) {
		return false
	}
	if flagNamed(parsed.Selected(), "--replace") != nil {
		args = append(args, "--replace")
	}
	var stderr strings.Builder
	status := run(t.Context(), args, io.Discard, &stderr)
	if status != 0 && !absent.MatchString(stderr.String()) {
		t.Errorf("mixwell %q: %s", args, &stderr)
	}
	return status == 0
}
