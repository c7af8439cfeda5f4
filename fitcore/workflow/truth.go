package workflow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

// NoTruth, as a request's known values, says that its data have none, whatever other fits to them say.
var NoTruth = fitcore.File{Name: "the known values", Content: []byte("{}")}

// ErrNoTruth is matched by the error of a recovery check without known values.
var ErrNoTruth = errors.New("the fit has no known values")

// Truth holds known values by the whole name of their variable, such as beta[3].
type Truth map[string]float64

// ReadTruth reads known values from Stan JSON or an R dump.
func ReadTruth(file fitcore.File) (Truth, error) { return target.ReadElements(target.File(file)) }

// TruthOf returns the known values that are kept with the fit, or with another fit
// to the same data file, if any.
func TruthOf(ctx context.Context, f *fitcore.Fit) (Truth, error) {
	file, err := TruthFile(ctx, f)
	if err != nil || !file.Given() {
		return nil, err
	}
	truth, err := ReadTruth(file)
	return contents.Of(f).Renumbered(truth), err
}

// TruthFile returns [TruthOf] as it was written, or the zero File.
func TruthFile(ctx context.Context, f *fitcore.Fit) (fitcore.File, error) {
	content, err := contents.Of(f).Keeper.Get(ctx, entry.Input, contents.TruthEntry)
	if content == nil && err == nil {
		err = eachTruthOfData(ctx, f, func(_ contents.Keeper, other []byte) error {
			if content == nil && !bytes.Equal(other, NoTruth.Content) {
				content = other
			}
			return nil
		})
	}
	if content == nil || bytes.Equal(content, NoTruth.Content) {
		return fitcore.File{}, err
	}
	return fitcore.File{Name: NoTruth.Name, Content: content}, err
}

// eachTruthOfData visits the fits to the very same data that have known values of their own, newest first.
func eachTruthOfData(ctx context.Context, f *fitcore.Fit, visit func(other contents.Keeper, content []byte) error) error {
	others, err := contents.Of(f).Keeper.SameData(ctx)
	for i := 0; i < len(others) && err == nil; i++ {
		var content []byte
		content, err = others[i].Get(ctx, entry.Input, contents.TruthEntry)
		if content != nil {
			err = visit(others[i], content)
		}
	}
	return err
}

func putTruth(ctx context.Context, keeper contents.Keeper, file fitcore.File) error {
	return keeper.Put(ctx, entry.Entry{Kind: entry.Input, Name: contents.TruthEntry, Value: file.Content})
}

// SetTruth keeps known values with the fit, in place of any that it had. The zero
// File removes them, also from the other fits to the same data that have the same ones.
func SetTruth(ctx context.Context, f *fitcore.Fit, file fitcore.File) error {
	truth, err := ReadTruth(file)
	if err != nil {
		return err
	}
	if len(truth) == 0 {
		return removeTruth(ctx, f)
	}
	if _, _, err := matchTruth(f, contents.Of(f).Renumbered(truth)); err != nil {
		return err
	}
	return putTruth(ctx, contents.Of(f).Keeper, file)
}

func removeTruth(ctx context.Context, f *fitcore.Fit) error {
	removed, err := TruthFile(ctx, f)
	if err != nil {
		return err
	}
	err = eachTruthOfData(ctx, f, func(other contents.Keeper, content []byte) error {
		if !bytes.Equal(content, removed.Content) {
			return nil
		}
		return putTruth(ctx, other, NoTruth)
	})
	if err != nil {
		return err
	}
	return putTruth(ctx, contents.Of(f).Keeper, NoTruth)
}

// matchTruth returns the variables that have a known value, in the fit's order.
func matchTruth(f *fitcore.Fit, truth Truth) (variables []fitcore.Variable, unmatched []string, err error) {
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
			ErrNoTruth, table.Quote(draws.Names(f.Parameters())), strings.Join(describeUnknown(unmatched, contents.Of(f).Stored()), " "))
	}
	slices.SortFunc(variables, func(a, b fitcore.Variable) int { return a.Column - b.Column })
	return variables, unmatched, nil
}

// describeUnknown gives a sentence for each array or number among the names, which
// are none of the variables, with the spelling or the elements that may be meant.
func describeUnknown(names []string, variables []fitcore.Variable) (sentences []string) {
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
func (t Truth) checkNames(variables []fitcore.Variable) error {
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
