package chart

import (
	"time"

	"gonum.org/v1/plot"
)

const secondsPerDay = 24 * 60 * 60

// calendarUnit is a unit of time that ticks can mark.
type calendarUnit struct {
	// days is its rough length, and multiples are the round numbers of it.
	days      float64
	multiples []int
	layout    string
	// nth returns the start of the n-th unit, counted from a round date.
	nth func(n int) time.Time
	// offset is the n of the unit with which 1970 begins.
	offset int
}

var calendarUnits = []calendarUnit{
	{1.0 / 1440, []int{1, 5, 15, 30, 60, 180, 360, 720}, "2 Jan 15:04", func(n int) time.Time { return time.Unix(int64(n)*60, 0).UTC() }, 0},
	// From a Monday, so that weeks begin on one.
	{1, []int{1, 2, 7, 14}, "2 Jan 2006", func(n int) time.Time { return time.Date(1969, 12, 29+n, 0, 0, 0, 0, time.UTC) }, 3},
	{365.2425 / 12, []int{1, 2, 3, 6}, "Jan 2006", func(n int) time.Time { return time.Date(1970, time.Month(1+n), 1, 0, 0, 0, 0, time.UTC) }, 0},
	{365.2425, []int{1, 2, 5, 10, 20, 50, 100, 200, 500, 1000}, "2006", func(n int) time.Time { return time.Date(n, 1, 1, 0, 0, 0, 0, time.UTC) }, 1970},
}

// dateTicks lists sets of ticks from the finest to the coarsest, for a range of days since 1970.
func dateTicks(lo, hi float64) (sets [][]plot.Tick) {
	const mostTicks = 25
	for _, unit := range calendarUnits {
		for _, multiple := range unit.multiples {
			if (hi-lo)/(unit.days*float64(multiple)) < mostTicks {
				sets = append(sets, unit.ticks(lo, hi, multiple))
			}
		}
	}
	return sets
}

func (u calendarUnit) ticks(lo, hi float64, multiple int) (ticks []plot.Tick) {
	// Units differ in length, and division rounds towards 0, so start early.
	for n := ((int(lo/u.days)+u.offset)/multiple - 2) * multiple; ; n += multiple {
		start := u.nth(n)
		day := float64(start.Unix()) / secondsPerDay
		if day > hi {
			return ticks
		}
		if day >= lo {
			ticks = append(ticks, plot.Tick{Value: day, Label: start.Format(u.layout)})
		}
	}
}
