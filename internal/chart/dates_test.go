package chart

import (
	"strings"
	"testing"
	"time"
)

func TestDateAxesHaveRoundDates(t *testing.T) {
	day := func(text string) float64 {
		date, err := time.Parse(time.DateTime, text)
		if err != nil {
			t.Fatal(err)
		}
		return float64(date.Unix()) / secondsPerDay
	}
	for _, tc := range []struct{ from, to, want string }{
		{"2024-02-28 20:00:00", "2024-02-29 07:00:00", "28 Feb 21:00, 29 Feb 00:00, 29 Feb 03:00, 29 Feb 06:00"},
		{"2024-02-03 00:00:00", "2024-03-06 00:00:00", "5 Feb 2024, 12 Feb 2024, 19 Feb 2024, 26 Feb 2024, 4 Mar 2024"},
		{"2023-09-10 00:00:00", "2024-10-20 00:00:00", "Oct 2023, Jan 2024, Apr 2024, Jul 2024, Oct 2024"},
		{"1938-05-01 00:00:00", "1983-01-01 00:00:00", "1940, 1950, 1960, 1970, 1980"},
	} {
		if got := strings.Join(ticksOf(Axis{Date: true, Min: day(tc.from), Max: day(tc.to)}, 350), ", "); got != tc.want {
			t.Errorf("from %s to %s the ticks are %s, want %s", tc.from, tc.to, got, tc.want)
		}
	}
}
