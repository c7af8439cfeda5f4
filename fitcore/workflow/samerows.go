package workflow

import (
	"context"
	"fmt"
	"hash/maphash"
	"math"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
)

// checkSameRows refuses two fits whose n observations, equal as their responses may
// be, are not the same ones in the same order. It returns what else is worth knowing.
func checkSameRows(ctx context.Context, a, b *fitcore.Fit, n int) (note string, err error) {
	if a.Origin == fitcore.FromImport || b.Origin == fitcore.FromImport {
		if err := checkSameLogLik(a, b); err != nil {
			return "", err
		}
	}
	formulas := a.Formula != nil && b.Formula != nil
	if formulas && a.DataHash == b.DataHash && a.Formula.Sheet == b.Formula.Sheet {
		return "", checkSameRowNumbers(ctx, a, b, n)
	}
	// Data that cannot be read say nothing, and the response is checked in any case.
	mine, theirs := sharedColumns(ctx, a, b, n)
	var differing []string
	for i, c := range mine {
		if !slices.Equal(rowKeys(n, c), rowKeys(n, theirs[i])) {
			differing = append(differing, c.Name)
		}
	}
	if differing == nil {
		return "", nil
	}
	if isShuffled(rowKeys(n, mine...), rowKeys(n, theirs...)) {
		return "", fmt.Errorf("%q and %q have the same rows in different orders, or each lacks some of the other's, as %s shows: fit both to the same table",
			a.Name, b.Name, table.Quote(differing))
	}
	if formulas {
		note = fmt.Sprintf("The tables of %q and %q differ in %s, so it is up to you that their rows are the same observations.", a.Name, b.Name, table.Quote(differing))
	}
	return note, nil
}

func checkSameLogLik(a, b *fitcore.Fit) error {
	mine, err := LogLikelihood(a)
	if err != nil {
		return err
	}
	theirs, err := LogLikelihood(b)
	if err != nil || len(mine) != len(theirs) {
		return err
	}
	if err := contents.CheckSameElements(mine, theirs); err != nil {
		return fmt.Errorf("%q and %q do not number their observations alike: %w", a.Name, b.Name, err)
	}
	return nil
}

func checkSameRowNumbers(ctx context.Context, a, b *fitcore.Fit, n int) error {
	mine, err := RowNumbers(ctx, a, n)
	if err != nil {
		return err
	}
	theirs, err := RowNumbers(ctx, b, n)
	if err != nil {
		return err
	}
	for i := range mine {
		if mine[i] == theirs[i] {
			continue
		}
		if theirs[i] < mine[i] {
			a, b = b, a
		}
		return fmt.Errorf("%q and %q left out different rows: %[1]q has row %[3]d, and %[2]q does not. Fit both to the rows that are complete for both",
			a.Name, b.Name, min(mine[i], theirs[i]))
	}
	return nil
}

// sharedColumns returns the variables of the data that both fits have for each observation.
func sharedColumns(ctx context.Context, a, b *fitcore.Fit, n int) (mine, theirs []*Covariate) {
	own, _ := allCovariates(ctx, a, n)
	others, _ := allCovariates(ctx, b, n)
	for _, c := range own {
		i := slices.IndexFunc(others, func(other *Covariate) bool { return other.Name == c.Name })
		if i >= 0 && len(c.Values) == n && len(others[i].Values) == n && (c.Levels == nil) == (others[i].Levels == nil) {
			mine, theirs = append(mine, c), append(theirs, others[i])
		}
	}
	return mine, theirs
}

var rowSeed = maphash.MakeSeed()

// rowKeys returns a hash of each row of the columns.
func rowKeys(n int, columns ...*Covariate) []uint64 {
	type cell struct {
		before uint64
		number float64
		label  string
	}
	keys := make([]uint64, n)
	for _, c := range columns {
		for row, value := range c.Values {
			next := cell{before: keys[row]}
			switch {
			case math.IsNaN(value) || c.Levels != nil && value < 0:
				next.label = "missing"
			case c.Levels != nil:
				next.label = c.Label(value)
			default:
				next.number = value
			}
			keys[row] = maphash.Comparable(rowSeed, next)
		}
	}
	return keys
}

// isShuffled reports whether most rows of a are in b too, and some of those in other
// places. A column that was rescaled or corrected leaves no row in another's place.
func isShuffled(a, b []uint64) bool {
	unplaced, inPlace, elsewhere := map[uint64]int{}, 0, 0
	for i, key := range b {
		if a[i] == key {
			inPlace++
		} else {
			unplaced[key]++
		}
	}
	for i, key := range a {
		if b[i] != key && unplaced[key] > 0 {
			unplaced[key]--
			elsewhere++
		}
	}
	return elsewhere > 0 && 5*(inPlace+elsewhere) >= 4*len(a)
}
