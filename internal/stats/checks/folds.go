package checks

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
)

// Fold is the rows, from 0 and ascending, that one refit predicts.
type Fold struct {
	Test []int
	// Past means that the refit sees only the rows before Test, and not all others.
	Past bool
	// Ahead, if any, are rows from the first of Test on that are also forecast,
	// without sight of any of them.
	Ahead []int
}

// Train returns the rows, of n, that the refit sees.
func (f Fold) Train(n int) []int {
	if f.Past {
		n = f.Test[0]
	}
	return slices.DeleteFunc(lists.Indices(n), func(row int) bool {
		_, held := slices.BinarySearch(f.Test, row)
		return held
	})
}

// KFolds deals rows into k folds at random. Rows with the same value of group
// stay together, and each group goes to the fold that is smallest so far.
func KFolds(group []float64, k int, rng *rand.Rand) ([]Fold, error) {
	var members [][]int
	place := map[float64]int{}
	for row, g := range group {
		if _, ok := place[g]; !ok {
			place[g], members = len(members), append(members, nil)
		}
		members[place[g]] = append(members[place[g]], row)
	}
	if k < 2 || k > len(members) {
		return nil, fmt.Errorf("cannot make %d folds of %d observations or groups: ask for at least 2, and no more than there are", k, len(members))
	}
	rng.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	slices.SortStableFunc(members, func(a, b []int) int { return len(b) - len(a) })
	folds := make([]Fold, k)
	for _, rows := range members {
		smallest := &folds[0]
		for i := range folds {
			if len(folds[i].Test) < len(smallest.Test) {
				smallest = &folds[i]
			}
		}
		smallest.Test = append(smallest.Test, rows...)
	}
	for _, fold := range folds {
		slices.Sort(fold.Test)
	}
	return folds, nil
}

// FutureFolds predicts the rows of n after the first start, step rows to a refit.
// The first refit also forecasts up to horizon rows, if that is more than one.
func FutureFolds(n, start, step, horizon int) ([]Fold, error) {
	if start < 1 || start >= n || step < 1 {
		return nil, fmt.Errorf("cannot start after row %d of %d in steps of %d: leave rows on both sides, and step by at least 1", start, n, step)
	}
	var folds []Fold
	for rows := range slices.Chunk(lists.Indices(n)[start:], step) {
		folds = append(folds, Fold{Test: rows, Past: true})
	}
	horizon = min(horizon, n-start)
	if horizon > 1 {
		folds[0].Ahead = lists.Indices(start + horizon)[start:]
	}
	return folds, nil
}
