// Package examples holds the worked examples that the app offers: programs or
// formulas, their data, and a few paragraphs on what to look for.
package examples

import (
	"embed"
	"encoding/json"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
)

//go:embed files
var files embed.FS

// seed makes an example's fits the same for every reader.
const seed = 1

// Example is one or more models of one data set.
type Example struct {
	Name, Title, Summary string
	// Lesson holds paragraphs of plain text, and Credit the source of the data.
	Lesson []string
	Credit string
	Models []Model

	dataset func() dataset
}

// Model is a formula or a Stan program. Name is the name suggested for its fit.
type Model struct {
	Name    string
	Formula string
	// Family is that of the formula, if it is not gaussian.
	Family string
	// AdaptDelta replaces the default unless it is 0.
	AdaptDelta float64
	// Plain asks for Stan's published sampler.
	Plain bool

	program string
}

// All returns the examples, simplest first.
func All() []Example { return slices.Clone(catalogue) }

// Find returns the example with this name, if there is one.
func Find(name string) (Example, bool) {
	for _, e := range catalogue {
		if e.Name == name {
			return e, true
		}
	}
	return Example{}, false
}

// Requests returns what to fit, in the order of Models.
func (e Example) Requests() []fitcore.Request {
	set := e.dataset()
	requests := make([]fitcore.Request, len(e.Models))
	for i, m := range e.Models {
		r := fitcore.Request{Name: m.Name, Truth: jsonFile("truth.json", set.truth), Settings: fitcore.DefaultSettings()}
		r.Settings.Seed, r.Settings.Plain = seed, m.Plain
		if m.AdaptDelta != 0 {
			r.Settings.AdaptDelta = m.AdaptDelta
		}
		if m.Formula != "" {
			r.Formula = &fitcore.Formula{Text: m.Formula, Family: m.Family}
			r.Data = fitcore.File{Name: e.Name + ".csv", Content: []byte(set.table)}
		} else {
			r.Program = fitcore.File{Name: m.program, Content: []byte(file(m.program))}
			r.Data = jsonFile(e.Name+".json", set.data)
		}
		requests[i] = r
	}
	return requests
}

// The catalogue is fixed and the tests run all of it, so neither of these can fail.

func file(name string) string {
	content, err := files.ReadFile("files/" + name)
	if err != nil {
		panic(err)
	}
	return string(content)
}

func jsonFile(name string, v values) fitcore.File {
	if v == nil {
		return fitcore.File{}
	}
	content, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return fitcore.File{Name: name, Content: content}
}
