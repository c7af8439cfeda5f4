package fitcore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/store"
)

// NoTruth, as a request's known values, says that its data have none, whatever other fits to them say.
var NoTruth = File{"the known values", []byte("{}")}

// ErrNoTruth is matched by the error of a recovery check without known values.
var ErrNoTruth = errors.New("the fit has no known values")

// Truth holds known values by the whole name of their variable, such as beta[3].
type Truth map[string]float64

// ReadTruth reads known values from Stan JSON or an R dump.
func ReadTruth(file File) (Truth, error) {
	set, err := readValues(file)
	truth := Truth{}
	for name, value := range set {
		maps.Insert(truth, Elements(name, value))
	}
	return truth, err
}

// Elements yields each number of a value under its whole name, such as beta[3].
func Elements(name string, value data.Value) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) { yieldElements(name, value, 0, 0, yield) }
}

// yieldElements visits the part of value at a flat position in its first dimensions.
func yieldElements(name string, value data.Value, fixed, position int, yield func(string, float64) bool) bool {
	dims, size := value.Dims[fixed:], 1
	for _, n := range dims {
		size *= n
	}
	indices := make([]int, len(dims))
	for flat := range size {
		for d, rest := len(dims)-1, flat; d >= 0; d-- {
			indices[d], rest = rest%dims[d]+1, rest/dims[d]
		}
		element, at := draws.Element(name, indices...), position*size+flat
		if at < len(value.Reals) && !yield(element, value.Reals[at]) {
			return false
		}
		for slot, item := range value.Items {
			if !yieldElements(fmt.Sprintf("%s.%d", element, slot+1), item, len(value.Dims), at, yield) {
				return false
			}
		}
	}
	return true
}

// Truth returns the known values that are kept with the fit, or with another fit
// to the same data file, if any.
func (f *Fit) Truth(ctx context.Context) (Truth, error) {
	file, err := f.TruthFile(ctx)
	if err != nil || !file.Given() {
		return nil, err
	}
	return ReadTruth(file)
}

// TruthFile returns [Fit.Truth] as it was written, or the zero File.
func (f *Fit) TruthFile(ctx context.Context) (File, error) {
	if f.ws == nil {
		r, err := f.request(ctx)
		return r.Truth, err
	}
	content, err := f.ws.optional(ctx, f.ID, store.Input, truthEntry)
	if content == nil && err == nil {
		err = f.eachTruthOfData(ctx, func(_ string, other []byte) error {
			if content == nil && !bytes.Equal(other, NoTruth.Content) {
				content = other
			}
			return nil
		})
	}
	if content == nil || bytes.Equal(content, NoTruth.Content) {
		return File{}, err
	}
	return File{NoTruth.Name, content}, err
}

// eachTruthOfData visits the fits to the very same data that have known values of their own, newest first.
func (f *Fit) eachTruthOfData(ctx context.Context, visit func(id string, content []byte) error) error {
	if f.DataHash == "" {
		return nil
	}
	others, err := f.ws.List(ctx)
	if err != nil {
		return err
	}
	for _, other := range others {
		if other.DataHash != f.DataHash {
			continue
		}
		content, err := f.ws.optional(ctx, other.ID, store.Input, truthEntry)
		if content != nil {
			err = visit(other.ID, content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// SetTruth keeps known values with the fit, in place of any that it had. The zero
// File removes them, also from the other fits to the same data that have the same ones.
func (f *Fit) SetTruth(ctx context.Context, file File) error {
	if f.ws == nil {
		return errors.New("a fit that is not in a workspace has the known values of its request")
	}
	truth, err := ReadTruth(file)
	if err != nil {
		return err
	}
	if len(truth) == 0 {
		return f.removeTruth(ctx)
	}
	if _, _, err := f.matchTruth(truth); err != nil {
		return err
	}
	return f.ws.putTruth(ctx, f.ID, file)
}

func (f *Fit) removeTruth(ctx context.Context) error {
	removed, err := f.TruthFile(ctx)
	if err != nil {
		return err
	}
	err = f.eachTruthOfData(ctx, func(id string, content []byte) error {
		if !bytes.Equal(content, removed.Content) {
			return nil
		}
		return f.ws.putTruth(ctx, id, NoTruth)
	})
	if err != nil {
		return err
	}
	return f.ws.putTruth(ctx, f.ID, NoTruth)
}

func (ws *Workspace) putTruth(ctx context.Context, id string, file File) error {
	return ws.store.Put(ctx, id, store.Entry{Kind: store.Input, Name: truthEntry, Value: file.Content})
}

// matchTruth returns the variables that have a known value, in the fit's order.
func (f *Fit) matchTruth(truth Truth) (variables []Variable, unmatched []string, err error) {
	if len(truth) == 0 {
		return nil, nil, fmt.Errorf(`%w: give them (--truth) in a file such as {"beta": [1, 2], "sigma": 5}`, ErrNoTruth)
	}
	for _, name := range slices.Sorted(maps.Keys(truth)) {
		if v, ok := f.Variable(name); ok {
			variables = append(variables, v)
		} else {
			unmatched = append(unmatched, name)
		}
	}
	if len(variables) == 0 {
		return nil, nil, fmt.Errorf("%w for its variables, which are %s. %s",
			ErrNoTruth, table.Quote(draws.Names(f.Parameters())), strings.Join(describeUnknown(unmatched, f.Stored()), " "))
	}
	slices.SortFunc(variables, func(a, b Variable) int { return a.Column - b.Column })
	return variables, unmatched, nil
}

// describeUnknown gives a sentence for each array or number among the names, which
// are none of the variables, with the spelling or the elements that may be meant.
func describeUnknown(names []string, variables []Variable) (sentences []string) {
	const most = 8
	elements, unknown := byBase(draws.Names(variables)), byBase(names)
	for _, base := range slices.Sorted(maps.Keys(unknown)) {
		if len(sentences) == most {
			return append(sentences, fmt.Sprintf("%d more names are unknown.", len(unknown)-most))
		}
		sentence := fmt.Sprintf("The model has no variable %q.", base)
		if own := elements[base]; own != nil {
			sentence = fmt.Sprintf("The model has no %s, only %s.", table.Quote(unknown[base]), table.Quote(own))
		} else if near, ok := source.Nearest(base, slices.Collect(maps.Keys(elements))); ok {
			sentence += fmt.Sprintf(" Did you mean %q?", near)
		}
		sentences = append(sentences, sentence)
	}
	return sentences
}

func byBase(names []string) map[string][]string {
	grouped := map[string][]string{}
	for _, name := range names {
		base, _ := draws.Split(name)
		grouped[base] = append(grouped[base], name)
	}
	return grouped
}

// checkNames refuses known values for anything but the variables.
func (t Truth) checkNames(variables []Variable) error {
	index := draws.NewIndex(variables)
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(name string) bool {
		_, ok := index.Lookup(name)
		return ok
	})
	if len(unknown) == 0 {
		return nil
	}
	return fmt.Errorf("the true values name %s, which the model does not have: it has %s. %s",
		unknown[0], table.Quote(draws.Names(variables)), strings.Join(describeUnknown(unknown, variables), " "))
}
