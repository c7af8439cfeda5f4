package plots

import (
	"cmp"
	"math"
	"slices"
)

// groupByScale splits variables into a few groups that can each share an axis
// without one flattening the rest. Order is kept within and among the groups.
func groupByScale(chosen []*series) [][]*series {
	const (
		mostGroups = 6
		clearGap   = 4  // a ratio between neighbours in size that always splits
		widestSpan = 40 // a ratio between the extremes that one axis cannot show
	)
	size := magnitudes(chosen)
	sorted := slices.DeleteFunc(slices.Clone(chosen), func(s *series) bool { return !(size[s] > 0) })
	slices.SortStableFunc(sorted, func(a, b *series) int { return cmp.Compare(size[a], size[b]) })
	groups := [][]*series{sorted}
	for len(groups) < mostGroups {
		widest, group, at := 1.0, -1, 0
		for g, members := range groups {
			for i := 1; i < len(members); i++ {
				gap, span := size[members[i]]/size[members[i-1]], size[members[len(members)-1]]/size[members[0]]
				if gap > widest && (gap > clearGap || span > widestSpan) {
					widest, group, at = gap, g, i
				}
			}
		}
		if group < 0 {
			break
		}
		groups = slices.Replace(groups, group, group+1, groups[group][:at], groups[group][at:])
	}
	groupOf := map[*series]int{} // those without a size join the smallest
	for g, members := range groups {
		for _, s := range members {
			groupOf[s] = g
		}
	}
	var ordered [][]*series
	place := map[int]int{}
	for _, s := range chosen {
		if _, ok := place[groupOf[s]]; !ok {
			place[groupOf[s]], ordered = len(ordered), append(ordered, nil)
		}
		ordered[place[groupOf[s]]] = append(ordered[place[groupOf[s]]], s)
	}
	return ordered
}

// magnitudes returns how far from zero each variable reaches. Elements of an
// array are meant to be compared, so a small one counts as large as is usual
// in its array, unless it would vanish beside them.
func magnitudes(chosen []*series) map[*series]float64 {
	const vanishing = 100
	size, arrays := map[*series]float64{}, map[string][]float64{}
	for _, s := range chosen {
		lo, hi := s.sample().interval(0.95)
		base, _ := splitIndex(s.name)
		size[s] = max(math.Abs(lo), math.Abs(hi))
		arrays[base] = append(arrays[base], size[s])
	}
	for _, s := range chosen {
		base, _ := splitIndex(s.name)
		usual := sampleOf(arrays[base]).quantile(0.5)
		if usual > size[s] && usual < vanishing*size[s] {
			size[s] = usual
		}
	}
	return size
}
