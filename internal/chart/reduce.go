package chart

import (
	"math"

	"gonum.org/v1/plot/vg"
)

// reduceLine keeps what a line shows at the given grain: its ends, and the
// highest and lowest point of each visit to a column, in their order.
func reduceLine(line []vg.Point, grain vg.Length) []vg.Point {
	kept := []vg.Point{line[0]}
	keep := func(at vg.Point) {
		last := len(kept) - 1
		switch {
		case at == kept[last]:
		case last > 0 && at.Y == kept[last].Y && at.Y == kept[last-1].Y && (at.X > kept[last].X) == (kept[last].X > kept[last-1].X):
			kept[last] = at // a flat stretch needs only its ends
		default:
			kept = append(kept, at)
		}
	}
	for start := 0; start < len(line); {
		column := math.Floor(float64(line[start].X / grain))
		low, high, end := start, start, start+1
		for ; end < len(line) && math.Floor(float64(line[end].X/grain)) == column; end++ {
			if line[end].Y < line[low].Y {
				low = end
			} else if line[end].Y > line[high].Y {
				high = end
			}
		}
		keep(line[min(low, high)])
		keep(line[max(low, high)])
		start = end
	}
	keep(line[len(line)-1])
	return kept
}

// spot is a square of the grid in which marks count as coinciding.
type spot struct{ x, y int32 }

func spotOf(at vg.Point, grain vg.Length) spot {
	return spot{int32(at.X / grain), int32(at.Y / grain)}
}

// reducePoints keeps up to depth points of each spot, the k-th in layer k. A
// point on its own is always kept.
func reducePoints(points []vg.Point, grain vg.Length, depth int) [][]vg.Point {
	layers := make([][]vg.Point, depth)
	seen := make(map[spot]int, min(len(points), 1<<14))
	if depth > 1 {
		grain *= 2 // about a dot's size, so that neighbours overlap across layers
	}
	for _, at := range points {
		where := spotOf(at, grain)
		count := seen[where]
		if count < depth {
			seen[where]++
			layer := (count + int(where.x&1) + 2*int(where.y&1)) % depth
			layers[layer] = append(layers[layer], at)
		}
	}
	return layers
}

// reduceSegments drops each segment whose ends coincide with an earlier one's.
func reduceSegments(segments [][]vg.Point, grain vg.Length) [][]vg.Point {
	seen := make(map[[2]spot]bool)
	kept := segments[:0]
	for _, s := range segments {
		ends := [2]spot{spotOf(s[0], grain), spotOf(s[1], grain)}
		if !seen[ends] {
			seen[ends] = true
			kept = append(kept, s)
		}
	}
	return kept
}
